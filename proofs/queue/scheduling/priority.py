"""The mean response time under non-preemptive priority, with each class first come, first served.

Result. A job of service time x in class k has the mean response time

    T(x, k) = x + lam E[X^2] / (2 (1 - s_(k-1)) (1 - s_k)).

Source. A textbook result. This claim is that the library and the simulator follow it.

Symbols.
- lam: the rate of the Poisson arrivals at the one server.
- X, K: a job's service time and its class, and x, k values of them. Class 1 is the highest.
- s_k = lam E[X; K <= k], the load of the classes 1 to k, and s_0 = 0.

Argument. In the SOAP theorem, give a job its class as its rank at age 0, and minus infinity once it has
started. An earlier job of class k or higher is served whole in its first interval, and any other whole in its
second. A later job goes first only if its class is higher, and none interrupts.

The machine does not check this argument. For discrete sizes, it compares the formula with a simulation of
each class, and with the library's exact mean.
"""

from fractions import Fraction

from kvproof.evidence.toolkit import Claim, Mutant, Origin
from kvproof.model.ranked import priority
from kvproof.proofs.queue.classical import SOAP
from kvproof.proofs.queue.scheduling.support import (
    EARLIEST_WINS,
    THREE_CLASSES,
    Job,
    Jobs,
    checks_of,
)
from kvproof.proofs.queue.support.assumptions import STABLE


def response(jobs: Jobs, job: Job) -> Fraction:
    up_to = jobs.load(lambda other: other.job_class <= job.job_class)
    above = jobs.load(lambda other: other.job_class < job.job_class)
    return job.size + jobs.rate_of(lambda other: other.size**2) / (2 * (1 - above) * (1 - up_to))


def _without_lower_classes(jobs: Jobs, job: Job) -> Fraction:
    return response(Jobs(tuple(other for other in jobs.kinds if other.job_class <= job.job_class)), job)


PRIORITY = Claim(
    id="queue.scheduling.priority",
    origin=Origin.SELF_CHECK,
    source="the textbook formula for non-preemptive priority",
    statement=(
        "Under non-preemptive priority, a job of service time x in class k has the mean response time x + "
        "lam E[X^2] / (2 (1 - s_(k-1)) (1 - s_k)). Here lam is the arrival rate, X and K are a job's service "
        "time and class, and s_k is the load of the classes 1 to k."
    ),
    assumptions=[STABLE, EARLIEST_WINS],
    uses=[SOAP.id],
    formula=response,
    checks=checks_of(THREE_CLASSES, priority(), jobs=90_000),
    mutants=[
        Mutant("never waits for a running job of a lower class", _without_lower_classes),
    ],
)

CLAIMS = (PRIORITY,)
