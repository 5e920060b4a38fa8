"""How much memory a run will take at its fullest."""

from math import prod

import torch

from outplay.games.game import Game
from outplay.search.guided import CACHE_BYTES
from outplay.search.tree import EDGE, NODE
from outplay.systems.alphazero.agent import make_net
from outplay.systems.alphazero.settings import Settings
from outplay.training.replay import example_type

LARGEST = "batch, width, blocks, games, sims or replay"
TYPICAL_EDGES = 64


def estimate(game: Game, settings: Settings) -> tuple[int, int]:
    """Bytes for the replay and the trees, and bytes on the network's device."""
    replay = 3 * settings.replay * example_type(game).itemsize  # Saving makes two copies.
    node = NODE.itemsize + 8 * (game.players + game.words)
    node += EDGE.itemsize * min(game.width, TYPICAL_EDGES)
    slot = max(128, 4 * settings.sims) * node + 8 * game.history + 8 * game.observation_size
    actors = settings.actors * (settings.games * slot + CACHE_BYTES)
    batch = settings.batch * (8 * game.observation_size + 24 * game.actions)

    with torch.device("meta"):
        weights = sum(parameter.numel() for parameter in make_net(game, settings).parameters())
    layer = 4 * settings.width * prod(game.rules.observation[1:])
    layers = (2 * settings.blocks + 4) * (1 + settings.batch_norm)
    activations = layer * (settings.batch * layers + 3 * settings.actors * settings.games)
    return replay + actors + batch, 28 * weights + activations
