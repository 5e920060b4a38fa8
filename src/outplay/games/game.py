"""A game ready to run: its rules, linked for Python and for kernels."""

import logging
from math import prod
from typing import Literal

import numpy as np

from outplay.games.compiler import CannotCompileError, Linked, link_compiled, link_interpreted
from outplay.games.entries import ARGUMENTS, NATIVE, Native, entries
from outplay.games.rules import Rules

log = logging.getLogger(__name__)

Mode = Literal["trusted", "checked", "interpreted"]


class Game:
    """Rules with their name, compiled if Numba can and interpreted otherwise.

    Only a `trusted` game is compiled without bounds checks.
    """

    def __init__(self, name: str, rules: Rules, mode: Mode = "checked") -> None:
        self.name = name
        self.rules = rules
        self.players = rules.players
        self.actions = rules.actions
        self.width = max(rules.actions, rules.outcomes)  # The longest list of moves.
        self.words = -(-rules.record.itemsize // 8)
        self.history = rules.max_moves if rules.recall else 0  # Keys kept for one game.
        self.observation_size = prod(rules.observation)
        self.symmetries = np.array(rules.symmetries, np.int64).reshape(-1, rules.actions)

        self.compiled = mode != "interpreted"
        linked = self._link(check_bounds=mode != "trusted")
        self.run = {name: entry.run for name, entry in linked.items()}
        self.native: Native = np.zeros(1, NATIVE)[0]
        self.native["max_moves"] = rules.max_moves
        for entry_name, entry in linked.items():
            self.native[entry_name] = entry.address
            self.native[f"{entry_name}_handle"] = entry.handle

    def _link(self, check_bounds: bool) -> dict[str, Linked]:
        plain = entries(self.rules).items()
        if self.compiled:
            try:
                return {
                    name: link_compiled(function, ARGUMENTS[name], check_bounds=check_bounds)
                    for name, function in plain
                }
            except CannotCompileError as error:
                log.warning("%s runs interpreted, and so more slowly, because of %s", self.name, error)
                self.compiled = False
        return {name: link_interpreted(function, ARGUMENTS[name]) for name, function in plain}
