"""The mean response time under preemptive shortest job first (PSJF), which ranks jobs by their whole size.

Result. A job of service time x has the mean response time

    T(x) = x / (1 - rho(x-)) + lam E[X^2; X <= x] / (2 (1 - rho(x)) (1 - rho(x-))).

Source. A textbook result. This claim is that the library and the simulator follow it.

Symbols.
- lam: the rate of the Poisson arrivals at the one server.
- X: a job's service time, and x a value of it.
- rho(x) = lam E[X; X <= x], and rho(x-) = lam E[X; X < x]. They are equal if X has a density.

Argument. In the SOAP theorem, give a job its size as its rank at every age. An earlier job of size at most x
is served whole, and a larger one not at all. A later job goes first, at any time, only if it is strictly
smaller.

The machine does not check this argument. For discrete sizes, it compares the formula with a simulation of
each size, and with the library's exact mean.
"""

from fractions import Fraction
from functools import partial

from kvproof.evidence.toolkit import Claim, Mutant, Origin
from kvproof.model.ranked import psjf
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


def response(jobs: Jobs, job: Job, ignores_ties: bool = False) -> Fraction:
    up_to = jobs.load(lambda other: other.size <= job.size)
    below = up_to if ignores_ties else jobs.load(lambda other: other.size < job.size)
    squares = jobs.rate_of(lambda other: other.size**2 if other.size <= job.size else 0)
    return job.size / (1 - below) + squares / (2 * (1 - up_to) * (1 - below))


PSJF = Claim(
    id="queue.scheduling.psjf",
    origin=Origin.SELF_CHECK,
    source="the textbook formula for PSJF",
    statement=(
        "Under preemptive shortest job first, a job of service time x has the mean response time x / (1 - "
        "rho(x-)) + lam E[X^2; X <= x] / (2 (1 - rho(x)) (1 - rho(x-))). Here lam is the arrival rate, X is "
        "a job's service time, rho(x) = lam E[X; X <= x] and rho(x-) = lam E[X; X < x]."
    ),
    assumptions=[STABLE, FREE_PREEMPTION, EARLIEST_WINS],
    uses=[SOAP.id],
    formula=response,
    checks=checks_of(THREE_SIZES, psjf()),
    mutants=[
        Mutant("puts rho(x) for rho(x-), as if sizes never tied", partial(response, ignores_ties=True)),
    ],
)

CLAIMS = (PSJF,)
