"""AlphaZero's training loop: actors play a round while the learner takes the steps already earned.

Schedules depend on the step alone and all randomness on the seed and a counter, so a resumed run
equals an unbroken one.
"""

from dataclasses import replace
from math import sqrt
from typing import Any

import numpy as np
import torch

from outplay.arena.yardsticks import Gauge
from outplay.games.game import Game
from outplay.games.rules import Array
from outplay.maths.losses import policy_loss, value_loss
from outplay.nets.device import fast_dtype, tuned_process
from outplay.nets.evaluator import NetEvaluator
from outplay.runs.stint import Stint
from outplay.search.selection import Rule
from outplay.systems.alphazero.agent import make_net, make_player
from outplay.systems.alphazero.settings import Settings
from outplay.training.learner import Learner
from outplay.training.replay import Replay, Sample
from outplay.training.rounds import Actors, learner_threads
from outplay.training.selfplay import Actor, Plan, new_games

WARM_UP_STEPS = 20
SMALLEST_WINDOW = 10_000
TYPICAL_POSITIONS = 128


def train(game: Game, settings: Settings, stint: Stint, device: torch.device, threads: int) -> None:
    training = Training(game, settings, stint, device, threads)
    learner, replay, actors = training.learner, training.replay, training.actors
    stint.restore({"learner": learner, "replay": replay, "actors": actors}, learner.weights)
    with tuned_process(learner_threads(threads)):
        training.compile()
        stint.start()
        stint.keep_up(training.measure)
        while not stint.stopped():
            with actors.playing(device, training.typical()) as examples:
                earned = replay.added * settings.reuse // settings.batch
                while stint.step < earned and not stint.stopped():
                    training.learn()
                    stint.keep_up(training.measure)
            if examples:
                replay.add(np.concatenate(examples))
                actors.net.load_state_dict(learner.average.state_dict())
                stint.keep_up(training.measure)
        stint.keep_up(training.measure, last=True)


def learning_rate(settings: Settings, step: int) -> float:
    age = step / settings.decay_steps
    if settings.schedule == "cuts":
        return settings.learning_rate / 10.0 ** sum(age >= cut for cut in (1, 3, 5))
    return settings.learning_rate * min(1, (step + 1) / WARM_UP_STEPS) / sqrt(1 + age)


def self_play_plan(settings: Settings) -> Plan:
    def among(names: Any) -> dict[str, Any]:
        return {name: getattr(settings, name) for name in names if hasattr(settings, name)}

    return Plan(rule=Rule(**among(Rule._fields)), **among(Plan.__dataclass_fields__))


class Training:
    """The parts that the loop drives."""

    def __init__(
        self, game: Game, settings: Settings, stint: Stint, device: torch.device, threads: int
    ) -> None:
        self.game, self.settings, self.stint, self.device = game, settings, stint, device
        with torch.random.fork_rng([]):
            torch.manual_seed(stint.seed)
            net = make_net(game, settings).to(device)
        self.learner = Learner(net, settings.optimiser, settings.weight_decay, net.outer_layers())
        self.replay = Replay(game, settings.replay, settings.symmetries)
        self.actors = Actors(game, self_play_plan(settings), net, stint, threads)
        self.losses: list[torch.Tensor] = []  # Since the last report.
        self.gauge = Gauge(game)

    def learn(self) -> None:
        """Takes one gradient step."""
        settings, step = self.settings, self.stint.step
        sample = self._draw(settings.batch, [1, step])
        observations, legal, policies, values = (
            torch.from_numpy(a).to(self.device) for a in sample
        )
        dtype = fast_dtype(self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            logits, guesses = self.learner.net(observations)
        policy = policy_loss(logits, legal, policies) / settings.full_share
        value = value_loss(guesses, values)
        loss = policy + settings.value_weight * value
        self.learner.update(loss, learning_rate(settings, step), 1 + settings.averaging * step)
        self.losses.append(torch.stack([policy, value]).detach())
        self.stint.step += 1

    def typical(self) -> Array | None:
        """Observations that set the ranges of the actors' 8-bit network."""
        if not (self.settings.quantise and self.replay.added):
            return None
        return self._draw(TYPICAL_POSITIONS, [2, self.actors.totals["rounds"]]).observations

    def _draw(self, size: int, seed: list[int]) -> Sample:
        window = max(SMALLEST_WINDOW, int(self.settings.window * self.replay.added))
        return self.replay.sample(size, window, np.random.default_rng([self.stint.seed, *seed]))

    def measure(self) -> tuple[dict[str, Any], str]:
        """Metrics, and the bare network's strength. Training uses neither."""
        metrics: dict[str, Any] = {**self.actors.totals, "positions": self.replay.added}
        if self.losses:
            metrics["policy_loss"], metrics["value_loss"] = (
                torch.stack(self.losses).mean(0).tolist()
            )
            self.losses.clear()
        evaluate = NetEvaluator(self.learner.average, self.device)
        strength, words = self.gauge.read(make_player(self.game, self.settings, evaluate, sims=0))
        speed = metrics["sims"] / max(self.stint.seconds, 1e-3)
        return metrics | strength, f"{speed:,.0f} sims/s  {words}"

    def compile(self) -> None:
        """Runs each kernel once on throwaway data, so that compiling costs none of the budget."""
        evaluate = NetEvaluator(self.learner.average, self.device)
        plan = replace(self.actors.plan, sims=1, quick_sims=1)
        Actor(self.game, plan, new_games(self.game, 1), evaluate, [0]).play(1, lambda: False)
        self._draw(0, [])
