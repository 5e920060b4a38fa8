"""Runs a frozen copy of a network on batches of NumPy observations, from any thread."""

import copy

import torch

from outplay.errors import OutplayError
from outplay.games.rules import Array
from outplay.nets.device import confine_worker, fast_dtype
from outplay.nets.quantised import QuantisedTrunk, can_quantise
from outplay.nets.residual import PolicyValueNet

ROUND_TO = 16  # Each new batch size costs the convolution library milliseconds to plan.


class NetEvaluator:
    """A `search.guided.Evaluator`.

    Given `typical` observations, it trades a little accuracy for 8-bit speed where it can.
    """

    @torch.no_grad()
    def __init__(
        self, net: PolicyValueNet, device: torch.device, typical: Array | None = None
    ) -> None:
        self.device, self.dtype = device, fast_dtype(device)
        self.net = copy.deepcopy(net).fold().to(device, self.dtype)
        if typical is not None and can_quantise(net.trunk, device):
            sample = net.shaped(torch.from_numpy(typical).to(self.dtype))
            self.net.add_module("trunk", QuantisedTrunk(self.net.trunk, sample))

    @torch.inference_mode()
    def __call__(self, observations: Array) -> tuple[Array, Array]:
        confine_worker()
        rows, size = observations.shape
        padded = rows if rows < ROUND_TO else rows + -rows % ROUND_TO
        inputs = torch.zeros(padded, size, dtype=self.dtype, device=self.device)
        inputs[:rows] = torch.from_numpy(observations)
        logits, values = (out[:rows].contiguous().cpu() for out in self.net(inputs))
        if not (logits.sum() + values.sum()).isfinite():
            raise OutplayError(
                "the network's output is not finite: lower the learning rate, "
                "or scale the game's observations to about -1 to 1"
            )
        return logits.numpy(), values.numpy()
