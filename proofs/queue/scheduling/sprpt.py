"""The mean response time under shortest predicted remaining processing time (SPRPT).

Result. A job of service time x and prediction y has the mean response time

    T(x, y) = lam (E[X^2; Y <= y] + E[((X - Y + y)+)^2; Y > y]) / (2 (1 - rho(y)) (1 - rho(y-)))
              + int_0^x da / (1 - rho((y - a)-)).

Source. M. Mitzenmacher, "Scheduling with Predictions and the Price of Misprediction", ITCS 2020, analyses
this policy. The formula here is taken from the SOAP theorem, which also covers predictions that tie.

Symbols.
- lam: the rate of the Poisson arrivals at the one server.
- X, Y: a job's service time and its prediction, and x, y values of them.
- rho(y) = lam E[X; Y <= y], and rho(y-) = lam E[X; Y < y]. They are equal if Y has a density. Below 0 both
  are 0.
- u+ = max(u, 0).

Argument. In the SOAP theorem, give a job of age a the rank Y - a, which falls below 0 if the job outlasts its
prediction. An earlier job with a prediction of at most y is served whole. Any other reaches the rank y at the
age Y - y, and is served from there to its end. While the job has the age a, a later one goes first only if
its prediction is below y - a.

The machine does not check this argument. For discrete sizes, it compares the formula with a simulation of
each size, and with the library's exact mean.
"""

from fractions import Fraction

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


def response(jobs: Jobs, job: Job) -> Fraction:
    x = job.size
    y = job.prediction

    def below(rank: Fraction) -> Fraction:
        return jobs.load(lambda other: other.prediction < rank)

    def served_first(other: Job) -> Fraction:
        return other.size if other.prediction <= y else max(other.size - other.prediction + y, Fraction(0))

    up_to = jobs.load(lambda other: other.prediction <= y)
    wait = jobs.rate_of(lambda other: served_first(other) ** 2) / (2 * (1 - up_to) * (1 - below(y)))
    return wait + jobs.integral(lambda rank: 1 / (1 - below(rank)), y - x, y)


SPRPT = Claim(
    id="queue.scheduling.sprpt",
    origin=Origin.SELF_CHECK,
    source="the known formula for SPRPT",
    statement=(
        "Under SPRPT, a job of service time x and prediction y has the mean response time lam (E[X^2; Y <= "
        "y] + E[max(X - Y + y, 0)^2; Y > y]) / (2 (1 - rho(y)) (1 - rho(y-))) plus the integral of 1 / (1 - "
        "rho(u-)) over u from y - x to y. Here lam is the arrival rate, X and Y are a job's service time and "
        "prediction, rho(y) = lam E[X; Y <= y] and rho(y-) = lam E[X; Y < y]."
    ),
    assumptions=[STABLE, FREE_PREEMPTION, EARLIEST_WINS],
    uses=[SOAP.id],
    formula=response,
    checks=checks_of(THREE_SIZES_WITH_NOISE, sprpt()),
    mutants=[
        Mutant("takes the predictions as exact", with_exact_predictions(response)),
    ],
)

CLAIMS = (SPRPT,)
