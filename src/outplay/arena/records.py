"""Match records, as JSON Lines: one game a line."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from outplay.arena.match import Played
from outplay.errors import OutplayError, UserError
from outplay.games.game import Game
from outplay.games.position import write_moves


@contextmanager
def recording(
    path: Path, game: Game, names: Sequence[str]
) -> Iterator[Callable[[Sequence[Played]], None]]:
    """Claims a new file before the match starts, and yields the function that fills it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
    except OSError as error:
        raise UserError(f"cannot create the record {path}: {error.strerror}") from error

    def line(played: Played) -> str:
        players, moves = [names[index] for index in played.seats], write_moves(game, played.moves)
        fields = {"game": game.name, "players": players, "moves": moves, "returns": played.returns}
        return json.dumps(fields) + "\n"

    def write(games: Sequence[Played]) -> None:
        try:
            path.write_text("".join(map(line, games)), encoding="utf-8")
        except OSError as error:
            raise OutplayError(f"cannot write the record {path}: {error.strerror}") from error

    try:
        yield write
    except BaseException:
        path.unlink()
        raise
