"""Takes a request to train to a system's loop: checks, settings, the run folder and the process."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from outplay import catalogue
from outplay.arena.tables import usable_cores
from outplay.errors import Interrupted, UserError, unknown
from outplay.games.batch import typical_length
from outplay.games.check import blaming_rules, check_rules
from outplay.games.game import Game
from outplay.options import checked, split_spec
from outplay.runs.folder import Manifest, Run, refuse_if_used, unused_path
from outplay.runs.stint import open_stint
from outplay.runs.trust import is_trusted, trust
from outplay.systems.job import Job

if TYPE_CHECKING:
    import torch

QUICK_CHECK_GAMES, QUICK_CHECK_SECONDS = 200, 0.3


@dataclass(frozen=True)
class Host:
    """Where one stretch of training runs and how it reports. No run stores these."""

    device: str
    threads: int | None
    tensorboard: bool
    quiet: bool


@dataclass(frozen=True)
class Trained:
    """A run as training left it. `steps` and `seconds` cover its whole life."""

    run: str
    game: str
    system: str
    steps: int
    seconds: float
    metrics: dict[str, Any]


def start(
    spec: str,
    system: str,
    budget: dict[str, float],
    seed: int,
    out: Path | None,
    preset: str | None,
    chosen: Mapping[str, object],
    host: Host,
) -> Trained:
    declared = catalogue.find_system(system).module("settings")
    chosen = checked(declared.Settings, chosen, "setting")
    if preset is not None and preset not in declared.PRESETS:
        raise unknown("preset", preset, declared.PRESETS)
    if out is not None:
        refuse_if_used(out)
    game = _checked(catalogue.load_game(spec))
    job = Job(
        observation=game.rules.observation,
        actions=game.actions,
        moves=typical_length(game),
        state_bytes=8 * game.words,
        compiled=game.compiled,
        seconds=budget.get("seconds"),
        threads=host.threads or _useful_threads(game),
        cuda=_device(host).type == "cuda",
    )
    settings = declared.Settings(**declared.sizes(job) | declared.PRESETS.get(preset, {}) | chosen)
    _refuse_if_too_large(system, game, settings, host)

    spec, shape = catalogue.portable_spec(spec), catalogue.shape_of(game)
    manifest = Manifest(spec, system, seed, budget, shape, asdict(settings))
    name = re.sub(r"\W+", "-", Path(split_spec(spec)[0]).stem)
    run = Run.create(out or unused_path(name), manifest)
    if catalogue.is_game_file(spec):
        trust(manifest)
    return _train(run, game, settings, {}, host)


def resume(path: Path, more: dict[str, float], named_game: str | None, host: Host) -> Trained:
    run = Run(path)
    settings = catalogue.run_settings(run)
    # The rules will meet positions from the checkpoint, which anyone may have written.
    game = catalogue.load_game(catalogue.game_of(run, named_game), check_bounds=True)
    catalogue.refuse_other_game(run, game, tuple(catalogue.shape_of(game)))
    _refuse_if_too_large(run.manifest.system, _checked(game), settings, host)
    return _train(run, game, settings, more, host)


def _train(run: Run, game: Game, settings: Any, more: dict[str, float], host: Host) -> Trained:
    loop = catalogue.find_system(run.manifest.system).module("train").train
    threads = host.threads or min(settings.actors, usable_cores())
    with (
        open_stint(run, more, host.quiet, host.tensorboard) as stint,
        blaming_rules(game),
    ):
        loop(game, settings, stint, _device(host), threads)
    if stint.interrupted:
        command = f"outplay resume {shlex.quote(str(run.path))}"
        if catalogue.is_game_file(game.name) and not is_trusted(run.manifest):
            command += f" --game {shlex.quote(game.name)}"
        raise Interrupted(f"saved at step {stint.step:,}; to go on, run: {command}")
    seconds = round(stint.seconds, 2)
    return Trained(
        str(run.path), game.name, run.manifest.system, stint.step, seconds, stint.metrics
    )


def _checked(game: Game) -> Game:
    check_rules(game, QUICK_CHECK_GAMES, 0, QUICK_CHECK_SECONDS)
    return game


def _useful_threads(game: Game) -> int:
    """Interpreted rules hold the interpreter's lock, which leaves work for one more thread."""
    return usable_cores() if game.compiled else min(2, usable_cores())


def _device(host: Host) -> "torch.device":
    from outplay.nets.device import choose_device  # Loading PyTorch waits until input is checked.

    return choose_device(host.device)


def _refuse_if_too_large(system: str, game: Game, settings: Any, host: Host) -> None:
    from outplay.nets.device import free_device_memory

    memory, device = catalogue.find_system(system).module("memory"), _device(host)
    beside, on_device = memory.estimate(game, settings)
    needs = {"memory": (beside + on_device, psutil.virtual_memory().available)}
    if device.type == "cuda":
        needs = {
            "memory": (beside, psutil.virtual_memory().available),
            "GPU memory": (on_device, free_device_memory(device)),
        }
    for kind, (needed, free) in needs.items():
        if needed > free:
            raise UserError(
                f"these settings need about {needed / 1e9:,.1f} GB of {kind}, and "
                f"{free / 1e9:,.1f} GB is free; lower {memory.LARGEST}"
            )
