"""The ranks of the Gittins policy, and the mean response time that it gives when preemption is free.

For a job's service time S, J(a, D) = P(S - a <= D | S > a) / E[min(S - a, D) | S > a] is the slope of a chord
of the curve (E[min(S, x)], P(S <= x)). The Gittins index G(a) is the slope of the steepest chord from x = a.
Its reciprocal is the rank.
"""

import math
from dataclasses import dataclass

import numpy as np

from kvproof.model.queue import Queue
from kvproof.runtime.errors import InputError
from kvproof.theory.numbers.systems import Floats
from kvproof.theory.queue.excess import excess, served_between
from kvproof.theory.queue.grids import Array, age_grid, atoms
from kvproof.theory.queue.service import Server, server

# The shortest chord from an age spans this share of its cell.
_SHORT_CHORD = 1e-3
# A chord over a smaller share of the surviving jobs is rounding noise.
_LEAST_DONE = 1e-13
_COARSE_POINTS = 2000
_FINE_POINTS = 4000
# The share of jobs that are larger than a grid's last age. They differ so that the cut shows as an error.
_BEYOND_COARSE = 1e-13
_BEYOND_FINE = 1e-14
# Relative errors: the least that is reported, and that of rounding before the load magnifies it.
_LEAST_ERROR = 1e-6
_ROUNDING = 1e-13


@dataclass(frozen=True)
class GittinsIndex:
    """G(a), and the longest quantum of service time that attains it: 0 in the limit, or inf to the end."""

    index: float
    quantum: float


def with_a_mean(queue: Queue) -> Server:
    """The queue in floats. It is refused unless its mean size is finite."""
    numbers = server(queue, Floats())
    if numbers.size.order <= 1:
        raise InputError(f"The Gittins index is computed for a finite mean size, and {queue.size} has none.")
    return numbers


def ranks(numbers: Server, ages: Array, edges: Array) -> Array:
    """1 / G at these work ages, taking chords to the edges and to a point just past each age."""
    cell_width = np.diff(edges, append=2 * edges[-1])[np.searchsorted(edges, ages, side="right") - 1]
    points, position = np.unique(np.r_[ages, edges, ages + _SHORT_CHORD * cell_width], return_inverse=True)
    curve = excess(numbers, points)
    served = np.append(served_between(curve[:-1], curve[1:]), curve.mean[-1])
    # These have one more entry, for an infinite age. The mean service is summed from either end, so that a
    # difference can be taken between the smaller numbers.
    before = [0.0, *np.cumsum(served).tolist()]
    after = [*np.cumsum(served[::-1])[::-1].tolist(), 0.0]
    alive = [*curve.survival.tolist(), 0.0]

    def rank(start: int, end: int) -> float:
        done = alive[start] - alive[end]
        spent = before[end] - before[start] if before[end] < after[start] else after[start] - after[end]
        return spent / done if done > _LEAST_DONE * alive[start] else math.inf

    # Sweeping backward, the best end for a chord is on the convex hull of the later points.
    result = np.empty(len(points))
    hull = [len(points)]
    for point in reversed(range(len(points))):
        while len(hull) > 1 and rank(point, hull[-2]) <= rank(point, hull[-1]):
            hull.pop()
        result[point] = rank(point, hull[-1])
        hull.append(point)
    return result[position[: len(ages)]]


def _on_a_grid(queue: Queue, numbers: Server, points: int, beyond: float) -> tuple[float, float]:
    """The mean response time, and the share of the work that lies beyond the grid.

    A cell is the interval between two neighbouring ages of the grid, and a run is a row of cells.
    """
    edges = age_grid(queue, numbers, points, beyond)
    rank = ranks(numbers, (edges[:-1] + edges[1:]) / 2, edges)
    # Runs merge when r passes a peak of the rank. One at age 0 or just past an atom is at its cell's start.
    peaks = np.flatnonzero(np.isin(edges[:-1], np.r_[0, atoms(queue)]))
    rank[peaks] = np.maximum(rank[peaks], ranks(numbers, edges[peaks], edges))

    # The first two moments of the service that a job gets in each cell.
    curve = excess(numbers, edges, 2)
    start = curve[:-1]
    end = curve[1:]
    length = end.age - start.age
    served = served_between(start, end)
    square = start.square - end.square - 2 * length * end.mean
    square = np.clip(square, length**2 * end.survival, length * served)

    # As r rises, cells join the set of ranks <= r and merge into runs. `other_end` links the two ends of a
    # run, and `run_mean` holds its E[Y] at its start. Every term is positive, so nothing cancels.
    other_end = list(range(len(edges)))
    run_mean = [0.0] * len(edges)
    age = curve.age.tolist()
    by_rank = np.argsort(rank, kind="stable")
    squares = 0.0
    integrand = []
    for cell in by_rank.tolist():
        first = other_end[cell]
        last = other_end[cell + 1]
        following = run_mean[cell + 1]
        squares += (
            square[cell]
            + 2 * length[cell] * following
            + 2 * (age[cell] - age[first]) * (served[cell] + following)
        )
        other_end[first] = last
        other_end[last] = first
        run_mean[first] = run_mean[first] + served[cell] + following
        integrand.append(squares / (2 * (1 - numbers.lam * run_mean[0])))
    # From one rank to the next, the integral of 1 / r^2 is the fall in 1 / r.
    mean = np.array(integrand) @ -np.diff(1 / rank[by_rank], append=0)
    return float(mean), float(curve.mean[-1] / curve.mean[0])


def gittins_bound(queue: Queue) -> tuple[float, float]:
    """The least mean response time of any size-blind policy on a stable queue, and an estimate of its error.

    With Y_0, Y_1, ... the service that a job spends in successive intervals of rank <= r, Y_0 from age 0,
    E[T] is the integral over r of sum E[Y_i^2] / (2 (1 - lam E[Y_0]) r^2).

    >>> from kvproof.queue import model
    >>> round(gittins_bound(model("exponential:1", load=0.5))[0], 5)
    2.0
    """
    numbers = with_a_mean(queue)
    with np.errstate(all="ignore"):
        coarse, _ = _on_a_grid(queue, numbers, _COARSE_POINTS, _BEYOND_COARSE)
        fine, missed = _on_a_grid(queue, numbers, _FINE_POINTS, _BEYOND_FINE)
    idle_share = 1 - float(numbers.lam * numbers.service_moment(1))
    return fine, 2 * abs(fine - coarse) + fine * (_LEAST_ERROR + (10 * missed + _ROUNDING) / idle_share**2)
