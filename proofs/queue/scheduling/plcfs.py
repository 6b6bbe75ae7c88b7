"""The mean response time under preemptive last come, first served (PLCFS).

Result. If the latest arrival always runs, a job of service time x has the mean response time

    T(x) = x / (1 - rho).

Source. A textbook result. This claim is that the library and the simulator follow it.

Symbols.
- lam: the rate of the Poisson arrivals at the one server.
- X: a job's service time, and x a value of it.
- rho = lam E[X], which is below 1.

Argument. A job starts at once, and leaves when it and every later arrival are done. Its response time is
therefore a busy period that opens with the work x.

The machine does not check this argument. For discrete sizes, it compares the formula with a simulation of
each size, and with the library's exact mean.
"""

from fractions import Fraction

from kvproof.evidence.toolkit import Claim, Mutant, Origin
from kvproof.model.ranked import plcfs
from kvproof.proofs.queue.classical import BUSY_PERIOD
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


def _one_generation(jobs: Jobs, job: Job) -> Fraction:
    return job.size * (1 + jobs.load(lambda _: True))


PLCFS = Claim(
    id="queue.scheduling.plcfs",
    origin=Origin.SELF_CHECK,
    source="the textbook formula for PLCFS",
    statement=(
        "Under preemptive last come, first served, a job of service time x has the mean response time x / (1 "
        "- rho), where rho is the load."
    ),
    assumptions=[STABLE, FREE_PREEMPTION],
    uses=[BUSY_PERIOD.id],
    formula=response,
    checks=checks_of(THREE_SIZES, plcfs(), jobs=50_000),
    mutants=[
        Mutant("forgets that the jobs that interrupt are interrupted too", _one_generation),
    ],
)

CLAIMS = (PLCFS,)
