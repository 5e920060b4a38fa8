"""Random numbers and hashes for kernels.

A stream is one uint64 in an array, so it can be saved with a run and owned by one thread.
"""

from math import cos, log, sqrt, tau

import numpy as np

from outplay.games.kernels import inline, kernel
from outplay.games.rules import Array


def new_stream(seed: int | np.random.SeedSequence | np.random.Generator) -> Array:
    """[1]: a stream for `random_bits`."""
    return np.random.default_rng(seed).integers(2**64, size=1, dtype=np.uint64)


@inline
def scramble(bits: np.uint64) -> np.uint64:
    """SplitMix64's finaliser (Steele et al. 2014)."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def random_bits(stream: Array) -> int:
    """A random integer from 0 to 2**31 - 1."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    return np.int64(scramble(stream[0]) >> np.uint64(33))  # type: ignore[return-value]


@kernel
def random_below(stream: Array, bound: int) -> int:
    """A random integer from 0 to `bound - 1`."""
    return (random_bits(stream) * bound) >> 31


@kernel
def random_unit(stream: Array) -> float:
    """A random float strictly between 0 and 1."""
    return (random_bits(stream) + 0.5) / 2.0**31


@inline
def hash_state(state: Array, salt: int) -> np.uint64:
    """A 64-bit hash of a state's words, never 0."""
    digest = np.uint64(salt + 1)
    for word in state:
        digest = scramble(digest + np.uint64(0x9E3779B97F4A7C15)) ^ word
    return scramble(digest) | np.uint64(1)


@kernel
def random_gamma(stream: Array, shape: float) -> float:
    """A Gamma(`shape`, 1) draw (Marsaglia & Tsang 2000), by way of Gamma(`shape` + 1, 1)."""
    centre = shape + 2 / 3
    while True:
        normal = sqrt(-2 * log(random_unit(stream))) * cos(tau * random_unit(stream))
        cube = (1 + normal / sqrt(9 * centre)) ** 3
        if cube > 0 and log(random_unit(stream)) < normal**2 / 2 + centre * (1 - cube + log(cube)):
            return float(centre * cube * random_unit(stream) ** (1 / shape))
