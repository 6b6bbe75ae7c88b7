"""Checks that compare a formula, at chosen points, with the simulator or an experiment."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from kvproof.checks.points import (
    Named,
    Points,
    System,
    label_of,
    number_at,
    points_of,
    scope_of,
    system_at,
    value_at,
)
from kvproof.evidence.prediction import LEAST_REPLICATIONS
from kvproof.evidence.run_length import PILOT_JOBS, Estimates, relative, sized
from kvproof.evidence.toolkit import Prediction, Sample, Simulation
from kvproof.model.numbers import Number, whole
from kvproof.proofs.queue.support.means import means
from kvproof.queue.coverage import has_interval
from kvproof.runtime import limits
from kvproof.runtime.progress import Task


def _statistical(
    what: str, quantity: str, at: Points, margin: float, draw: Callable[[Named, int], Estimates]
) -> Simulation:
    points = points_of(at)

    def sample(seed: int, thorough: bool) -> list[Estimates]:
        return [draw(point, seed + 2**32 * index) for index, point in enumerate(points)]

    def compare(formula: object, data: list[Estimates]) -> Iterator[Prediction]:
        for point, observed in zip(points, data, strict=True):
            yield Prediction(
                label_of(point),
                value_at(formula, point),
                observed.rows,
                doubt=observed.doubt,
                parameters=point,
                quantity=quantity,
            )

    scope = scope_of(what, points)
    return Simulation(scope, Sample(scope, sample), compare, margin)


def simulated(system: System, at: Points, *, margin: Number = 0.01, jobs: Number | None = None) -> Simulation:
    """Tests a formula for the mean response time against the simulator, within a relative `margin`.

    `system(**point)` returns a queue, or a queue and a policy. Each of 32 replications measures `jobs` jobs;
    by default, as many as a pilot run says that the margin needs.
    """
    within = relative(margin, "`margin`")
    count = None if jobs is None else whole(jobs, "`jobs`")

    def draw(point: Named, seed: int) -> Estimates:
        queue, policy = system_at(system, point)
        estimates = partial(means, queue, policy)
        if count or not has_interval(queue):
            return estimates(count or PILOT_JOBS, seed)
        return sized(estimates, within, seed)

    return _statistical("the simulated mean response time", "mean response time", at, within, draw)


def sampled(
    experiment: Callable[..., float], at: Points, *, margin: Number = 0.01, replications: Number = 32
) -> Simulation:
    """Tests a formula for any mean against your own simulation, within a relative `margin`.

    `experiment(rng, **point)` returns one replication's estimate, drawing only from the numpy generator.
    """
    count = whole(replications, "`replications`", least=LEAST_REPLICATIONS)
    limits.at_most(count, limits.REPLICATIONS, "`replications`", "Make each one longer instead.")

    def draw(point: Named, seed: int) -> Estimates:
        task = Task(f"sampling at {label_of(point)}", count)
        estimates = []
        for rng in np.random.default_rng(seed).spawn(count):
            estimates.append(number_at(experiment(rng, **point), "The experiment", point))
            task.advance()
        return Estimates(estimates)

    return _statistical("the author's experiment", "mean", at, relative(margin, "`margin`"), draw)
