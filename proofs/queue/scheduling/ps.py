"""The mean response time under processor sharing (PS).

Result. If all jobs share the server equally, a job of service time x has the mean response time

    T(x) = x / (1 - rho).

Source. A textbook result. This claim is that the library and the simulator follow it.

Symbols.
- lam: the rate of the Poisson arrivals at the one server.
- X: a job's service time, and x a value of it.
- rho = lam E[X], which is below 1.

Argument. A job gets the share 1 / (n + 1) of the server while n others are present. The number of others has
the same geometric distribution for every size distribution, with the mean rho / (1 - rho). The textbook proof
shows that each unit of a job's service therefore takes 1 / (1 - rho).

The machine does not check this argument. For discrete sizes, it compares the formula with a simulation of
each size, and with the library's exact mean.
"""

from fractions import Fraction

from kvproof.evidence.toolkit import Claim, Mutant, Origin
from kvproof.model.ranked import ps
from kvproof.proofs.queue.scheduling.support import (
    FREE_PREEMPTION,
    THREE_SIZES,
    Job,
    Jobs,
    checks_of,
)
from kvproof.proofs.queue.support.assumptions import STABLE


def response(jobs: Jobs, job: Job) -> Fraction:
    return job.size / (1 - jobs.load(lambda _: True))


def _sharing_with_one(jobs: Jobs, job: Job) -> Fraction:
    return job.size * (1 + jobs.load(lambda _: True))


PS = Claim(
    id="queue.scheduling.ps",
    origin=Origin.SELF_CHECK,
    source="the textbook formula for PS",
    statement=(
        "Under processor sharing, a job of service time x has the mean response time x / (1 - rho), where "
        "rho is the load."
    ),
    assumptions=[STABLE, FREE_PREEMPTION],
    formula=response,
    checks=checks_of(THREE_SIZES, ps()),
    mutants=[
        Mutant("lets a job share with one other at most", _sharing_with_one),
    ],
)

CLAIMS = (PS,)
