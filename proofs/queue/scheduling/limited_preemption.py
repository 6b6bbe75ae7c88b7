"""The mean response time under SPRPT with limited preemption.

Result. Let a job of age a have the rank Y - a until the age C Y, and let it run to its end from then on. A
job of service time x and prediction y has the mean response time

    T(x, y) = lam (E[X^2; Y <= y] + E[((X - min(Y - y, C Y))+)^2; Y > y]) / (2 (1 - rho(y)) (1 - rho(y-)))
              + int_0^min(x, C y) da / (1 - rho((y - a)-)) + (x - C y)+.

Source. Derived here. The policy is that of Shahout and others, who use it to serve language models in their
system TRAIL. The formula is not theirs.

Symbols.
- lam: the rate of the Poisson arrivals at the one server.
- X, Y: a job's service time and its prediction, and x, y values of them. With Y = X, the policy is SRPT with
  limited preemption.
- C: a share from 0 to 1. At 0 the policy is SPJF, and at 1 it is SPRPT.
- rho(y) = lam E[X; Y <= y], and rho(y-) = lam E[X; Y < y]. They are equal if Y has a density.
- u+ = max(u, 0).

Argument. In the SOAP theorem, give a job the rank minus infinity from the age C Y. The rank only falls, so
the worst rank from an age on is the rank at that age. An earlier job with a prediction of at most y is served
whole. Any other first has a rank of at most y at the age min(Y - y, C Y), and is served from there to its
end. While the job has an age a below C y, a later one goes first only if its prediction is below y - a. After
that, none does.

The machine does not check this argument. For discrete sizes, it compares the formula with a simulation of
each size, and with the library's exact mean.
"""

from fractions import Fraction
from functools import partial

from kvproof.evidence.toolkit import Claim, Mutant, Origin
from kvproof.model.ranked import sprpt
from kvproof.proofs.queue.classical import SOAP
from kvproof.proofs.queue.scheduling.support import (
    EARLIEST_WINS,
    FREE_PREEMPTION,
    THREE_SIZES_WITH_NOISE,
    Job,
    Jobs,
    checks_of,
    with_exact_predictions,
)
from kvproof.proofs.queue.support.assumptions import STABLE

# The values of C at which the formula is checked. At the second, each of its minima goes both ways.
_SHARES = (Fraction(1, 4), Fraction(3, 4))


def response(
    jobs: Jobs, job: Job, C: Fraction, limits_others: bool = True, limits_own: bool = True
) -> Fraction:
    x = job.size
    y = job.prediction

    def below(rank: Fraction) -> Fraction:
        return jobs.load(lambda other: other.prediction < rank)

    def served_first(other: Job) -> Fraction:
        if other.prediction <= y:
            return other.size
        locked_from = C * other.prediction if limits_others else other.size
        return max(other.size - min(other.prediction - y, locked_from), Fraction(0))

    up_to = jobs.load(lambda other: other.prediction <= y)
    wait = jobs.rate_of(lambda other: served_first(other) ** 2) / (2 * (1 - up_to) * (1 - below(y)))
    exposed = min(x, C * y) if limits_own else x
    return wait + jobs.integral(lambda rank: 1 / (1 - below(rank)), y - exposed, y) + x - exposed


LIMITED_PREEMPTION = Claim(
    id="queue.scheduling.limited-preemption",
    origin=Origin.NEW,
    source="derived here, for the policy of Shahout and others",
    statement=(
        "Under SPRPT, let a job be preempted only until its age is C times its prediction, with 0 <= C <= 1. "
        "A job of service time x and prediction y then has the mean response time lam (E[X^2; Y <= y] + "
        "E[max(X - min(Y - y, C Y), 0)^2; Y > y]) / (2 (1 - rho(y)) (1 - rho(y-))) + max(x - C y, 0) plus "
        "the integral of 1 / (1 - rho(u-)) over u from y - min(x, C y) to y. Here lam is the arrival rate, X "
        "and Y are a job's service time and prediction, rho(y) = lam E[X; Y <= y] and rho(y-) = lam E[X; Y < "
        "y]."
    ),
    assumptions=[STABLE, FREE_PREEMPTION, EARLIEST_WINS],
    uses=[SOAP.id],
    formula=response,
    checks=[check for C in _SHARES for check in checks_of(THREE_SIZES_WITH_NOISE, sprpt(C), C=C)],
    mutants=[
        Mutant(
            "forgets that the other jobs cannot be preempted either",
            partial(response, limits_others=False),
        ),
        Mutant("lets the job itself be preempted to its end", partial(response, limits_own=False)),
        Mutant("takes the predictions as exact", with_exact_predictions(response)),
    ],
)

CLAIMS = (LIMITED_PREEMPTION,)
