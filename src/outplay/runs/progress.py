"""Shows training on stderr: a live bar on a terminal, and plain lines anywhere else."""

import math
import time
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

LINE_SECONDS = 10


class Display:
    def __init__(self, quiet: bool) -> None:
        self.console = Console(stderr=True, quiet=quiet, markup=False, highlight=False)
        text = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True))
        self.bar = Progress(BarColumn(12), text, console=self.console, auto_refresh=False)
        self.task = self.bar.add_task("", total=1)
        self.last_line = -math.inf

    def show(
        self, done: float, seconds_left: float | None, text: str, *, last: bool = False
    ) -> None:
        left = "?" if seconds_left is None else timedelta(seconds=round(seconds_left))
        line = f"{done:4.0%}  {left} left  {text}"
        if self.console.is_interactive:
            self.bar.update(self.task, completed=done, description=line)
            self.bar.start()
            self.bar.refresh()
        elif last or time.monotonic() - self.last_line >= LINE_SECONDS:
            self.last_line = time.monotonic()
            self.console.print(line, soft_wrap=True)

    def close(self) -> None:
        if self.console.is_interactive:
            self.bar.stop()
