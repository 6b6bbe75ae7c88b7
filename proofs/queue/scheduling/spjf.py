"""The mean response time under shortest predicted job first (SPJF), which never preempts.

Result. A job of service time x and prediction y has the mean response time

    T(x, y) = x + lam E[X^2] / (2 (1 - rho(y)) (1 - rho(y-))).

Source. M. Mitzenmacher, "Scheduling with Predictions and the Price of Misprediction", ITCS 2020, analyses
this policy. The formula here is taken from the SOAP theorem, which also covers predictions that tie.

Symbols.
- lam: the rate of the Poisson arrivals at the one server.
- X, Y: a job's service time and its prediction, and x, y values of them.
- rho(y) = lam E[X; Y <= y], and rho(y-) = lam E[X; Y < y]. They are equal if Y has a density.

Argument. In the SOAP theorem, give a job its prediction as its rank at age 0, and minus infinity once it has
started. An earlier job with a prediction of at most y is served whole in its first interval, and any other
whole in its second. A later job goes first only if its prediction is below y, and none interrupts.

The machine does not check this argument. For discrete sizes, it compares the formula with a simulation of
each size, and with the library's exact mean.
"""

from fractions import Fraction
from functools import partial

from kvproof.evidence.toolkit import Claim, Mutant, Origin
from kvproof.model.ranked import spjf
from kvproof.proofs.queue.classical import SOAP
from kvproof.proofs.queue.scheduling.support import (
    EARLIEST_WINS,
    THREE_SIZES_WITH_NOISE,
    Job,
    Jobs,
    checks_of,
    with_exact_predictions,
)
from kvproof.proofs.queue.support.assumptions import STABLE


def response(jobs: Jobs, job: Job, ignores_ties: bool = False) -> Fraction:
    up_to = jobs.load(lambda other: other.prediction <= job.prediction)
    below = up_to if ignores_ties else jobs.load(lambda other: other.prediction < job.prediction)
    return job.size + jobs.rate_of(lambda other: other.size**2) / (2 * (1 - up_to) * (1 - below))


def _as_if_preemptive(jobs: Jobs, job: Job) -> Fraction:
    return response(Jobs(tuple(other for other in jobs.kinds if other.prediction <= job.prediction)), job)


SPJF = Claim(
    id="queue.scheduling.spjf",
    origin=Origin.SELF_CHECK,
    source="the known formula for SPJF",
    statement=(
        "Under shortest predicted job first, a job of service time x and prediction y has the mean response "
        "time x + lam E[X^2] / (2 (1 - rho(y)) (1 - rho(y-))). Here lam is the arrival rate, X and Y are a "
        "job's service time and prediction, rho(y) = lam E[X; Y <= y] and rho(y-) = lam E[X; Y < y]."
    ),
    assumptions=[STABLE, EARLIEST_WINS],
    uses=[SOAP.id],
    formula=response,
    checks=checks_of(THREE_SIZES_WITH_NOISE, spjf()),
    mutants=[
        Mutant("puts rho(y) for rho(y-), as if predictions never tied", partial(response, ignores_ties=True)),
        Mutant("takes the predictions as exact", with_exact_predictions(response)),
        Mutant("never waits for a running job with a larger prediction", _as_if_preemptive),
    ],
)

CLAIMS = (SPJF,)
