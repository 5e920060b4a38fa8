"""Loads a user's game file, and points to the line of it that raised an error."""

import linecache
import sys
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType

from outplay.errors import UserError
from outplay.games.rules import Rules
from outplay.options import checked, read_text

MODULE = "outplay_game"


def load_rules(path: Path, options: Mapping[str, str]) -> Rules:
    """Runs the file and calls its `make`. It may import the modules beside it."""
    source, path = read_text(path), path.resolve()
    module = sys.modules[MODULE] = ModuleType(MODULE)
    module.__file__ = str(path)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        # Python's bytecode cache would miss an edit made within a second of the last.
        exec(compile(source, path, "exec"), vars(module))
        if not callable(make := getattr(module, "make", None)):
            raise UserError("it must define make(), which returns outplay.Rules")
        rules = make(**checked(make, options, "option"))
    except UserError as error:
        raise UserError(f"{path.name}: {error}") from error
    except Exception as error:
        raise UserError(f"{path.name} does not load: {describe(error)}") from error
    if not isinstance(rules, Rules):
        raise UserError(
            f"{path.name}: make() must return outplay.Rules, not {type(rules).__name__}"
        )
    return rules


def describe(error: Exception) -> str:
    """An error, with the statement of a loaded game file that raised it, if one did."""
    text = f"{type(error).__name__}: {error}"
    if place := place_of(error):
        return f"{text}, at {place}"
    return text


def place_of(error: Exception) -> str | None:
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__") == MODULE:
            file = frame.f_code.co_filename
            linecache.checkcache(file)
            statement = linecache.getline(file, line).strip()
            return f"{Path(file).name}:{line} in {frame.f_code.co_name}: `{statement}`"
    return None
