"""For claims whose formula gives the mean response time of any queue under MLPT."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

import numpy as np
from flint import arb
from numpy.typing import NDArray

from kvproof.evidence.toolkit import Prediction, Sample, Simulation
from kvproof.model.policy import Mlpt
from kvproof.model.queue import Queue
from kvproof.proofs.queue.support.workloads import Scenario
from kvproof.queue.formulas import solve

MeanFormula = Callable[[Queue, Mlpt], float]


def solved_mean(queue: Queue, policy: Mlpt) -> float:
    return solve(queue, policy).mean_response or math.inf


def exact_mean(queue: Queue, policy: Mlpt) -> Fraction:
    """The mean as a fraction. It is an error if there is none, so that two missing means never agree."""
    mean = solve(queue, policy).exact
    if mean is None:
        raise ValueError(f"the mean response time under {policy} is infinite or not rational")
    return mean


def mean_ball(queue: Queue, policy: Mlpt) -> arb:
    """A ball that holds the mean. It is an error if there is none."""
    ball = solve(queue, policy).ball
    if ball is None:
        raise ValueError(f"the mean response time under {policy} is infinite or not certified")
    return ball


def mean_simulation(scope: str, scenarios: Sequence[Scenario[Mlpt]]) -> Simulation:
    """One check that compares the formula with a simulation of each scenario. The scope seeds its sample."""

    def draw(seed: int, thorough: bool) -> list[NDArray[np.float64]]:
        return [
            scenario.run(seed + offset, thorough).mean_response for offset, scenario in enumerate(scenarios)
        ]

    def compare(formula: MeanFormula, observed: list[NDArray[np.float64]]) -> Iterator[Prediction]:
        for scenario, means in zip(scenarios, observed, strict=True):
            yield Prediction(scenario.name, formula(scenario.queue, scenario.policy), means)

    return Simulation(scope, Sample(scope, draw), compare)
