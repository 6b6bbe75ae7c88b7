"""Proves that no quantum beats a given one by more than a tolerance, by branch and bound.

The interval of quanta with the least lower bound on the mean response time E[T] is cut in two, until every
interval's bound is within the tolerance of the best value.
"""

import heapq
import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field, replace
from fractions import Fraction

from kvproof.model.queue import Queue
from kvproof.model.sizes import Discrete
from kvproof.runtime.precision import arb_precision
from kvproof.runtime.progress import Task
from kvproof.theory.numbers.systems import Rationals, fraction
from kvproof.theory.queue.lower_bounds import LowerBounds
from kvproof.theory.queue.service import server

TOLERANCE = 1e-9
_WORK = 60_000  # intervals times levels
_BITS = 128
# Slope arithmetic is tried only on an interval whose ends are within this ratio.
_NARROW = 1.25


@dataclass(frozen=True, order=True)
class _Interval:
    """The quanta from `lo` up to `hi`, with a lower bound on E[T] there.

    `hi` is None for infinity, which is FCFS and is counted in the best value.
    """

    bound: float
    lo: Fraction
    hi: Fraction | None = field(compare=False)


def breakpoints(queue: Queue, levels: int) -> list[Fraction]:
    """The quanta at which a threshold meets an atom."""
    if not isinstance(queue.size, Discrete):
        return []
    numbers = server(replace(queue, memory=None), Rationals())
    ages = list(queue.size.values)
    if not numbers.counts_work:
        ages = [fraction(age) for age in numbers.service_age(numbers.ar.array(ages))]
    return sorted({age / r for age in ages if age for r in range(1, levels)})


def _inside(breaks: list[Fraction], lo: Fraction, hi: Fraction | None) -> list[Fraction]:
    end = len(breaks) if hi is None else bisect_left(breaks, hi)
    return breaks[bisect_right(breaks, lo) : end]


def _cut(lo: Fraction, hi: Fraction | None, breaks_inside: list[Fraction]) -> Fraction:
    if breaks_inside:
        return breaks_inside[len(breaks_inside) // 2]
    return 2 * lo if hi is None else (lo + hi) / 2


def certify(queue: Queue, levels: int, best: float, guess: Fraction) -> tuple[float, Fraction | None]:
    """A proved lower bound on E[T] over all quanta, given that the value `best` is attained.

    It is within half the tolerance of the best value unless the work runs out. Also returns a better
    quantum, if one turned up. The first cut is at `guess`, which is positive. The base load must be below 1
    and E[S^2] finite.
    """
    breaks = breakpoints(queue, levels)
    better = None
    settled = math.inf  # the least bound of the intervals that need no more cutting
    task = Task("certifying the optimum", _WORK // levels)
    with arb_precision(_BITS):
        bounds = LowerBounds(queue, levels)
        heap = [_Interval(-math.inf, Fraction(0), guess), _Interval(-math.inf, guess, None)]
        for _ in range(_WORK // levels):
            if not heap or heap[0].bound >= best * (1 - TOLERANCE / 2):
                break
            interval = heapq.heappop(heap)
            lo = interval.lo
            hi = interval.hi
            bound = interval.bound
            breaks_inside = _inside(breaks, lo, hi)
            if not breaks_inside and hi is not None and hi <= _NARROW * lo:
                by_slopes, at_middle = bounds.by_slopes(lo, hi)
                bound = max(bound, by_slopes)
                if at_middle < best * (1 - TOLERANCE / 8):
                    best = at_middle
                    better = (lo + hi) / 2
            if bound == interval.bound:
                bound = max(bound, bounds.monotone(lo, hi))
            task.advance()
            if bound >= best * (1 - TOLERANCE / 2):
                settled = min(settled, bound)
                continue
            cut = _cut(lo, hi, breaks_inside)
            heapq.heappush(heap, _Interval(bound, lo, cut))
            heapq.heappush(heap, _Interval(bound, cut, hi))
    return min(settled, heap[0].bound if heap else math.inf), better
