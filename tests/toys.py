"""Small games and plain reference code that tests compare outplay with."""

from dataclasses import replace
from functools import cache

import numpy as np

from outplay import CHANCE, OVER, Rules
from outplay.games.game import Game
from outplay.games.position import Position
from outplay.games.rng import new_stream


def exact_values(position, known=None):
    """[players]: the value when each player maximises their own return."""
    known = {} if known is None else known
    key = position.state.tobytes()
    if key not in known:
        children = np.array([exact_values(position.after(m), known) for m in position.legal()])
        if position.turn == OVER:
            known[key] = position.returns()
        elif position.turn == CHANCE:
            known[key] = position.odds() @ children
        else:
            known[key] = children[children[:, position.turn].argmax()]
    return known[key]


def random_positions(game, count, moves, seed=0):
    """Positions with a player to move, after at least `moves` random moves."""
    stream, found = new_stream(seed), []
    while len(found) < count:
        position = Position(game)
        while position.turn == CHANCE or (position.turn != OVER and position.ply < moves):
            position.play(position.pick(stream))
        if position.turn != OVER:
            found.append(position)
    return found


def blank_evaluator(game, logits=0.0):
    def evaluate(observations):
        rows = len(observations)
        return (
            np.zeros((rows, game.actions), np.float32) + np.float32(logits),
            np.zeros((rows, game.players), np.float32),
        )

    return evaluate


def _two_moves(s, moves):
    moves[0], moves[1] = 0, 1
    return 2


def _count(s, move):
    s.count += 1
    s.last = move


def _first_player_wins(s, out):
    out[0], out[1] = 1, -1


def _look(s, out):
    out[0] = 1 + s.count


THREE_PLY = Rules(
    players=2,
    actions=2,
    state=[("count", np.int32), ("last", np.int32)],
    observation=(1,),
    turn=lambda s: OVER if s.count == 3 else s.count & 1,
    legal=_two_moves,
    apply=_count,
    returns=_first_player_wins,
    observe=_look,
)


def _flip(s, move):
    s.count ^= 1


CYCLE = replace(THREE_PLY, turn=lambda s: s.count, apply=_flip, max_moves=60)


def _shuffle(s, move):
    s.count ^= 1
    s.last = s.last if move == 0 else s.last + 1


def _note_repeat(s, keys):
    for key in keys:
        if key == 2 * s.last + s.count:
            s.last = 99


REPETITION = replace(
    THREE_PLY,
    turn=lambda s: OVER if s.last >= 6 else s.count,
    apply=_shuffle,
    key=lambda s: 2 * s.last + s.count,
    recall=_note_repeat,
    max_moves=20,
)


def _thirty_moves(s, moves):
    for index in range(30):
        moves[index] = 150 * index + s.count
    return 30


WIDE = replace(
    THREE_PLY,
    actions=4672,
    legal=_thirty_moves,
    turn=lambda s: OVER if s.count == 40 else s.count & 1,
)


def _wager_turn(s):
    return 0 if s.count == 0 else CHANCE if s.count == 1 and s.last == 1 else OVER


def _wager_returns(s, out):
    out[0] = 0.25 if s.count == 1 else 1 - 2 * s.last
    out[1] = -out[0]


# Move 0 pays 0.25. Move 1 wins three times in four, and so is worth 0.5.
WAGER = replace(
    THREE_PLY,
    outcomes=2,
    odds=lambda s, outcome: 3 - 2 * outcome,
    turn=_wager_turn,
    returns=_wager_returns,
)


@cache
def toy(name):
    return Game(name, globals()[name], "interpreted")
