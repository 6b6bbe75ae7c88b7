"""Lemma 3.1: stability without preemption.

Result. If E[S] is finite, the queue is stable if and only if

    lam (E[L] + (1/beta - 1) E[(L - lC)+]) < 1.                                               (7)

Source. Lemma 3.1 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1.

Symbols.
- lam: the rate of the Poisson arrivals.
- L: a job's size, which is the time that it would take at rate 1.
- lC, beta: the work after which a job's memory is full, and its rate from then on, with 0 < beta < 1.
- (x)+ = max(x, 0).
- S = L + (1/beta - 1)(L - lC)+: the job's service time.

Argument.
1. The server never idles while a job is present, and a job's service time depends on its size alone. So the
   backlog is that of an M/G/1 queue, and Loynes's theorem applies.
2. The left side of equation (7) is lam E[S], the mean rate at which work arrives.

The machine proves step 2 for every distribution. Step 1 is an argument about the process, and is checked only
by simulating FCFS just below and just above the limit.
"""

from collections.abc import Callable, Iterator

import sympy

from kvproof.evidence.toolkit import Case, Claim, Mutant, Origin, Symbolic, equal
from kvproof.model.queue import Queue
from kvproof.proofs.queue.classical import LOYNES
from kvproof.proofs.queue.slowdown.mean_service import MEAN_SERVICE
from kvproof.proofs.queue.slowdown.service_time import service_time
from kvproof.proofs.queue.support.assumptions import FINITE_MEAN
from kvproof.proofs.queue.support.single_sizes import SIDES, Tail, is_linear, point_mass
from kvproof.proofs.queue.support.stability_limit import near_the_limit
from kvproof.proofs.queue.support.workloads import SMOOTH_FCFS
from kvproof.theory.numbers.systems import Floats, Value
from kvproof.theory.queue.service import server

lam, beta = sympy.symbols("lambda beta", positive=True)
slowdown_age = sympy.Symbol("l_C", nonnegative=True)

LOAD = "the printed load is the rate at which work arrives"
REDUCTION = "the backlog is that of a work-conserving M/G/1 queue"

# The load, from lam, the distribution of L, lC and beta.
BaseLoad = Callable[[Value, Tail, Value, Value], Value]


def base_load(lam: Value, tail: Tail, lC: Value, beta: Value) -> Value:
    """The left side of equation (7), with tail(n, x) = E[L^n; L > x]."""
    return lam * (tail(1, 0) + (1 / beta - 1) * (tail(1, lC) - lC * tail(0, lC)))


def is_the_rate_of_work(formula: BaseLoad) -> Iterator[Case]:
    for name, L, lC in SIDES:
        yield equal(name, formula(lam, point_mass(L), lC, beta), lam * service_time(L, lC, beta))
    yield is_linear("the load", lambda tail: formula(lam, tail, slowdown_age, beta))


def _load_of(formula: BaseLoad, queue: Queue) -> float:
    parameters = server(queue, Floats())
    return float(formula(parameters.lam, parameters.size.beyond, parameters.lC, parameters.beta))


FCFS_STABILITY = Claim(
    id="queue.fcfs.stability",
    title="Stability without preemption",
    origin=Origin.PAPER,
    source="Lemma 3.1",
    statement=(
        "Without preemption the queue is stable if and only if lam (E[L] + (1/beta - 1) E[(L - lC)+]) < 1. "
        "Here jobs of size L arrive at rate lam, and slow to rate beta at age lC."
    ),
    assumptions=[FINITE_MEAN, "The server does not idle while a job waits."],
    uses=[LOYNES.id, MEAN_SERVICE.id],
    parts=[LOAD, REDUCTION],
    formula=base_load,
    checks=[
        Symbolic("every size distribution", is_the_rate_of_work, where=[beta < 1], proves=(LOAD,)),
        near_the_limit(SMOOTH_FCFS, ("0.74", "0.8"), _load_of),
    ],
    mutants=[Mutant("ignores the slowdown", lambda lam, tail, lC, beta: lam * tail(1, 0))],
)

CLAIMS = (FCFS_STABILITY,)
