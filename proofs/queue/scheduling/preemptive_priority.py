"""The mean response time under preemptive priority, with each class first come, first served.

Result. A job of service time x in class k has the mean response time

    T(x, k) = x / (1 - s_(k-1)) + lam E[X^2; K <= k] / (2 (1 - s_(k-1)) (1 - s_k)).

Source. A textbook result. This claim is that the library and the simulator follow it.

Symbols.
- lam: the rate of the Poisson arrivals at the one server.
- X, K: a job's service time and its class, and x, k values of them. Class 1 is the highest.
- s_k = lam E[X; K <= k], the load of the classes 1 to k, and s_0 = 0.

Argument. In the SOAP theorem, give a job its class as its rank at every age. An earlier job of class k or
higher is served whole, and any other not at all. A later job goes first, at any time, only if its class is
higher.

The machine does not check this argument. For discrete sizes, it compares the formula with a simulation of
each class, and with the library's exact mean.
"""

from fractions import Fraction
from functools import partial

from kvproof.evidence.toolkit import Claim, Mutant, Origin
from kvproof.model.ranked import priority
from kvproof.proofs.queue.classical import SOAP
from kvproof.proofs.queue.scheduling.support import (
    EARLIEST_WINS,
    FREE_PREEMPTION,
    THREE_CLASSES,
    Job,
    Jobs,
    checks_of,
)
from kvproof.proofs.queue.support.assumptions import STABLE


def response(jobs: Jobs, job: Job, is_interrupted: bool = True) -> Fraction:
    up_to = jobs.load(lambda other: other.job_class <= job.job_class)
    above = jobs.load(lambda other: other.job_class < job.job_class)
    squares = jobs.rate_of(lambda other: other.size**2 if other.job_class <= job.job_class else 0)
    residence = job.size / (1 - above) if is_interrupted else job.size
    return residence + squares / (2 * (1 - above) * (1 - up_to))


PREEMPTIVE_PRIORITY = Claim(
    id="queue.scheduling.preemptive-priority",
    origin=Origin.SELF_CHECK,
    source="the textbook formula for preemptive priority",
    statement=(
        "Under preemptive priority, a job of service time x in class k has the mean response time x / (1 - "
        "s_(k-1)) + lam E[X^2; K <= k] / (2 (1 - s_(k-1)) (1 - s_k)). Here lam is the arrival rate, X and K "
        "are a job's service time and class, and s_k is the load of the classes 1 to k."
    ),
    assumptions=[STABLE, FREE_PREEMPTION, EARLIEST_WINS],
    uses=[SOAP.id],
    formula=response,
    checks=checks_of(THREE_CLASSES, priority(preemptive=True), jobs=90_000),
    mutants=[
        Mutant("forgets the interruptions once a job has started", partial(response, is_interrupted=False)),
    ],
)

CLAIMS = (PREEMPTIVE_PRIORITY,)
