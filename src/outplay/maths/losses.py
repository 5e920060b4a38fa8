"""Losses, as means over the batch."""

from torch import Tensor


def policy_loss(logits: Tensor, legal: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy over the legal moves; all three are [batch, actions].

    A row of zeros in `targets` adds nothing.
    """
    # A finite mask, since 0 * -inf is NaN.
    return -(targets * logits.masked_fill(~legal, -1e9).log_softmax(1)).sum(1).mean()


def value_loss(values: Tensor, targets: Tensor) -> Tensor:
    """Squared error; both are [batch, players]."""
    return (values - targets).square().mean()
