"""Value targets."""

from outplay.games.kernels import kernel
from outplay.games.rules import Array


@kernel
def lambda_returns(values: Array, traces: Array, ended: Array, results: Array, out: Array) -> None:
    """Mixes each game's result with the values of its later positions, player by player.

    G_t = (1 - trace_t) v_t + trace_t G_(t+1), and after a game's last move G is its result.
    Traces of 1 give the result itself, and of 0 the position's own value.

    Args:
        values: [moves, players], whole games one after another.
        traces: [moves].
        ended: [moves], set on each game's last move.
        results: [moves, players], read where `ended` is set.
        out: [moves, players].
    """
    for t in range(len(values) - 1, -1, -1):
        for player in range(values.shape[1]):
            following = results[t, player] if ended[t] else out[t + 1, player]
            out[t, player] = (1 - traces[t]) * values[t, player] + traces[t] * following
