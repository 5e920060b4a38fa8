"""Searched positions, kept as states and turned into observations only when drawn."""

from typing import Any, NamedTuple

import numpy as np

from outplay.games import calls
from outplay.games.entries import Native
from outplay.games.game import Game
from outplay.games.kernels import kernel
from outplay.games.rules import Array

MOST_TARGET_MOVES = 64


def example_type(game: Game) -> np.dtype[Any]:
    """A position with its targets. Values start with the mover's; unused moves have share 0.

    It is not aligned, since padding would carry stray bytes of memory into checkpoints.
    """
    moves = min(game.actions, MOST_TARGET_MOVES)
    return np.dtype(
        [
            ("state", "u8", (game.words,)),
            ("values", "f4", (game.players,)),
            ("actions", "i2", (moves,)),
            ("shares", "f2", (moves,)),
        ]
    )


class Sample(NamedTuple):
    observations: Array  # [batch, size] float32
    legal: Array  # [batch, actions] bool
    policies: Array  # [batch, actions] float32
    values: Array  # [batch, players] float32


class Replay:
    """A ring of the newest examples."""

    def __init__(self, game: Game, capacity: int, symmetries: bool) -> None:
        self.game = game
        self.ring = np.zeros(capacity, example_type(game))
        self.added = 0
        # [views, actions]: what each move becomes, with the identity first.
        self.images = np.vstack(
            [np.arange(game.actions), game.symmetries[: None if symmetries else 0]]
        )

    def add(self, examples: Array) -> None:
        places = (self.added + np.arange(len(examples))) % len(self.ring)
        self.ring[places[-len(self.ring) :]] = examples[-len(self.ring) :]
        self.added += len(examples)

    def sample(self, size: int, window: int, generator: np.random.Generator) -> Sample:
        """Draws from the newest `window` examples, each under a random symmetry."""
        game = self.game
        ages = generator.integers(min(window, self.added, len(self.ring)), size=size)
        drawn = self.ring.take((self.added - 1 - ages) % len(self.ring))
        views = generator.integers(len(self.images), size=size)
        sample = Sample(
            observations=np.empty((size, game.observation_size), np.float32),
            legal=np.zeros((size, game.actions), np.bool_),
            policies=np.zeros((size, game.actions), np.float32),
            values=drawn["values"].copy(),
        )
        moves = np.empty(game.width, np.int64)
        _look(game.native, drawn["state"].copy(), views, moves, sample.observations, sample.legal)
        rows, columns = np.nonzero(drawn["shares"])
        actions = self.images[views[rows], drawn["actions"][rows, columns]]
        sample.policies[rows, actions] = drawn["shares"][rows, columns]
        return sample

    def state(self) -> dict[str, Array]:
        return {"ring": self.ring[: self.added].view(np.uint8), "added": np.array(self.added)}

    def load(self, state: dict[str, Array]) -> None:
        self.added = int(state["added"])
        self.ring[: self.added].view(np.uint8)[:] = state["ring"]


@kernel
def _look(
    game: Native, states: Array, views: Array, moves: Array, observations: Array, legal: Array
) -> None:
    for row in range(len(states)):
        if views[row]:
            calls.transform(game, states[row], views[row] - 1)
        calls.observe(game, states[row], observations[row])
        for move in moves[: calls.legal(game, states[row], moves)]:
            legal[row, move] = True
