"""The library's bounds for infinitely many levels enclose the mean response time.

Result. In a stable queue with memory linear in age and E[S^3] finite, the lower and upper bounds that the
library computes from the first K levels enclose the mean response time of MLPT with infinitely many.

Source. Derived here. `kvproof.theory.queue.cutoff` gives the bounds in full.

Symbols.
- S: a job's service time, which includes its slowdown but no resume cost.
- K: the number of levels that are summed one by one.

Argument. The later levels enter Theorem 4.5 only through sums of the moments of their slices. A job that
reaches a level gets at most a full slice there, and one that passes it gets exactly that. So integrals bound
those sums on both sides, and the mean rises with each sum.

The machine does not check this argument. With bounded sizes the infinite policy is a finite one, and it
certifies that the bounds enclose that policy's mean. With unbounded sizes it certifies that the bounds for
K = 128 lie within those for K = 16. It also compares the midpoint of the bounds with a simulation.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import product

from kvproof.evidence.toolkit import Case, Certified, Claim, Mutant, Origin, Prediction, Simulation, at_most
from kvproof.model.policy import Mlpt, mlpt
from kvproof.model.queue import Queue
from kvproof.model.sizes import as_size
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.support.assumptions import AS_A_LIMIT, STABLE
from kvproof.proofs.queue.support.workloads import ATOMS, LOG_NORMAL, SMOOTH, Scenario
from kvproof.queue.construction import model
from kvproof.queue.formulas import solve
from kvproof.sim.queue.outcomes import Replications
from kvproof.theory.numbers.systems import Balls
from kvproof.theory.queue.enclosure import Span, evaluate

# The bounds, from the queue, the policy and K.
Bounds = Callable[[Queue, Mlpt, int], Span]


def _mean_span(queue: Queue, policy: Mlpt, K: int, closed: bool) -> Span:
    """If `closed`, level K runs each job to its end."""
    span = evaluate(queue, policy, Balls(), K, closed=closed).mean
    assert span is not None
    return span


def bounds_from_first_levels(queue: Queue, policy: Mlpt, K: int) -> Span:
    return _mean_span(queue, policy, K, closed=False)


def encloses_the_limit(bounds: Bounds) -> Iterator[Case]:
    yield from _with_bounded_sizes(bounds)
    yield from _with_unbounded_sizes(bounds)


def _with_bounded_sizes(bounds: Bounds) -> Iterator[Case]:
    uniform = replace(SMOOTH.queue, size=as_size("uniform:0,3"), arrivals=Fraction(1, 10))
    for bounded, clock in product((ATOMS.queue, uniform), ("service", "work")):
        queue = replace(bounded, clock=clock, gamma=Fraction(1, 50))
        # No job reaches level 60.
        limit = solve(queue, mlpt(0.25, 60), digits=30).ball
        for K in (2, 5, 9):
            span = bounds(queue, mlpt(0.25, "inf"), K)
            label = f"{queue.size}, {clock} clock, K = {K}"
            yield at_most(f"{label}: the lower bound against the mean", span.low, limit)
            yield at_most(f"{label}: the mean against the upper bound", limit, span.high)


def _with_unbounded_sizes(bounds: Bounds) -> Iterator[Case]:
    pareto = model("pareto:3.5,10", arrival_rate=0.05, gamma=0.2)
    for queue, quantum in ((LOG_NORMAL.queue, 800), (pareto, 25)):
        wide = bounds(queue, mlpt(quantum, "inf"), 16)
        narrow = bounds(queue, mlpt(quantum, "inf"), 128)
        yield at_most(f"{queue.size}: the lower bounds at K = 16 and 128", wide.low, narrow.low)
        yield at_most(f"{queue.size}: the upper bounds at K = 128 and 16", narrow.high, wide.high)


_SCENARIO = Scenario(
    "slowed exponential sizes with infinitely many levels", SMOOTH.queue, mlpt(1, "inf"), 600_000
)


def matches_the_simulation(bounds: Bounds, runs: Replications) -> Iterator[Prediction]:
    yield Prediction("E[T]", bounds(_SCENARIO.queue, _SCENARIO.policy, 64).middle, runs.mean_response)


INFINITE_LEVELS = Claim(
    id="queue.mlpt.infinite-levels",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement=(
        "With infinitely many levels, the bounds that the library computes from the first K levels enclose "
        "the mean response time."
    ),
    assumptions=[
        STABLE,
        "Memory is linear in age, and the service time S has a finite E[S^3].",
        AS_A_LIMIT,
    ],
    uses=[MEAN_RESPONSE.id],
    formula=bounds_from_first_levels,
    checks=[
        Certified(
            "two bounded and two unbounded size distributions, cut at 2 to 128 levels", encloses_the_limit
        ),
        Simulation(_SCENARIO.name, _SCENARIO.sample, matches_the_simulation),
    ],
    mutants=[
        Mutant("treats the first K levels as all of them", partial(_mean_span, closed=True)),
        Mutant(
            "ignores resume costs",
            lambda queue, *rest: bounds_from_first_levels(replace(queue, gamma=Fraction(0)), *rest),
        ),
    ],
)

CLAIMS = (INFINITE_LEVELS,)
