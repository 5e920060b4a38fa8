"""A network with its optimiser, and the running average of its weights that does the playing."""

import copy
from typing import Generic, Literal, TypeVar

import torch
from torch import Tensor, nn

from outplay.games.rules import Array
from outplay.runs.storage import below

Net = TypeVar("Net", bound=nn.Module)


class Learner(Generic[Net]):
    """Trains `net` by SGD with momentum, or by Muon (Jordan et al. 2024).

    Muon takes the inner weight matrices. Biases and the `outer` layers go to AdamW.
    """

    def __init__(
        self,
        net: Net,
        optimiser: Literal["muon", "sgd"],
        weight_decay: float,
        outer: list[nn.Module],
    ) -> None:
        self.net, self.average = net, copy.deepcopy(net).eval().requires_grad_(False)
        self.matrices: dict[Tensor, Tensor] = {}
        self.optimisers: list[torch.optim.Optimizer]
        if optimiser == "sgd":
            self.optimisers = [torch.optim.SGD(net.parameters(), 1, 0.9, weight_decay=weight_decay)]
            return
        excluded = {parameter for module in outer for parameter in module.parameters()}
        inner = [p for p in net.parameters() if p.ndim > 1 and p not in excluded]
        self.matrices = {parameter: _as_matrix(parameter.detach()) for parameter in inner}
        rest = [parameter for parameter in net.parameters() if parameter not in self.matrices]
        self.optimisers = [
            torch.optim.Muon(
                list(self.matrices.values()),
                weight_decay=weight_decay,
                adjust_lr_fn="match_rms_adamw",
            ),
            torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0, fused=True),
        ]

    def update(self, loss: Tensor, learning_rate: float, average_over: float) -> None:
        """Takes one step, and moves the average 1 / `average_over` of the way to the result."""
        self.net.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        for parameter, matrix in self.matrices.items():
            matrix.grad = None if parameter.grad is None else _as_matrix(parameter.grad)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate
            optimiser.step()
        with torch.no_grad():
            for mean, weight in zip(self.average.parameters(), self.net.parameters()):
                mean.lerp_(weight, 1 / average_over)
            for kept, statistic in zip(self.average.buffers(), self.net.buffers()):
                kept.copy_(statistic)

    def weights(self) -> dict[str, Array]:
        """The average's weights, as `load_weights` takes them."""
        return weights_of(self.average)

    def state(self) -> dict[str, Array]:
        tensors = self.net.state_dict(prefix="net/") | self.average.state_dict(prefix="average/")
        for index, optimiser in enumerate(self.optimisers):
            for parameter, moments in optimiser.state_dict()["state"].items():
                tensors |= {f"{index}/{parameter}/{name}": moments[name] for name in moments}
        return _to_arrays(tensors)

    def load(self, state: dict[str, Array]) -> None:
        load_weights(self.net, below(state, "net/"))
        load_weights(self.average, below(state, "average/"))
        for index, optimiser in enumerate(self.optimisers):
            saved = optimiser.state_dict()
            for place, parameter in enumerate(optimiser.param_groups[0]["params"]):
                if moments := below(state, f"{index}/{place}/"):
                    saved["state"][place] = {
                        name: _like(parameter, torch.tensor(array))
                        for name, array in moments.items()
                    }
            optimiser.load_state_dict(saved)


def weights_of(net: nn.Module) -> dict[str, Array]:
    return _to_arrays(net.state_dict())


def load_weights(net: nn.Module, weights: dict[str, Array]) -> None:
    net.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def _as_matrix(weight: Tensor) -> Tensor:
    """A view of a dense or channels-last weight with one row for each output."""
    return weight.movedim(1, -1).view(len(weight), -1)


def _like(parameter: Tensor, moment: Tensor) -> Tensor:
    """Fused optimisers assume that a moment is laid out in memory as its parameter is."""
    return torch.empty_like(parameter).copy_(moment) if moment.ndim else moment


def _to_arrays(tensors: dict[str, Tensor]) -> dict[str, Array]:
    return {name: tensor.detach().cpu().contiguous().numpy() for name, tensor in tensors.items()}
