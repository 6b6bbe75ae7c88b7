"""The mean response time under preemptive shortest predicted job first (PSPJF).

Result. A job of service time x and prediction y has the mean response time

    T(x, y) = x / (1 - rho(y-)) + lam E[X^2; Y <= y] / (2 (1 - rho(y)) (1 - rho(y-))).

Source. M. Mitzenmacher, "Scheduling with Predictions and the Price of Misprediction", ITCS 2020, analyses
this policy. The formula here is taken from the SOAP theorem, which also covers predictions that tie.

Symbols.
- lam: the rate of the Poisson arrivals at the one server.
- X, Y: a job's service time and its prediction, and x, y values of them.
- rho(y) = lam E[X; Y <= y], and rho(y-) = lam E[X; Y < y]. They are equal if Y has a density.

Argument. In the SOAP theorem, give a job its prediction as its rank at every age. An earlier job with a
prediction of at most y is served whole, and any other not at all. A later job goes first, at any time, only
if its prediction is below y.

The machine does not check this argument. For discrete sizes, it compares the formula with a simulation of
each size, and with the library's exact mean.
"""

from fractions import Fraction
from functools import partial

from kvproof.evidence.toolkit import Claim, Mutant, Origin
from kvproof.model.ranked import pspjf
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


def response(jobs: Jobs, job: Job, ignores_ties: bool = False) -> Fraction:
    up_to = jobs.load(lambda other: other.prediction <= job.prediction)
    below = up_to if ignores_ties else jobs.load(lambda other: other.prediction < job.prediction)
    squares = jobs.rate_of(lambda other: other.size**2 if other.prediction <= job.prediction else 0)
    return job.size / (1 - below) + squares / (2 * (1 - up_to) * (1 - below))


PSPJF = Claim(
    id="queue.scheduling.pspjf",
    origin=Origin.SELF_CHECK,
    source="the known formula for PSPJF",
    statement=(
        "Under preemptive shortest predicted job first, a job of service time x and prediction y has the "
        "mean response time x / (1 - rho(y-)) + lam E[X^2; Y <= y] / (2 (1 - rho(y)) (1 - rho(y-))). Here "
        "lam is the arrival rate, X and Y are a job's service time and prediction, rho(y) = lam E[X; Y <= y] "
        "and rho(y-) = lam E[X; Y < y]."
    ),
    assumptions=[STABLE, FREE_PREEMPTION, EARLIEST_WINS],
    uses=[SOAP.id],
    formula=response,
    checks=checks_of(THREE_SIZES_WITH_NOISE, pspjf()),
    mutants=[
        Mutant("puts rho(y) for rho(y-), as if predictions never tied", partial(response, ignores_ties=True)),
        Mutant("takes the predictions as exact", with_exact_predictions(response)),
    ],
)

CLAIMS = (PSPJF,)
