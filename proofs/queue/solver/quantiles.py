"""The quantiles of the response time under MLPT.

Result. In a stable queue, `solve` gives the quantiles of the response time.

Source. This is a property of kvproof's own code.

Argument. A job's response time is the delay until its last slice starts, plus that slice. Given the level at
which the job ends, the two are independent, and the delay has a known Laplace transform (claim
queue.mlpt.delay-transform). The library multiplies it by the transform of the last slice, mixes over the
levels, and inverts the result numerically.

The machine does not check this argument. It compares the median and the quantiles 0.9 and 0.99 with a
simulation of one queue. Out to 0.999999, it compares quantiles with the exact ones of two queues that serve
in order of arrival: M/M/1, and one whose sizes mix two exponentials.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from kvproof.evidence.toolkit import Case, Claim, Mutant, Numeric, Origin, Prediction, Simulation, equal
from kvproof.model.policy import Mlpt, fcfs, mlpt
from kvproof.model.queue import Queue
from kvproof.proofs.queue.delay_transform import DELAY_TRANSFORM
from kvproof.proofs.queue.support.assumptions import STABLE
from kvproof.proofs.queue.support.workloads import SMOOTH
from kvproof.queue.construction import model
from kvproof.queue.formulas import solve
from kvproof.sim.queue.outcomes import Replications

SHARES = (0.5, 0.9, 0.99)
_OUT_TO_THE_TAIL = (0.5, 0.99, 0.999999)
_SCENARIO = replace(SMOOTH, name=f"the quantiles of {SMOOTH.name}", jobs=800_000, quantiles=SHARES)

Quantiles = Callable[[Queue, Mlpt, Sequence[float]], list[float]]


def solved_quantiles(queue: Queue, policy: Mlpt, shares: Sequence[float]) -> list[float]:
    """One for each share, or NaN where the solver finds none."""
    found = solve(queue, policy, quantiles=shares).quantiles
    return [math.nan if value is None else value for value in found.values()]


def matches_mm1(formula: Quantiles, effort: int) -> Iterator[Case]:
    """Almost no job reaches the threshold 60, so the response time is exponential with mean 5."""
    found = formula(model("exponential:1", load=0.8, gamma=0.3), mlpt(60, 2), _OUT_TO_THE_TAIL)
    for share, value in zip(_OUT_TO_THE_TAIL, found, strict=True):
        yield equal(f"the quantile {share}", value, -5 * math.log(1 - share))


def matches_two_exponentials(formula: Quantiles, effort: int) -> Iterator[Case]:
    """One job in 100 has mean 53, and the others mean 1.

    With rates u and v, the Pollaczek-Khinchine transform of the response time is a linear function over the
    quadratic s^2 + (u + v - lam) s + u v (1 - load). So P(T > t) mixes two exponentials, whose rates are the
    negated roots, and whose weights make the density at 0 that of a job which finds the server idle.
    """
    load = 0.7
    u = 1
    v = 1 / 53
    lam = load / (0.99 / u + 0.01 / v)
    middle = (u + v - lam) / 2
    fast = middle + math.sqrt(middle**2 - u * v * (1 - load))
    slow = u * v * (1 - load) / fast
    weight = (fast - (1 - load) * (0.99 * u + 0.01 * v)) / (fast - slow)
    found = formula(model("hyperexponential:1=0.99,53=0.01", load=load), fcfs(), _OUT_TO_THE_TAIL)
    for share, t in zip(_OUT_TO_THE_TAIL, found, strict=True):
        beyond = weight * math.exp(-slow * t) + (1 - weight) * math.exp(-fast * t)
        yield equal(f"the share beyond the quantile {share}, over 1 - {share}", beyond / (1 - share), 1.0)


def matches_the_simulation(formula: Quantiles, runs: Replications) -> Iterator[Prediction]:
    predicted = formula(SMOOTH.queue, SMOOTH.policy, SHARES)
    for share, value, observed in zip(SHARES, predicted, runs.quantiles.T, strict=True):
        yield Prediction(f"the quantile {share}", value, observed)


QUANTILES = Claim(
    id="queue.mlpt.quantiles",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement=(
        "`solve` gives the quantiles of the response time under MLPT. It inverts the Laplace transform of a "
        "job's delay and its last slice, mixed over the level at which the job ends. This is checked out to "
        "0.999999 without preemption, and to 0.99 with it."
    ),
    assumptions=[STABLE],
    uses=[DELAY_TRANSFORM.id],
    formula=solved_quantiles,
    checks=[
        Numeric("M/M/1, whose response time is exponential", matches_mm1, 1e-4),
        Numeric("sizes that mix two exponentials", matches_two_exponentials, 1e-4),
        Simulation(SMOOTH.name, _SCENARIO.sample, matches_the_simulation),
    ],
    mutants=[
        Mutant(
            "ignores resume costs",
            lambda queue, policy, shares: solved_quantiles(replace(queue, gamma=Fraction(0)), policy, shares),
        ),
        Mutant(
            "doubles every time",
            lambda queue, policy, shares: [2 * value for value in solved_quantiles(queue, policy, shares)],
        ),
    ],
)

CLAIMS = (QUANTILES,)
