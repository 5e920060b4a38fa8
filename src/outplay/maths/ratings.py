"""Scores and Elo ratings, with 95% intervals."""

from math import log, sqrt

import numpy as np

from outplay.games.rules import Array

Z = 1.959964  # The normal distribution's 97.5th percentile.
ELO_PER_LOGIT = 400 / log(10)


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    """Wilson's interval for a mean of `count` results in [0, 1]. Draws make it conservative."""
    if not count:
        return 0.0, 1.0
    centre = share + Z**2 / (2 * count)
    reach = Z * sqrt(share * (1 - share) / count + (Z / (2 * count)) ** 2)
    scale = 1 + Z**2 / count
    return max(0.0, (centre - reach) / scale), min(1.0, (centre + reach) / scale)


def elo_ratings(points: Array) -> tuple[Array, Array]:
    """Bradley-Terry ratings [players] that average 0, and the half-widths of their intervals.

    `points[i, j]` is what i scored against j. Every pair is given one more game, a draw, which
    keeps a clean sweep finite.
    """
    points = points + (1 - np.eye(len(points))) / 2
    games, strengths = points + points.T, np.zeros(len(points))
    for _ in range(50):  # Newton's method.
        expected = 1 / (1 + np.exp(strengths[None, :] - strengths[:, None]))
        information = games * expected * (1 - expected)
        covariance = np.linalg.pinv(np.diag(information.sum(1)) - information, rtol=1e-9)
        strengths += np.clip(covariance @ (points - games * expected).sum(1), -1, 1)
    return ELO_PER_LOGIT * strengths, ELO_PER_LOGIT * Z * np.sqrt(covariance.diagonal())
