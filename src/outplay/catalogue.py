"""The table from names to games, systems and players. Nothing is imported until it is asked for."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from outplay.errors import UserError, unknown
from outplay.options import checked, join_spec, split_spec

if TYPE_CHECKING:
    from outplay.arena.players import Player
    from outplay.games.game import Game
    from outplay.runs.folder import Run

OPENSPIEL = "openspiel:"

# A built-in game is the module of its name in `outplay.games`.
GAMES = {
    "tictactoe": "tic-tac-toe",
    "connect4": "Connect Four (threats=true)",
    "kalah": "Kalah, with extra turns (houses=6, seeds=4)",
    "pig": "Pig, a dice game (players=2, target=100)",
}
OUTSIDE_GAMES = {
    f"{OPENSPIEL}NAME": "a perfect-information game of OpenSpiel's, with its own options",
    "path/to/game.py": "your own game, with the options of its make()",
}
# A player is the function of its name in `outplay.arena.players`.
PLAYERS = {
    "random": "any legal move",
    "uct": "tree search with rollouts (sims=1000, exploration=0.7, solve, selector, epsilon)",
    "alphabeta": "alpha-beta, to the end unless given a depth (depth, rollouts=8)",
    "minimax": "the same without pruning (depth, rollouts=8)",
}
RUN_PLAYER = {"path/to/run": "a trained agent; sims=0 is its bare network (sims=600, exploration)"}


class System(NamedTuple):
    """A package in `outplay.systems`, with the modules `settings`, `train` and `agent`."""

    package: str
    about: str

    def module(self, name: str) -> Any:
        return import_module(f"outplay.systems.{self.package}.{name}")


SYSTEMS = {"alphazero": System("alphazero", "self-play with a network that guides tree search")}
DEFAULT_SYSTEM = "alphazero"


def find_system(name: str) -> System:
    if name not in SYSTEMS:
        raise unknown("system", name, SYSTEMS)
    return SYSTEMS[name]


def is_game_file(spec: str) -> bool:
    return split_spec(spec)[0].lower().endswith(".py")


def portable_spec(spec: str) -> str:
    """A game's spec that means the same from any folder."""
    name, options = split_spec(spec)
    return join_spec(
        str(Path(name).expanduser().resolve()) if is_game_file(spec) else name, options
    )


def load_game(spec: str, *, check_bounds: bool = False) -> Game:
    """A game file always has its bounds checked, and a built-in game only if asked."""
    name, options = split_spec(spec)
    if not (name in GAMES or name.startswith(OPENSPIEL) or is_game_file(spec)):
        raise unknown("game", name, [*GAMES, *OUTSIDE_GAMES])
    from outplay.games.game import Game
    from outplay.games.userfile import load_rules

    spec = join_spec(name, options)
    if is_game_file(spec):
        return Game(spec, load_rules(Path(name).expanduser(), options))
    if name.startswith(OPENSPIEL):
        from outplay.games import openspiel

        return Game(spec, openspiel.make(name.removeprefix(OPENSPIEL), options), "interpreted")
    make = import_module(f"outplay.games.{name}").make
    rules = make(**checked(make, options, f"option of {name}"))
    return Game(spec, rules, "checked" if check_bounds else "trusted")


def load_player(spec: str, game: Game, device: str = "auto") -> Player:
    from outplay.arena import players
    from outplay.runs.folder import Run

    name, options = split_spec(spec)
    if name in PLAYERS:
        make = getattr(players, name)
        player: Player = make(game, **checked(make, options, f"option of {name}"))
        return player
    path = Path(name).expanduser()
    if not path.exists() and len(path.parts) < 2:
        raise unknown("player", name, [*PLAYERS, *map(str, Path().glob("runs/*"))])
    return load_agent(Run(path), game, options, device)


def load_agent(run: Run, game: Game, options: Mapping[str, object], device: str) -> Player:
    """The player that a run trained. None of the code that the run names is loaded."""
    from outplay.nets.device import choose_device

    refuse_other_game(run, game, ("players", "actions", "observation"))
    agent, settings = find_system(run.manifest.system).module("agent"), run_settings(run)
    options = checked(agent.make_player, options, "option of a run")
    evaluate = agent.load_evaluator(game, settings, run.weights(), choose_device(device))
    player: Player = agent.make_player(game, settings, evaluate, **options)
    return player


def run_settings(run: Run) -> Any:
    kind = find_system(run.manifest.system).module("settings").Settings
    return kind(**checked(kind, run.manifest.settings, f"setting in {run.path}"))


def game_of(run: Run, named: str | None) -> str:
    """The run's game. It may be a file only if the user names it, or trained the run here."""
    from outplay.runs.trust import is_trusted

    spec = run.manifest.game
    if named is None and is_game_file(spec):
        if not is_trusted(run.manifest):
            raise UserError(
                f"{run.path} was not trained here, and its game is the Python file {spec}. "
                "If you trust that file, name it with --game"
            )
        if not Path(split_spec(spec)[0]).is_file():
            raise UserError(f"the game of {run.path}, {spec}, has moved; name it with --game")
    if named is not None and is_game_file(named) and not split_spec(named)[1]:
        named = join_spec(named, split_spec(spec)[1])  # The same options as in training.
    return named or spec


def shape_of(game: Game) -> dict[str, Any]:
    """What weights depend on, and the `state` that a checkpoint's positions depend on too."""
    return {
        "players": int(game.players),
        "actions": int(game.actions),
        "observation": [int(size) for size in game.rules.observation],
        "state": f"{game.rules.record.descr} with {game.history} keys",
    }


def refuse_other_game(run: Run, game: Game, facts: tuple[str, ...]) -> None:
    trained = run.manifest.game
    names = {split_spec(spec)[0] for spec in (trained, game.name) if not is_game_file(spec)}
    if len(names) > 1:
        raise UserError(f"{run.path} was trained on {trained}, not {game.name}")
    for fact in facts:
        then, now = run.manifest.shape.get(fact), shape_of(game)[fact]
        if then != now:
            raise UserError(
                f"{run.path} was trained on {trained} with {fact} {then}, but {game.name} has {now}"
            )
