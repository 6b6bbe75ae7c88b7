"""The quantiles of the response time under MLPT.

Result. In a stable queue, `solve` gives the quantiles of the response time.

Source. This is a property of kvproof's own code.

Argument. A job's response time is the delay until its last slice starts, plus that slice. Given the level at
which the job ends, the two are independent, and the delay has a known Laplace transform (claim
queue.mlpt.delay-transform). The library multiplies it by the transform of the last slice, mixes over the
levels, and inverts the result numerically.

The machine does not check this argument. It compares the median and the quantiles 0.9 and 0.99 with those of
M/M/1, and with a simulation of one queue. It checks nothing further out in the tail.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

from kvproof.evidence.toolkit import Case, Claim, Mutant, Numeric, Origin, Prediction, Simulation, equal
from kvproof.model.policy import Mlpt, mlpt
from kvproof.model.queue import Queue
from kvproof.proofs.queue.delay_transform import DELAY_TRANSFORM
from kvproof.proofs.queue.support.assumptions import STABLE
from kvproof.proofs.queue.support.workloads import SMOOTH
from kvproof.queue.construction import model
from kvproof.queue.formulas import solve
from kvproof.sim.queue.outcomes import Replications

SHARES = (0.5, 0.9, 0.99)
_SCENARIO = replace(SMOOTH, name=f"the quantiles of {SMOOTH.name}", jobs=800_000, quantiles=SHARES)

Quantiles = Callable[[Queue, Mlpt], list[float]]


def solved_quantiles(queue: Queue, policy: Mlpt) -> list[float]:
    """One for each of SHARES, or NaN where the solver finds none."""
    found = solve(queue, policy, quantiles=SHARES).quantiles
    return [math.nan if value is None else value for value in found.values()]


def matches_mm1(formula: Quantiles, effort: int) -> Iterator[Case]:
    """Almost no job reaches the threshold 60, so the response time is exponential with mean 5."""
    found = formula(model("exponential:1", load=0.8, gamma=0.3), mlpt(60, 2))
    for share, value in zip(SHARES, found, strict=True):
        yield equal(f"the quantile {share}", value, -5 * math.log(1 - share))


def matches_the_simulation(formula: Quantiles, runs: Replications) -> Iterator[Prediction]:
    predicted = formula(SMOOTH.queue, SMOOTH.policy)
    for share, value, observed in zip(SHARES, predicted, runs.quantiles.T, strict=True):
        yield Prediction(f"the quantile {share}", value, observed)


QUANTILES = Claim(
    id="queue.mlpt.quantiles",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement=(
        "`solve` gives the median and the quantiles 0.9 and 0.99 of the response time under MLPT. It inverts "
        "the Laplace transform of a job's delay and its last slice, mixed over the level at which the job "
        "ends."
    ),
    assumptions=[STABLE],
    uses=[DELAY_TRANSFORM.id],
    formula=solved_quantiles,
    checks=[
        Numeric("M/M/1, whose response time is exponential", matches_mm1, 1e-4),
        Simulation(SMOOTH.name, _SCENARIO.sample, matches_the_simulation),
    ],
    mutants=[
        Mutant(
            "ignores resume costs",
            lambda queue, policy: solved_quantiles(replace(queue, gamma=Fraction(0)), policy),
        ),
        Mutant(
            "doubles every time",
            lambda queue, policy: [2 * value for value in solved_quantiles(queue, policy)],
        ),
    ],
)

CLAIMS = (QUANTILES,)
