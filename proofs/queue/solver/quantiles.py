"""The quantiles of the response time under MLPT.

Result. In a stable queue, a job that ends at level j starts its last slice after a time whose Laplace
transform at s is V_j~(e) exp(-e a_(j-1)), where

    e = s + lam (1 - X_(j-1)~(e)),
    V_j~(e) = ((1 - rho) e + lam sum_(r>j) P(S > t_(r-1)) (1 - x_r~(e))) / (e - lam (1 - X_j~(e))).

Multiplying by the transform of the last slice, mixing over j and inverting gives the quantiles.

Source. Derived here, by the argument of Lemma 4.4 in J. Ni and V. Tripathi, "Queuing for Inference: Dynamic
Memory Footprints and Costly Preemption", arXiv:2610.33923v1.

Symbols.
- lam: the rate of the Poisson arrivals.
- S: a job's service time, which includes its slowdown but no resume cost.
- t_r, c_r: the r-th threshold, in service time, and the cost of resuming a job that was stopped there. By
  convention t_0 = c_0 = 0. The paper has t_r = r theta, for one quantum theta.
- rho: the load, with the resume costs.
- Z~: the Laplace transform of a time Z.
- x_r: the time for which a job that reaches level r holds the server there.
- X_j: the time for which a job holds the server in levels 1 to j.
- a_j = t_j + sum_(r<j) c_r: the value of X_j for a job that passes level j.
- V_j: the wait for a first slice if levels 1 to j are merged into one.

Argument. Without later arrivals, the last slice would start after V_j + a_(j-1). Each later arrival goes
first for its own X_(j-1). So the delay is a busy period that opens with that much work, which replaces s by
e.

The machine checks neither the argument nor the transform itself. It compares three quantiles from `solve`
with those of M/M/1, and with a simulation.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

from kvproof.evidence.toolkit import Case, Claim, Mutant, Numeric, Origin, Prediction, Simulation, equal
from kvproof.model.policy import Mlpt, mlpt
from kvproof.model.queue import Queue
from kvproof.proofs.queue.level_wait import LEVEL_WAIT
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
    origin=Origin.NEW,
    source="kvproof",
    statement=(
        "A job that ends at level j starts its last slice after a time whose Laplace transform at s is "
        "V_j~(e) exp(-e a_(j-1)), where e = s + lam (1 - X_(j-1)~(e)). Inverting the mixture over j gives "
        "the quantiles of the response time. Here ~ marks a transform, lam is the arrival rate, and V_j is "
        "the wait with the first j levels merged. X_(j-1) is the time for which a job holds the server "
        "before level j, and a_(j-1) is that time for a job that reaches level j."
    ),
    assumptions=["The queue is stable."],
    uses=[LEVEL_WAIT.id],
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
