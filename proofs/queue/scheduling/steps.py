"""The mean response time under a rank that is a step function of age.

Result. A job of service time x has the mean response time

    T(x) = lam sum_i E[Old_i(R(0))^2] / (2 (1 - lam E[Old_0(R(0))]) (1 - lam E[New(R(0))]))
           + int_0^x da / (1 - lam E[New(R(a))]).

Source. The SOAP theorem of Scully, Harchol-Balter and Scheller-Wolf (2018). This claim is that the library
and the simulator follow it.

Symbols.
- lam: the rate of the Poisson arrivals at the one server.
- R(a): the job's worst rank over the ages from a up to x, without x. A step's rank holds from its first age.
  A job of size 0 has the rank of age 0.
- New(R): the service that a later arrival gets before its rank first reaches R or more.
- Old_i(R): the service that an earlier arrival gets in the i-th interval of ages with rank at most R. The
  interval i = 0 starts at age 0, and may be empty.

Argument. This is the theorem itself. The job waits for the work that outranks its worst rank, and at each age
a it is then overtaken by the later arrivals that stay below R(a).

The machine does not check this argument. For discrete sizes, it compares the formula with a simulation of
each size, and with the library's exact mean.
"""

from fractions import Fraction
from functools import partial
from itertools import groupby, takewhile

from kvproof.evidence.toolkit import Claim, Mutant, Origin
from kvproof.model.policy import steps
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

# The ranks at which the formula is checked. Two of the ages are sizes of jobs, and two of the ranks tie.
AGES = (0, 1, 2, 3)
RANKS = (2, 1, 3, 2)
_STEPS = range(len(RANKS))


def _slice(job: Job, step: int) -> Fraction:
    """The service that a job gets in one step."""
    end = min(job.size, Fraction(AGES[step + 1])) if step + 1 < len(AGES) else job.size
    return max(end - AGES[step], Fraction(0))


def response(jobs: Jobs, job: Job, joins_steps: bool = True, looks_ahead: bool = True) -> Fraction:
    def service(other: Job, interval: list[int]) -> Fraction:
        return sum((_slice(other, step) for step in interval), Fraction(0))

    def load(interval: list[int]) -> Fraction:
        return jobs.rate_of(lambda other: service(other, interval))

    def square(interval: list[int]) -> Fraction:
        return jobs.rate_of(lambda other: service(other, interval) ** 2)

    def new(rank: int) -> list[int]:
        return list(takewhile(lambda step: RANKS[step] < rank, _STEPS))

    own = [RANKS[step] for step in _STEPS if step == 0 or AGES[step] < job.size]
    worst = max(own)
    old = [list(run) for is_old, run in groupby(_STEPS, lambda step: RANKS[step] <= worst) if is_old]
    squared = old if joins_steps else [[step] for interval in old for step in interval]
    # A job's worst rank is at least that of age 0, so the first interval starts there.
    time = sum(map(square, squared)) / (2 * (1 - load(old[0])) * (1 - load(new(worst))))
    for step, rank in enumerate(own):
        time += _slice(job, step) / (1 - load(new(max(own[step:]) if looks_ahead else rank)))
    return time


STEPS = Claim(
    id="queue.scheduling.steps",
    origin=Origin.SELF_CHECK,
    source="the SOAP formula, for step ranks",
    statement=(
        "Let the job of least rank run, where the rank is a step function of age. A job then has the mean "
        "response time that the SOAP theorem gives, even if a step begins at an age that is the size of some "
        "jobs."
    ),
    assumptions=[STABLE, FREE_PREEMPTION, EARLIEST_WINS],
    uses=[SOAP.id],
    formula=response,
    checks=checks_of(THREE_SIZES, steps(AGES[1:], RANKS)),
    mutants=[
        Mutant("squares each step's service, not each interval's", partial(response, joins_steps=False)),
        Mutant("takes a job's present rank for its worst rank to come", partial(response, looks_ahead=False)),
    ],
)

CLAIMS = (STEPS,)
