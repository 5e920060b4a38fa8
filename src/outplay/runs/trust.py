"""Remembers, outside any run folder, which runs this user trained on a game file."""

import hashlib
import json
import logging
from pathlib import Path

from platformdirs import user_state_path

from outplay.runs.folder import Manifest

log = logging.getLogger(__name__)


def trust(manifest: Manifest) -> None:
    try:
        _mark(manifest).parent.mkdir(parents=True, exist_ok=True)
        _mark(manifest).touch()
    except OSError as error:
        log.warning("resume and eval will need --game for this run: %s", error)


def is_trusted(manifest: Manifest) -> bool:
    return _mark(manifest).exists()


def _mark(manifest: Manifest) -> Path:
    """Named by the run's contents, so a run stays trusted when moved but not when altered."""
    facts = json.dumps(
        [manifest.game, manifest.seed, manifest.settings], sort_keys=True, default=str
    )
    return user_state_path("outplay") / "trained" / hashlib.sha256(facts.encode()).hexdigest()
