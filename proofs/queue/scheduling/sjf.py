"""The mean response time under shortest job first (SJF), which never preempts.

Result. A job of service time x has the mean response time

    T(x) = x + lam E[X^2] / (2 (1 - rho(x)) (1 - rho(x-))).

Source. A textbook result. This claim is that the library and the simulator follow it.

Symbols.
- lam: the rate of the Poisson arrivals at the one server.
- X: a job's service time, and x a value of it.
- rho(x) = lam E[X; X <= x], and rho(x-) = lam E[X; X < x]. They are equal if X has a density.

Argument. In the SOAP theorem, give a job its size as its rank at age 0, and minus infinity once it has
started. An earlier job of size at most x is served whole in its first interval, and a larger one whole in its
second. A later job goes first only if it is strictly smaller, and none interrupts.

The machine does not check this argument. For discrete sizes, it compares the formula with a simulation of
each size, and with the library's exact mean.
"""

from fractions import Fraction
from functools import partial

from kvproof.evidence.toolkit import Claim, Mutant, Origin
from kvproof.model.ranked import sjf
from kvproof.proofs.queue.classical import SOAP
from kvproof.proofs.queue.scheduling.support import (
    EARLIEST_WINS,
    THREE_SIZES,
    Job,
    Jobs,
    checks_of,
)
from kvproof.proofs.queue.support.assumptions import STABLE


def response(jobs: Jobs, job: Job, ignores_ties: bool = False) -> Fraction:
    up_to = jobs.load(lambda other: other.size <= job.size)
    below = up_to if ignores_ties else jobs.load(lambda other: other.size < job.size)
    return job.size + jobs.rate_of(lambda other: other.size**2) / (2 * (1 - up_to) * (1 - below))


SJF = Claim(
    id="queue.scheduling.sjf",
    origin=Origin.SELF_CHECK,
    source="the textbook formula for SJF",
    statement=(
        "Under shortest job first, a job of service time x has the mean response time x + lam E[X^2] / (2 (1 "
        "- rho(x)) (1 - rho(x-))). Here lam is the arrival rate, X is a job's service time, rho(x) = lam "
        "E[X; X <= x] and rho(x-) = lam E[X; X < x]."
    ),
    assumptions=[STABLE, EARLIEST_WINS],
    uses=[SOAP.id],
    formula=response,
    checks=checks_of(THREE_SIZES, sjf()),
    mutants=[
        Mutant("puts rho(x) for rho(x-), as if sizes never tied", partial(response, ignores_ties=True)),
    ],
)

CLAIMS = (SJF,)
