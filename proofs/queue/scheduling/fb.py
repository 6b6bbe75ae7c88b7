"""The mean response time under foreground-background (FB), which serves the jobs of least age.

Result. A job of service time x has the mean response time

    T(x) = x / (1 - r) + lam E[min(X, x)^2] / (2 (1 - r)^2),  where r = lam E[min(X, x)].

Source. A textbook result. This claim is that the library and the simulator follow it.

Symbols.
- lam: the rate of the Poisson arrivals at the one server.
- X: a job's service time, and x a value of it.

Argument. The job leaves when every job present has reached the age x or has left. Service past that age never
delays it, so cut every size down to x. The job then finds the mean work of that smaller queue, and leaves at
the end of the busy period that this work and its own open. Jobs of one size leave together, so the formula
needs no density.

The machine does not check this argument. For discrete sizes, it compares the formula with a simulation of
each size, and with the library's exact mean.
"""

from fractions import Fraction

from kvproof.evidence.toolkit import Claim, Mutant, Origin
from kvproof.model.ranked import fb
from kvproof.proofs.queue.classical import BUSY_PERIOD, PASTA
from kvproof.proofs.queue.scheduling.support import (
    FREE_PREEMPTION,
    THREE_SIZES,
    Job,
    Jobs,
    checks_of,
)
from kvproof.proofs.queue.support.assumptions import STABLE


def response(jobs: Jobs, job: Job) -> Fraction:
    r = jobs.rate_of(lambda other: min(other.size, job.size))
    squares = jobs.rate_of(lambda other: min(other.size, job.size) ** 2)
    return job.size / (1 - r) + squares / (2 * (1 - r) ** 2)


def _without_larger_jobs(jobs: Jobs, job: Job) -> Fraction:
    return response(Jobs(tuple(other for other in jobs.kinds if other.size <= job.size)), job)


FB = Claim(
    id="queue.scheduling.fb",
    origin=Origin.SELF_CHECK,
    source="the textbook formula for FB",
    statement=(
        "Under foreground-background, a job of service time x has the mean response time x / (1 - r) + lam "
        "E[min(X, x)^2] / (2 (1 - r)^2). Here lam is the arrival rate, X is a job's service time and r = lam "
        "E[min(X, x)]."
    ),
    assumptions=[STABLE, FREE_PREEMPTION],
    uses=[PASTA.id, BUSY_PERIOD.id],
    formula=response,
    checks=checks_of(THREE_SIZES, fb(), jobs=50_000),
    mutants=[
        Mutant("leaves out the larger jobs, though they share the server up to age x", _without_larger_jobs),
    ],
)

CLAIMS = (FB,)
