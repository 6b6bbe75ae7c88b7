"""The lower bounds that certify an optimum lie below the mean response time.

Result. `optimize` certifies a quantum by bounding the mean response time from below on each interval of
quanta. It has a monotone bound and one from slope arithmetic, and keeps the greater. On the intervals listed
below, neither is above the mean at any quantum of a scan.

Source. This is a property of kvproof's own code.

A bound that is too high could discard the interval that holds the best quantum. The claim
queue.optimize.global would notice that only if it happened on one of its queues. So here the machine compares
the bounds themselves with a scan of each interval. It proves nothing about other intervals.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import product

import numpy as np

from kvproof.evidence.toolkit import Case, Claim, Mutant, Ordered, Origin, at_most
from kvproof.model.policy import mlpt
from kvproof.model.queue import Queue
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.support.paper import setup
from kvproof.queue.construction import model
from kvproof.queue.curves import mean_response
from kvproof.runtime.precision import arb_precision
from kvproof.theory.queue.lower_bounds import LowerBounds

Bound = Callable[[Queue, int, Fraction, Fraction], float]

# Each queue has a name, and the lower ends of its intervals.
QUEUES = (
    ("log-normal sizes that slow down", setup(3), (100, 400, 1600)),
    ("exponential sizes near load 1", model("exponential:1", load=0.95, gamma=0.05), (1, 2, 4, 8)),
    ("Pareto sizes", model("pareto:2.5,1", load=0.9, gamma=0.1), (2, 8, 32)),
)
LEVELS = (2, 4)
# The ratios of an interval's ends.
WIDTHS = (Fraction(5, 4), Fraction(51, 50), Fraction(1001, 1000))


def greater_bound(queue: Queue, levels: int, low: Fraction, high: Fraction) -> float:
    with arb_precision(128):
        bounds = LowerBounds(queue, levels)
        by_slopes, _ = bounds.by_slopes(low, high)
        return max(by_slopes, bounds.monotone(low, high))


def lies_below_a_scan(bound: Bound) -> Iterator[Case]:
    for name, queue, starts in QUEUES:
        for levels, start, width in product(LEVELS, starts, WIDTHS):
            end = start * width
            quanta = np.linspace(start, float(end), 50)
            least = mean_response(queue, mlpt(1, levels), quantum=quanta).min()
            label = f"{name}, {levels} levels: the bound on [{start}, {end}] against the least mean there"
            yield at_most(label, bound(queue, levels, Fraction(start), end), least * (1 + 1e-8))


def on_the_first_half(queue: Queue, levels: int, low: Fraction, high: Fraction) -> float:
    return greater_bound(queue, levels, low, (low + high) / 2)


INTERVAL_BOUNDS = Claim(
    id="queue.optimize.bounds",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement=(
        "`optimize` certifies an optimum by lower bounds on the mean response time over intervals of quanta. "
        "On the intervals that are checked, no bound exceeds the mean at any of 50 evenly spaced quanta by "
        "more than a share of 1e-8."
    ),
    uses=[MEAN_RESPONSE.id],
    formula=greater_bound,
    checks=[Ordered("three queues, with 2 and 4 levels, on intervals of three widths", lies_below_a_scan)],
    mutants=[Mutant("bounds only the first half of the interval", on_the_first_half)],
)

CLAIMS = (INTERVAL_BOUNDS,)
