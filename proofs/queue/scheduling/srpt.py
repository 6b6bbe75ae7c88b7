"""The mean response time under shortest remaining processing time (SRPT).

Result. A job of service time x has the mean response time

    T(x) = lam E[min(X, x)^2] / (2 (1 - rho(x)) (1 - rho(x-))) + int_0^x dt / (1 - rho(t-)).

Source. A textbook result. This claim is that the library and the simulator follow it.

Symbols.
- lam: the rate of the Poisson arrivals at the one server.
- X: a job's service time, and x a value of it.
- rho(x) = lam E[X; X <= x], and rho(x-) = lam E[X; X < x]. They are equal if X has a density.

Argument. In the SOAP theorem, give a job its remaining time as its rank. An earlier job of size at most x is
served whole, and a larger one for its last x. While the job has t left, a later one goes first only if its
size is below t.

The machine does not check this argument. For discrete sizes, it compares the formula with a simulation of
each size, and with the library's exact mean.
"""

from fractions import Fraction
from functools import partial

from kvproof.evidence.toolkit import Claim, Mutant, Origin
from kvproof.model.ranked import srpt
from kvproof.proofs.queue.classical import SOAP
from kvproof.proofs.queue.scheduling.support import (
    EARLIEST_WINS,
    FREE_PREEMPTION,
    THREE_SIZES,
    Job,
    Jobs,
    checks_of,
)
from kvproof.proofs.queue.support.assumptions import STABLE


def _below(jobs: Jobs, rank: Fraction) -> Fraction:
    return jobs.load(lambda other: other.size < rank)


def wait(jobs: Jobs, job: Job, ignores_ties: bool = False) -> Fraction:
    up_to = jobs.load(lambda other: other.size <= job.size)
    below = up_to if ignores_ties else _below(jobs, job.size)
    return jobs.rate_of(lambda other: min(other.size, job.size) ** 2) / (2 * (1 - up_to) * (1 - below))


def response(jobs: Jobs, job: Job, ignores_ties: bool = False) -> Fraction:
    residence = jobs.integral(lambda left: 1 / (1 - _below(jobs, left)), Fraction(0), job.size)
    return wait(jobs, job, ignores_ties) + residence


def _never_interrupted(jobs: Jobs, job: Job) -> Fraction:
    return wait(jobs, job) + job.size


def _without_larger_jobs(jobs: Jobs, job: Job) -> Fraction:
    return response(Jobs(tuple(other for other in jobs.kinds if other.size <= job.size)), job)


SRPT = Claim(
    id="queue.scheduling.srpt",
    origin=Origin.SELF_CHECK,
    source="the textbook formula for SRPT",
    statement=(
        "Under SRPT, a job of service time x has the mean response time lam E[min(X, x)^2] / (2 (1 - rho(x)) "
        "(1 - rho(x-))) plus the integral of 1 / (1 - rho(t-)) over t from 0 to x. Here lam is the arrival "
        "rate, X is a job's service time, rho(x) = lam E[X; X <= x] and rho(x-) = lam E[X; X < x]."
    ),
    assumptions=[STABLE, FREE_PREEMPTION, EARLIEST_WINS],
    uses=[SOAP.id],
    formula=response,
    checks=checks_of(THREE_SIZES, srpt()),
    mutants=[
        Mutant("forgets the interruptions once a job has started", _never_interrupted),
        Mutant("puts rho(x) for rho(x-), as if sizes never tied", partial(response, ignores_ties=True)),
        Mutant("leaves out the larger jobs that are near their end", _without_larger_jobs),
    ],
)

CLAIMS = (SRPT,)
