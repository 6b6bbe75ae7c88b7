"""Equation (3): the service time of a job that runs out of memory.

Result. A job of size L needs the service time S = L + (1/beta - 1)(L - lC)+.

Source. Equation (3) of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1.

Symbols.
- L: a job's size, which is the time that it would take at rate 1.
- lC, beta: the work after which a job's memory is full, and its rate from then on, with 0 < beta < 1.
- (x)+ = max(x, 0).

Argument. A job does its w-th unit of work at rate 1 if w < lC, and at rate beta otherwise. So its service
time is the integral of 1 / rate over w from 0 to L.

The machine evaluates that integral for L on either side of lC. It also compares the formula with lone jobs in
the reference loop, and with a simulation.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

import sympy

from kvproof.evidence.toolkit import (
    WHOLE,
    Case,
    Claim,
    Exact,
    Mutant,
    Origin,
    Prediction,
    Simulation,
    Symbolic,
    Verdict,
    equal,
)
from kvproof.model.policy import fcfs
from kvproof.proofs.queue.support.single_sizes import SIDES
from kvproof.proofs.queue.support.workloads import ATOMS_FCFS, size_shares
from kvproof.sim.queue import reference
from kvproof.sim.queue.outcomes import Replications
from kvproof.theory.numbers.systems import Value

beta = sympy.Symbol("beta", positive=True)
w = sympy.Symbol("w", nonnegative=True)

# S, from L, lC and beta.
ServiceTime = Callable[[Value, Value, Value], Value]


def service_time(L: Value, lC: Value, beta: Value) -> Value:
    """Equation (3)."""
    return L + (1 / beta - 1) * sympy.Max(L - lC, 0)


def is_the_integral(formula: ServiceTime) -> Iterator[Case]:
    for name, L, lC in SIDES:
        fast_work = sympy.Min(L, lC)
        time = sympy.integrate(1, (w, 0, fast_work)) + sympy.integrate(1 / beta, (w, fast_work, L))
        yield equal(name, formula(L, lC, beta), time)


def matches_lone_jobs(formula: ServiceTime) -> Iterator[Case]:
    queue = ATOMS_FCFS.queue
    for thirds in range(1, 25):
        size = Fraction(thirds, 3)
        (job,) = reference.run(queue, fcfs(), [0], [size])
        predicted = formula(
            sympy.Rational(size), sympy.Rational(queue.slowdown_at), sympy.Rational(queue.beta)
        )
        yield equal(f"L = {size}", predicted, sympy.Rational(job.response))


def matches_the_simulation(formula: ServiceTime, runs: Replications) -> Iterator[Prediction]:
    queue = ATOMS_FCFS.queue
    shares = size_shares(queue)
    mean = sum(share * formula(size, queue.slowdown_at, queue.beta) for size, share in shares.items())
    yield Prediction("mean time in service", mean, runs.per_job(runs.service))


SERVICE_TIME = Claim(
    id="queue.slowdown.service-time",
    title="The service time with slowdown",
    origin=Origin.PAPER,
    source="Eq. (3)",
    statement="A job of size L, slowed to rate beta at age lC, needs the time S = L + (1/beta - 1)(L - lC)+.",
    assumptions=["Work proceeds at rate 1 before age lC and at rate beta after it."],
    expected=Verdict.PROVED,
    formula=service_time,
    checks=[
        Symbolic("every size, slowdown age and beta", is_the_integral, where=[beta < 1], proves=(WHOLE,)),
        Exact("24 lone jobs in the reference loop", matches_lone_jobs),
        Simulation(ATOMS_FCFS.name, ATOMS_FCFS.sample, matches_the_simulation),
    ],
    mutants=[Mutant("counts the slowed work twice", lambda L, lC, beta: L + sympy.Max(L - lC, 0) / beta)],
)

CLAIMS = (SERVICE_TIME,)
