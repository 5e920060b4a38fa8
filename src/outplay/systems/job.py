"""What a system's default sizes may depend on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Job:
    observation: tuple[int, ...]
    actions: int
    moves: float
    """Players' moves in a typical random game."""
    state_bytes: int
    compiled: bool
    seconds: float | None
    """None for a budget in steps, which must not change the sizes: resuming could not match it."""
    threads: int
    cuda: bool
