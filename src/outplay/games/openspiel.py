"""OpenSpiel's perfect-information games under the turn-game contract.

The record holds the moves played. OpenSpiel's own states are kept beside it, by those moves.
"""

import random
from collections.abc import Mapping
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from outplay.errors import UserError, missing_extra, unknown
from outplay.games.position import SEPARATORS
from outplay.games.rules import CHANCE, OVER, Array, Rules, State
from outplay.options import convert

with missing_extra("openspiel"):
    import pyspiel

MOST_MOVES = 2000
MOST_KEPT_STATES = 20_000


def make(name: str, options: Mapping[str, str]) -> Rules:
    game = _load(name, options)
    players, low, high = game.num_players(), game.min_utility(), game.max_utility()
    actions, outcomes = game.num_distinct_actions(), game.max_chance_outcomes()
    longest = min(MOST_MOVES, game.max_move_number())
    shape = tuple(game.observation_tensor_shape())
    if len(shape) != 3 or game.observation_tensor_layout() != pyspiel.TensorLayout.CHW:
        shape = (prod(shape),)
    kept: dict[bytes, Any] = {}

    def theirs(s: State) -> Any:
        """OpenSpiel's state, which callers must not change."""
        moves = s.moves[: s.count]
        if (state := kept.get(moves.tobytes())) is None:
            parent = kept.get(moves[:-1].tobytes())
            state = game.new_initial_state() if parent is None else parent.clone()
            for move in moves.tolist()[0 if parent is None else -1 :]:
                state.apply_action(move)
            if len(kept) >= MOST_KEPT_STATES:
                kept.clear()
            kept[moves.tobytes()] = state
        return state

    def turn(s: State) -> int:
        state = theirs(s)
        if state.is_terminal() or s.count == longest:
            return OVER
        return CHANCE if state.is_chance_node() else int(state.current_player())

    def legal(s: State, moves: Array) -> int:
        listed = theirs(s).legal_actions()
        moves[: len(listed)] = listed
        return len(listed)

    def apply(s: State, move: int) -> None:
        s.moves[s.count] = move
        s.count += 1

    def score(state: Any, out: Array) -> None:
        out[:] = np.clip(2 * (np.array(state.returns()) - low) / (high - low) - 1, -1, 1)

    def observe(s: State, out: Array) -> None:
        """OpenSpiel's tensor, then whose turn it is, which some of its games leave out."""
        state = theirs(s)
        out[:-players] = np.reshape(state.observation_tensor(state.current_player()), shape)
        out[state.current_player() - players] = 1

    def rollout(s: State, seed: int, out: Array) -> None:
        state, generator = theirs(s).clone(), random.Random(seed)
        while not state.is_terminal():
            if outcomes and state.is_chance_node():
                state.apply_action(generator.choices(*zip(*state.chance_outcomes()))[0])
            else:
                state.apply_action(generator.choice(state.legal_actions()))
        score(state, out)

    @lru_cache(maxsize=1)
    def names(state: Any) -> dict[int, str]:
        """OpenSpiel's names for the legal moves, or their numbers if any two are alike."""
        named = {a: SEPARATORS.sub("_", state.action_to_string(a)) for a in state.legal_actions()}
        distinct = len(set(named.values()) - {""}) == len(named)
        return named if distinct else {move: str(move) for move in named}

    return Rules(
        players=players,
        actions=actions,
        outcomes=outcomes,
        state=[
            ("count", np.int16),
            ("moves", np.min_scalar_type(max(actions, outcomes)), (longest,)),
        ],
        observation=(shape[0] + players, *shape[1:]),
        max_moves=longest,
        turn=turn,
        legal=legal,
        apply=apply,
        returns=lambda s, out: score(theirs(s), out),
        observe=observe,
        odds=lambda s, outcome: dict(theirs(s).chance_outcomes())[outcome],
        rollout=rollout,
        show=lambda s: str(theirs(s)).rstrip(),
        move_name=lambda s, move: names(theirs(s))[move],
    )


def _load(name: str, options: Mapping[str, str]) -> Any:
    kinds = {kind.short_name: kind for kind in pyspiel.registered_games()}
    if name not in kinds:
        raise unknown("OpenSpiel game", name, kinds)
    defaults = kinds[name].parameter_specification
    for key in options.keys() - defaults.keys():
        raise unknown(f"option of {name}", key, defaults)
    try:
        game = pyspiel.load_game(
            name, {key: convert(key, text, type(defaults[key])) for key, text in options.items()}
        )
    except (pyspiel.SpielError, IndexError) as error:
        raise UserError(f"OpenSpiel cannot load {name}: {error}") from error
    kind, types = game.get_type(), pyspiel.GameType
    needs = {
        "perfect information": kind.information == types.Information.PERFECT_INFORMATION,
        "players who take turns": kind.dynamics == types.Dynamics.SEQUENTIAL,
        "chance whose odds are stated": kind.chance_mode != types.ChanceMode.SAMPLED_STOCHASTIC,
        "an observation tensor": kind.provides_observation_tensor,
    }
    for need in (need for need, met in needs.items() if not met):
        raise UserError(f"outplay needs {need}, which OpenSpiel's {name} does not have")
    return game
