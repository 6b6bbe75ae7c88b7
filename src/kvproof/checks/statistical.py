"""Checks that compare a formula, at chosen points, with the simulator or an experiment."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from kvproof.checks.points import (
    Named,
    Points,
    System,
    bracket_at,
    label_of,
    number_at,
    points_of,
    scope_of,
    seeds_of,
    system_at,
    value_at,
)
from kvproof.checks.quantities import Quantity, Setting
from kvproof.evidence.perturb import far_too_high
from kvproof.evidence.prediction import LEAST_REPLICATIONS, claimed_range
from kvproof.evidence.records import Relation
from kvproof.evidence.run_length import PILOT_JOBS, Estimates, relative, room_in_range, room_to_equal, sized
from kvproof.evidence.toolkit import Prediction, Sample, Simulation
from kvproof.model.numbers import Number, whole
from kvproof.proofs.queue.support.means import means
from kvproof.queue.coverage import has_interval
from kvproof.runtime import limits
from kvproof.runtime.errors import InputError, nearest, quoted
from kvproof.runtime.progress import Task

# Gives one point's estimates, from so many jobs and a seed.
_Runs = Callable[[int, int], Estimates]

# How a scope begins, for each relation that a user can claim.
_RELATIONS = {
    Relation.EQUAL: "",
    Relation.AT_MOST: "an upper bound on ",
    Relation.AT_LEAST: "a lower bound on ",
    Relation.BETWEEN: "a bracket around ",
}


def _relation(given: object) -> Relation:
    if not isinstance(given, str) or given not in _RELATIONS:
        hint = nearest(str(given), [relation.value for relation in _RELATIONS])
        raise InputError(f"`relation` cannot be {quoted(given)}. {hint}")
    return Relation(given)


def _predicted(formula: object, point: Named, relation: Relation) -> tuple[float, float | None]:
    return bracket_at(formula, point) if relation is Relation.BETWEEN else (value_at(formula, point), None)


def _statistical(
    what: str,
    quantity: str,
    points: list[Named],
    relation: Relation,
    margin: float,
    draw: Callable[[Named, int], object],
) -> Simulation:
    def sample(seed: int, thorough: bool) -> list[object]:
        return list(map(draw, points, seeds_of(points, seed)))

    def compare(formula: object, data: list[Estimates]) -> Iterator[Prediction]:
        for point, observed in zip(points, data, strict=True):
            predicted, predicted_high = _predicted(formula, point, relation)
            yield Prediction(
                label_of(point),
                predicted,
                observed.rows,
                observed.constant,
                observed.doubt,
                relation=relation,
                predicted_high=predicted_high,
                resolution=observed.resolution,
                parameters=point,
                quantity=quantity,
            )

    scope = scope_of(_RELATIONS[relation] + what, points)
    slips = far_too_high if relation in (Relation.AT_LEAST, Relation.BETWEEN) else None
    return Simulation(scope, Sample(scope, sample), compare, margin, slips=slips)


def simulated(
    system: System,
    at: Points,
    *,
    margin: Number = 0.01,
    jobs: Number | None = None,
    relation: str = "equal",
    quantile: Setting = None,
    size: Setting = None,
    job_class: Setting = None,
    of: str = "response",
) -> Simulation:
    """Tests a formula, by default for the mean response time, against the simulator to a relative `margin`.

    `system(**point)` returns a queue, or a queue and a policy. Each of 32 replications measures `jobs` jobs;
    by default, as many as a pilot run says that the margin needs.

    relation: the measured value is "equal" to the formula's, or "at most" or "at least" that, or "between"
        the two values that the formula gives.
    quantile: measure this quantile of the response time, such as 0.99.
    size, job_class: measure the mean response time of a job of this size, or in this class, counted from 1.
        These two and `quantile` are each a number, or the name of a key that holds it in each point.
    of: "max_rate" measures the highest stable arrival rate, and ignores the queue's own.
    """
    points = points_of(at)
    within = relative(margin, "`margin`")
    count = None if jobs is None else whole(jobs, "`jobs`")
    claimed = _relation(relation)
    quantity = Quantity(of, quantile, size, job_class)
    quantity.check(points, within)
    check = partial(_statistical, f"the simulated {quantity.name}", quantity.name, points, claimed, within)

    def runs_at(point: Named) -> _Runs:
        queue, policy = system_at(system, point, quantity.keys)
        return cache(partial(quantity.measure(point, queue), queue, policy))

    def draw(point: Named, seed: int) -> Estimates:
        if count:
            return runs_at(point)(count, seed)
        if not quantity.is_plain_mean:
            return sized(runs_at(point), within, seed, room=room_to_equal(within))
        queue, policy = system_at(system, point)
        estimates = partial(means, queue, policy)
        return sized(estimates, within, seed) if has_interval(queue) else estimates(PILOT_JOBS, seed)

    def follow_up(formula: object, prepared: list[tuple[_Runs, int]]) -> list[Estimates]:
        """The further a bound is from the truth, the shorter the run that decides it."""
        ranges = [claimed_range(claimed, *_predicted(formula, point, claimed)) for point in points]
        return [
            sized(runs, within, seed, room=room_in_range(low, high, within))
            for (runs, seed), (low, high) in zip(prepared, ranges, strict=True)
        ]

    if count or claimed is Relation.EQUAL:
        return check(draw)
    return replace(check(lambda point, seed: (runs_at(point), seed)), follow_up=follow_up)


def sampled(
    experiment: Callable[..., float],
    at: Points,
    *,
    margin: Number = 0.01,
    replications: Number = 32,
    relation: str = "equal",
) -> Simulation:
    """Tests a formula for any mean against your own simulation, within a relative `margin`.

    `experiment(rng, **point)` returns one replication's estimate, drawing only from the numpy generator.
    `relation` is as for `simulated`.
    """
    count = whole(replications, "`replications`", least=LEAST_REPLICATIONS)
    limits.at_most(count, limits.REPLICATIONS, "`replications`", "Make each one longer instead.")
    within = relative(margin, "`margin`")

    def draw(point: Named, seed: int) -> Estimates:
        task = Task(f"sampling at {label_of(point)}", count)
        estimates = []
        for rng in np.random.default_rng(seed).spawn(count):
            estimates.append(number_at(experiment(rng, **point), "The experiment", point))
            task.advance()
        return Estimates(estimates)

    return _statistical("the author's experiment", "mean", points_of(at), _relation(relation), within, draw)
