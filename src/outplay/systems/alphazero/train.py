"""AlphaZero's training loop: a round of self-play on every core, then the steps that it earns.

Schedules depend on the step alone and all randomness on the seed and a counter, so a resumed run
equals an unbroken one.
"""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from math import sqrt
from typing import Any

import numpy as np
import torch

from outplay.arena.yardsticks import Gauge
from outplay.games.game import Game
from outplay.games.rules import Array
from outplay.maths.losses import policy_loss, value_loss
from outplay.nets.device import fast_dtype
from outplay.nets.evaluator import NetEvaluator
from outplay.runs.stint import SHOW_SECONDS, Stint
from outplay.search.selection import Rule
from outplay.systems.alphazero.agent import make_net, make_player
from outplay.systems.alphazero.settings import Settings
from outplay.training.learner import Learner
from outplay.training.replay import Replay
from outplay.training.selfplay import Actor, Plan, new_games

WARM_UP_STEPS = 20
SMALLEST_WINDOW = 10_000
TOTALS = ("rounds", "games", "sims", "evaluations")


def train(game: Game, settings: Settings, stint: Stint, device: torch.device, threads: int) -> None:
    with ThreadPoolExecutor(threads) as pool:
        training = Training(game, settings, stint, device, pool)
        learner, replay = training.learner, training.replay
        stint.restore({"learner": learner, "replay": replay, "actors": training}, learner.weights)
        training.compile()
        if stint.step == 0:
            stint.save()
        stint.start()
        try:
            while not stint.stopped():
                if (stint.step + 1) * settings.batch <= replay.added * settings.reuse:
                    training.learn()
                else:
                    training.self_play()
                stint.keep_up(training.measure)
        except BaseException:
            stint.interrupted = True  # Calls the actors off.
            raise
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
        self,
        game: Game,
        settings: Settings,
        stint: Stint,
        device: torch.device,
        pool: ThreadPoolExecutor,
    ) -> None:
        self.game, self.settings, self.stint = game, settings, stint
        self.device, self.pool, self.plan = device, pool, self_play_plan(settings)
        with torch.random.fork_rng([]):
            torch.manual_seed(stint.seed)
            net = make_net(game, settings).to(device)
        self.learner = Learner(net, settings.optimiser, settings.weight_decay, net.outer_layers())
        self.replay = Replay(game, settings.replay, settings.symmetries)
        self.games = [new_games(game, settings.games) for _ in range(settings.actors)]
        self.totals = dict.fromkeys(TOTALS, 0)
        self.recent = defaultdict[str, float](float)  # Sums since the last report.
        self.gauge = Gauge(game)

    def self_play(self) -> None:
        """Plays a round with the averaged weights. A round that is cut short leaves no trace."""
        settings, stint, began = self.settings, self.stint, self.stint.elapsed
        evaluate = NetEvaluator(self.learner.average, self.device)

        def play(index: int) -> Any:
            seed = [stint.seed, 0, self.totals["rounds"], index]
            actor = Actor(self.game, self.plan, self.games[index], evaluate, seed)
            return actor.play(settings.games * settings.round_moves, stint.stopped)

        jobs = [self.pool.submit(play, index) for index in range(settings.actors)]
        while wait(jobs, SHOW_SECONDS).not_done:
            stint.show()
        rounds = [job.result() for job in jobs]
        if stint.stopped():
            return
        self.games = [played.games for played in rounds]
        self.totals["rounds"] += 1
        self.recent["play_seconds"] += stint.elapsed - began
        for played in rounds:
            self.replay.add(played.examples)
            counts = played.finished, played.sims, played.evaluations
            for name, count in zip(("games", "sims", "evaluations"), counts):
                self.totals[name] += count
                self.recent[name] += count

    def learn(self) -> None:
        """Takes one gradient step."""
        settings, step = self.settings, self.stint.step
        window = max(SMALLEST_WINDOW, int(settings.window * self.replay.added))
        generator = np.random.default_rng([self.stint.seed, 1, step])
        sample = self.replay.sample(settings.batch, window, generator)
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
        for name, amount in {
            "steps": 1,
            "policy_loss": policy.item(),
            "value_loss": value.item(),
        }.items():
            self.recent[name] += amount
        self.stint.step += 1

    def measure(self) -> tuple[dict[str, Any], str]:
        """Metrics since the last call, and the bare network's strength. Training uses neither."""
        recent, self.recent = self.recent, defaultdict(float)
        metrics: dict[str, Any] = {**self.totals, "positions": self.replay.added}
        if recent["steps"]:
            metrics |= {
                name: recent[name] / recent["steps"] for name in ("policy_loss", "value_loss")
            }
        if recent["play_seconds"]:
            for name in ("sims", "evaluations"):
                metrics[f"{name}_per_second"] = round(recent[name] / recent["play_seconds"])
        evaluate = NetEvaluator(self.learner.average, self.device)
        strength, words = self.gauge.read(make_player(self.game, self.settings, evaluate, sims=0))
        speed = self.totals["sims"] / max(self.stint.seconds, 1e-3)
        return metrics | strength, f"{speed:,.0f} sims/s  {words}"

    def compile(self) -> None:
        """Runs each kernel once on throwaway data, so that compiling costs none of the budget."""
        evaluate = NetEvaluator(self.learner.average, self.device)
        plan = replace(self.plan, sims=1, quick_sims=1)
        Actor(self.game, plan, new_games(self.game, 1), evaluate, [0]).play(1, lambda: False)
        self.replay.sample(0, 1, np.random.default_rng(0))

    def state(self) -> dict[str, Array]:
        state = {name: np.array(count) for name, count in self.totals.items()}
        for index, games in enumerate(self.games):
            state |= {f"{index}/{name}": array for name, array in games.state().items()}
        return state

    def load(self, state: dict[str, Array]) -> None:
        self.totals = {name: int(state[name]) for name in TOTALS}
        self.games = [
            games.loaded({name: state[f"{index}/{name}"] for name in games.state()})
            for index, games in enumerate(self.games)
        ]
