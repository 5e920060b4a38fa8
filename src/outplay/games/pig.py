"""Pig: roll a die for as long as you dare. Holding banks the turn's total, and a 1 loses it.

A turn begins with a roll. The first player whose score and total reach `target` wins.
"""

from typing import Annotated

import numpy as np

from outplay.games.rules import CHANCE, OVER, Array, Rules, State
from outplay.options import Range

ROLL, HOLD = 0, 1
FACES = 6


def make(
    players: Annotated[int, Range(2, 4)] = 2, target: Annotated[int, Range(2, 200)] = 100
) -> Rules:
    def turn(s: State) -> int:
        if s.scores[s.mover] + s.total >= target:
            return OVER
        return int(s.mover) if s.choosing else CHANCE

    def legal(s: State, moves: Array) -> int:
        count = 2 if s.choosing else FACES
        for move in range(count):
            moves[move] = move
        return count

    def end_turn(s: State, banked: int) -> None:
        s.scores[s.mover] += banked
        s.mover, s.total = (s.mover + 1) % players, 0

    def apply(s: State, move: int) -> None:
        if s.choosing:
            s.choosing = False
            if move == HOLD:
                end_turn(s, s.total)
        elif move == 0:
            end_turn(s, 0)
        else:
            s.total += move + 1
            s.choosing = True

    def returns(s: State, out: Array) -> None:
        out[:] = -1
        out[s.mover] = 1

    def observe(s: State, out: Array) -> None:
        """Each score from the mover's on, then the turn's total on two scales."""
        for seat in range(players):
            out[seat] = 2 * s.scores[(s.mover + seat) % players] / target - 1
        out[players] = s.total / target
        out[players + 1] = min(s.total, 40) / 10 - 2

    def show(s: State) -> str:
        return f"scores {' '.join(map(str, s.scores))}; player {s.mover + 1} holds {s.total}"

    return Rules(
        players=players,
        actions=2,
        outcomes=FACES,
        state=[
            ("scores", np.int16, players),
            ("total", np.int16),
            ("mover", np.int16),
            ("choosing", np.bool_),
        ],
        observation=(players + 2,),
        max_moves=3000,
        turn=turn,
        legal=legal,
        apply=apply,
        returns=returns,
        observe=observe,
        show=show,
        move_name=lambda s, move: ("roll", "hold")[move] if s.choosing else str(move + 1),
    )
