"""Equation (3): the service time of a job that runs out of memory.

Result. A job of size L needs the service time S = L + (1/beta - 1)(L - lC)+.

Source. Equation (3) of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1.

Symbols.
- L: a job's size, which is the time that it would take at rate 1.
- lC, beta: the work after which a job's memory is full, and its rate from then on, with 0 < beta <= 1.
- (x)+ = max(x, 0).

Argument. Until the time lC a job works at rate 1, and afterwards at rate beta. So in a time S it does the
work min(S, lC) + beta (S - lC)+. It ends when that work is L.

The machine decides that this happens at the S of equation (3), and at no other. It also compares the formula
with lone jobs in the reference loop, and with a simulation.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

import sympy

from kvproof.evidence.toolkit import (
    Case,
    Claim,
    Exact,
    ForAll,
    Mutant,
    Origin,
    Prediction,
    Simulation,
    Verdict,
    equal,
)
from kvproof.model.policy import fcfs
from kvproof.proofs.queue.support.workloads import ATOMS_FCFS, size_shares
from kvproof.sim.queue import reference
from kvproof.sim.queue.outcomes import Replications
from kvproof.theory.numbers.systems import Value

L, S, lC, beta = sympy.symbols("L S lC beta")

# Every slowdown. With beta = 1 there is none.
ANY_SLOWDOWN = ("0 < beta <= 1", "lC >= 0")

# S, from L, lC and beta.
ServiceTime = Callable[[Value, Value, Value], Value]


def service_time(L: Value, lC: Value, beta: Value) -> Value:
    """Equation (3)."""
    return L + (1 / beta - 1) * sympy.Max(L - lC, 0)


def is_when_the_work_is_done(formula: ServiceTime) -> sympy.Basic:
    work_done = sympy.Min(S, lC) + beta * sympy.Max(S - lC, 0)
    return sympy.Equivalent(sympy.Eq(L, work_done), sympy.Eq(S, formula(L, lC, beta)))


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
    statement=(
        "A job of size L, slowed to rate beta at age lC, has done all its work after the time "
        "S = L + (1/beta - 1)(L - lC)+."
    ),
    assumptions=["Work proceeds at rate 1 before age lC and at rate beta after it."],
    expected=Verdict.PROVED,
    formula=service_time,
    checks=[
        ForAll(is_when_the_work_is_done, given=["L >= 0", *ANY_SLOWDOWN]),
        Exact("24 lone jobs in the reference loop", matches_lone_jobs),
        Simulation(ATOMS_FCFS.name, ATOMS_FCFS.sample, matches_the_simulation),
    ],
    mutants=[Mutant("counts the slowed work twice", lambda L, lC, beta: L + sympy.Max(L - lC, 0) / beta)],
)

CLAIMS = (SERVICE_TIME,)
