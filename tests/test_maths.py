import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from outplay.maths.losses import policy_loss
from outplay.maths.ratings import elo_ratings, wilson_interval
from outplay.maths.returns import lambda_returns


@pytest.mark.parametrize(
    ("trace", "expected"), [(1, [1, 1, -1]), (0, [0.2, 0.4, 0.6]), (0.5, [0.45, 0.7, -0.2])]
)
def test_lambda_returns_stop_at_each_game(trace, expected):
    values, results = np.float32([[0.2], [0.4], [0.6]]), np.float32([[0], [1], [-1]])
    out = np.empty_like(values)
    lambda_returns(
        values, np.full(3, trace, np.float32), np.array([False, True, True]), results, out
    )
    assert out[:, 0] == pytest.approx(expected)


def test_policy_loss_ignores_illegal_moves_and_rows_without_a_target():
    logits = torch.tensor([[50.0, 0, 0], [1, 2, 3]], requires_grad=True)
    legal = torch.tensor([[False, True, True], [True, True, True]])
    loss = policy_loss(logits, legal, torch.tensor([[0, 1.0, 0], [0, 0, 0]]))
    loss.backward()
    assert loss.item() == pytest.approx(np.log(2) / 2)
    assert logits.grad.tolist() == [[0, -0.25, 0.25], [0, 0, 0]]


@given(st.integers(0, 50), st.integers(1, 50))
def test_wilson_interval_matches_scipy(wins, losses):
    theirs = binomtest(wins, wins + losses).proportion_ci(method="wilson")
    assert wilson_interval(wins / (wins + losses), wins + losses) == pytest.approx(theirs, abs=1e-6)


def test_elo_intervals_cover_the_truth():
    generator, truth, covered = np.random.default_rng(0), np.array([-150.0, 0, 150]), []
    for _ in range(400):
        wins = np.triu(generator.binomial(100, 1 / (1 + 10 ** ((truth - truth[:, None]) / 400))), 1)
        elo, margin = elo_ratings(wins + np.tril(100 - wins.T, -1))
        covered.append(abs(elo - truth) < margin)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.025)


def test_a_clean_sweep_has_a_finite_rating():
    elo, margin = elo_ratings(np.array([[0, 100.0], [0, 0]]))
    assert elo[0] == pytest.approx(200 * np.log10(201))
    assert np.isfinite(margin).all()
