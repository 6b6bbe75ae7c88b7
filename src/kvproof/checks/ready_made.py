"""Checks that compare a formula, at chosen points, with the simulator, the solver or an experiment.

A point maps parameter names to values. A formula that is a function gets them as keywords; in a sympy
expression they replace the symbols of those names.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import SupportsFloat

import numpy as np
import sympy

from kvproof.evidence.run_length import PILOT_JOBS, Estimates, relative, sized
from kvproof.evidence.simulation import LEAST_REPLICATIONS
from kvproof.evidence.toolkit import Case, Numeric, Prediction, Sample, Simulation, equal
from kvproof.model.numbers import Number, rational, whole
from kvproof.model.policy import Policy, fcfs
from kvproof.model.queue import Queue
from kvproof.proofs.queue.support.means import means
from kvproof.queue.coverage import has_interval
from kvproof.queue.formulas import solve
from kvproof.runtime import limits
from kvproof.runtime.errors import InputError, quoted
from kvproof.runtime.progress import Task

# Its keys are names or sympy symbols.
Point = Mapping[str, object] | Mapping[sympy.Symbol, object]
Points = Point | Iterable[Point]
_Named = dict[str, object]
System = Callable[..., Queue | tuple[Queue, Policy]]


def _points(at: Points) -> list[_Named]:
    given = [at] if isinstance(at, Mapping) or not isinstance(at, Iterable) else list(at)
    points = [point for point in given if isinstance(point, Mapping)]
    if not given or len(points) < len(given):
        raise InputError("`at` must list the points to check, each a dict such as {'rate': 0.3}.")
    return [{str(name): value for name, value in point.items()} for point in points]


def _label(point: _Named) -> str:
    return ", ".join(f"{name} = {value}" for name, value in point.items()) or "one setting"


def _scope(what: str, points: list[_Named]) -> str:
    shown = " and at ".join(map(_label, points[:4]))
    if len(points) > 4:
        shown += f" and at {len(points) - 4} more points"
    return f"{what} at {shown}"


def _value(formula: object, point: _Named) -> float:
    if callable(formula):
        formula = formula(**point)
    if isinstance(formula, sympy.Basic):
        if missing := sorted(symbol.name for symbol in formula.free_symbols if symbol.name not in point):
            raise InputError(f"The formula has the symbol {missing[0]}, which `at` gives no value.")
        exact = {symbol: rational(point[symbol.name], symbol.name) for symbol in formula.free_symbols}
        formula = formula.subs(exact).evalf(40)
    return _number(formula, "The formula", point)


def _number(value: object, what: str, point: _Named) -> float:
    try:
        if isinstance(value, SupportsFloat) and not isinstance(value, str):
            return float(value)
    except TypeError:
        pass
    raise InputError(f"{what} must give one real number, but at {_label(point)} gives {quoted(value)}.")


def _system(system: System, point: _Named) -> tuple[Queue, Policy]:
    made = system(**point) if callable(system) else system
    match made:
        case Queue():
            return made, fcfs()
        case (Queue() as queue, policy) if isinstance(policy, Policy):
            return queue, policy
    raise InputError(f"`system` must return a queue, or a queue and a policy, not {quoted(made)}.")


def _statistical(
    what: str, at: Points, margin: float, draw: Callable[[_Named, int], Estimates]
) -> Simulation:
    points = _points(at)

    def sample(seed: int, thorough: bool) -> list[Estimates]:
        return [draw(point, seed + 2**32 * index) for index, point in enumerate(points)]

    def compare(formula: object, data: list[Estimates]) -> Iterator[Prediction]:
        for point, observed in zip(points, data, strict=True):
            yield Prediction(_label(point), _value(formula, point), observed.rows, doubt=observed.doubt)

    scope = _scope(what, points)
    return Simulation(scope, Sample(scope, sample), compare, margin)


def simulated(system: System, at: Points, *, margin: Number = 0.01, jobs: Number | None = None) -> Simulation:
    """Tests a formula for the mean response time against the simulator, within a relative `margin`.

    `system(**point)` returns a queue, or a queue and a policy. Each of 32 replications measures `jobs` jobs;
    by default, as many as a pilot run says that the margin needs.
    """
    within = relative(margin, "`margin`")
    count = None if jobs is None else whole(jobs, "`jobs`")

    def draw(point: _Named, seed: int) -> Estimates:
        queue, policy = _system(system, point)
        estimates = partial(means, queue, policy)
        if count or not has_interval(queue):
            return estimates(count or PILOT_JOBS, seed)
        return sized(estimates, within, seed)

    return _statistical("the simulated mean response time", at, within, draw)


def sampled(
    experiment: Callable[..., float], at: Points, *, margin: Number = 0.01, replications: Number = 32
) -> Simulation:
    """Tests a formula for any mean against your own simulation, within a relative `margin`.

    `experiment(rng, **point)` returns one replication's estimate, drawing only from the numpy generator.
    """
    count = whole(replications, "`replications`", least=LEAST_REPLICATIONS)
    limits.at_most(count, limits.REPLICATIONS, "`replications`", "Make each one longer instead.")

    def draw(point: _Named, seed: int) -> Estimates:
        task = Task(f"sampling at {_label(point)}", count)
        estimates = []
        for rng in np.random.default_rng(seed).spawn(count):
            estimates.append(_number(experiment(rng, **point), "The experiment", point))
            task.advance()
        return Estimates(estimates)

    return _statistical("the author's experiment", at, relative(margin, "`margin`"), draw)


def solved(system: System, at: Points, *, tolerance: Number = 1e-6) -> Numeric:
    """Tests a formula for the mean response time against `queue.solve`, within a relative `tolerance`."""
    points = _points(at)
    within = relative(tolerance, "`tolerance`")

    def cases(formula: object, effort: int) -> Iterator[Case]:
        for point in points:
            found = solve(*_system(system, point))
            if found.mean_response is None:
                raise InputError(f"At {_label(point)} the queue has no finite mean to compare with.")
            if (found.error_bound or 0) > within * found.mean_response / 10:
                raise InputError(f"At {_label(point)} the solver's own error exceeds a tenth of `tolerance`.")
            yield equal(_label(point), _value(formula, point), found.mean_response)

    return Numeric(_scope("the solver's mean response time", points), cases, within)
