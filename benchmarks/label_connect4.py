"""Makes the Connect Four positions that `outplay eval` uses, labelled by outplay's exact search.

    python benchmarks/label_connect4.py > src/outplay/arena/connect4.csv

Positions come from seeded random games. Those decided within `SHALLOW` moves are left out,
because search alone solves them. Rows are printed as they are found, the three sets in turn.
"""

import argparse
import csv
import itertools
import sys

import numpy as np

from outplay.games import connect4
from outplay.games.game import Game
from outplay.games.position import Position
from outplay.games.rng import new_stream
from outplay.games.rules import OVER
from outplay.search.alphabeta import AlphaBeta

SETS = {"opening": (8, 11), "early": (12, 15), "middle": (16, 24)}  # Stones on the board.
SHALLOW = 13


def random_position(game, stones, stream):
    """A position, and the columns that lead to it."""
    position, columns = Position(game), ""
    while position.ply < stones:
        move = position.pick(stream)
        position.play(move)
        columns += str(move + 1)
        if position.turn == OVER:
            position, columns = Position(game), ""
    return position, columns


def outcome(solver, position, column):
    """1, 0 or -1: the result of perfect play for the player who drops a stone in `column`."""
    child = position.copy()
    child.play(column)
    if child.turn == OVER:
        return int(child.returns()[position.turn])
    return -int(solver.search_to(child, 42).value)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--positions", type=int, default=640, help="in each set")
    count = parser.parse_args().positions
    game = Game("connect4", connect4.make(), "trusted")
    solver = AlphaBeta(game, table_bits=24)
    generator = np.random.default_rng(2027)
    stream, seen = new_stream(generator), set()
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["set", "position", *range(1, 8)])
    for _, (name, (fewest, most)) in itertools.product(range(count), SETS.items()):
        stones = generator.integers(fewest, most + 1)
        while True:
            position, columns = random_position(game, stones, stream)
            if position.state.tobytes() not in seen:
                seen.add(position.state.tobytes())
                # A fresh table, so that nothing deeper than SHALLOW is known.
                if not AlphaBeta(game, table_bits=16).search_to(position, SHALLOW).proven:
                    break
        legal = position.legal()
        labels = [outcome(solver, position, move) if move in legal else "" for move in range(7)]
        writer.writerow([name, columns, *labels])
        sys.stdout.flush()


if __name__ == "__main__":
    main()
