"""Dots and Boxes: draw a line; closing a box scores it and earns another turn."""

import numpy as np

from outplay import OVER, Rules, square_symmetries

BOXES = 3  # Along each side.
SIZE = 2 * BOXES + 1  # The grid holds dots, the lines between them, and boxes.
SYMMETRIES = square_symmetries(SIZE)


def turn(s):
    return OVER if s.scores[0] + s.scores[1] == BOXES * BOXES else s.mover


def legal(s, moves):
    count = 0
    for cell in range(1, SIZE * SIZE, 2):  # Every second cell is a line.
        if not s.drawn[cell]:
            moves[count] = cell
            count += 1
    return count


def is_box(cell):
    return 0 <= cell < SIZE * SIZE and cell // SIZE % 2 == 1 and cell % SIZE % 2 == 1


def sides(s, box):
    return s.drawn[box - 1] + s.drawn[box + 1] + s.drawn[box - SIZE] + s.drawn[box + SIZE]


def apply(s, cell):
    s.drawn[cell] = 1
    closed = 0
    for box in (cell - 1, cell + 1, cell - SIZE, cell + SIZE):
        if is_box(box) and sides(s, box) == 4:
            closed += 1
    s.scores[s.mover] += closed
    if not closed:
        s.mover = 1 - s.mover


def returns(s, out):
    out[0] = np.sign(s.scores[0] - s.scores[1])
    out[1] = -out[0]


def observe(s, out):  # Planes: lines left to draw, lines drawn, and the mover's lead.
    for cell in range(1, SIZE * SIZE, 2):
        out[s.drawn[cell], cell // SIZE, cell % SIZE] = 1
    out[2] = (s.scores[s.mover] - s.scores[1 - s.mover]) / BOXES


def transform(s, symmetry):
    before = s.drawn.copy()
    for cell in range(SIZE * SIZE):
        s.drawn[SYMMETRIES[symmetry, cell]] = before[cell]


def make():
    return Rules(
        players=2,
        actions=SIZE * SIZE,
        state=[("drawn", np.int8, SIZE * SIZE), ("scores", np.int8, 2), ("mover", np.int8)],
        observation=(3, SIZE, SIZE),
        turn=turn,
        legal=legal,
        apply=apply,
        returns=returns,
        observe=observe,
        symmetries=SYMMETRIES,
        transform=transform,
    )
