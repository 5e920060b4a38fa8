"""Kalah, where a last seed in the mover's store earns another turn.

A last seed in an empty house of the mover's captures itself and the seeds opposite, if there are
any. The game ends when either side's houses are empty, and each player keeps what is on their side.
Moves are named by house, from 1, the farthest from the mover's store.
"""

from typing import Annotated

import numpy as np

from outplay.games.rules import OVER, Array, Rules, State
from outplay.options import Range

LEVELS = 16  # Features for each pit.


def make(houses: Annotated[int, Range(1, 9)] = 6, seeds: Annotated[int, Range(1, 12)] = 4) -> Rules:
    side = houses + 1  # Each player's pits are their houses and then their store.
    total = 2 * houses * seeds

    def start(s: State) -> None:
        s.pits[:] = seeds
        s.pits[houses] = s.pits[side + houses] = 0

    def turn(s: State) -> int:
        return int(s.mover)

    def legal(s: State, moves: Array) -> int:
        count = 0
        for house in range(houses):
            moves[count] = house
            count += s.pits[s.mover * side + house] > 0
        return count

    def in_houses(s: State, player: int) -> int:
        count = 0
        for house in range(houses):
            count += s.pits[player * side + house]
        return count

    def apply(s: State, house: int) -> None:
        first = s.mover * side
        pit, store, skipped = first + house, first + houses, side - first + houses
        in_hand, s.pits[pit] = s.pits[pit], 0
        while in_hand:
            pit = pit + 1 if pit + 1 < 2 * side else 0
            if pit != skipped:
                s.pits[pit] += 1
                in_hand -= 1
        opposite = 2 * houses - pit
        if first <= pit < store and s.pits[pit] == 1 and s.pits[opposite]:
            s.pits[store] += 1 + s.pits[opposite]
            s.pits[pit] = s.pits[opposite] = 0
        if not in_houses(s, 0) or not in_houses(s, 1):
            s.mover = OVER
        elif pit != store:
            s.mover = 1 - s.mover

    def returns(s: State, out: Array) -> None:
        out[0] = np.sign(2 * (in_houses(s, 0) + s.pits[houses]) - total)
        out[1] = -out[0]

    def evaluate(s: State, out: Array) -> None:
        out[0] = (s.pits[houses] - s.pits[side + houses]) / total
        out[1] = -out[0]

    def observe(s: State, out: Array) -> None:
        """From the mover's first house on: each pit's seeds, as a number and one-hot."""
        for place in range(2 * side):
            count = s.pits[(s.mover * side + place) % (2 * side)]
            out[LEVELS * place] = count / (2 * seeds)
            if place % side < houses:
                out[LEVELS * place + 1 + min(count, LEVELS - 2)] = 1

    def show(s: State) -> str:
        def row(numbers: Array) -> str:
            return "   " + "".join(f"{number:3}" for number in numbers)

        names = np.arange(1, side)
        top = [f"{row(names[::-1])}   second player's moves", row(s.pits[side:-1][::-1])]
        bottom = [row(s.pits[:houses]), f"{row(names)}   first player's moves"]
        return "\n".join([*top, f"{s.pits[-1]:3}{s.pits[houses]:{3 * side}}", *bottom])

    return Rules(
        players=2,
        actions=houses,
        state=[("pits", np.int16, 2 * side), ("mover", np.int16)],
        observation=(LEVELS * 2 * side,),
        max_moves=2000,
        start=start,
        turn=turn,
        legal=legal,
        apply=apply,
        returns=returns,
        observe=observe,
        evaluate=evaluate,
        show=show,
        move_name=lambda s, house: str(house + 1),
    )
