"""A lower bound on the mean response time of every policy that is blind to sizes.

Result. No such policy has a mean response time below

    the integral over r > 0 of sum_i E[Y_i^2] / (2 (1 - lam E[Y_0]) r^2).

Source. Derived here from the optimality of the Gittins policy, which is quoted.

Symbols.
- lam: the rate of the Poisson arrivals.
- r: a rank. A job's Gittins rank is the reciprocal of the Gittins index at its age (claim
  queue.gittins.index).
- Y_0, Y_1, ...: the service that a job gets in successive intervals of age in which its rank is at most r.
  Y_0 starts from age 0.

Argument. With free preemption the Gittins policy is optimal, and resume costs cannot help a policy. The
integral is the mean response time of Gittins with free preemption.

The machine checks only the last sentence, and on two queues. Under a decreasing hazard rate Gittins serves
the youngest job, and the integral is compared with Schrage's formula for that policy. For four discrete sizes
it is compared with a simulation. The library evaluates the integral on a grid, so where FCFS is optimal its
value can lie slightly above the mean of FCFS.
"""

from collections.abc import Callable, Iterator

import mpmath as mp

from kvproof.evidence.toolkit import (
    Case,
    Claim,
    Mutant,
    Numeric,
    Origin,
    Prediction,
    Simulation,
    classical,
    equal,
)
from kvproof.model.policy import gittins
from kvproof.model.queue import Queue
from kvproof.proofs.queue.gittins.index import DECREASING_HAZARD, FOUR_SIZES, INDEX
from kvproof.proofs.queue.support.workloads import Scenario
from kvproof.queue.formulas import solve
from kvproof.sim.queue.outcomes import Replications
from kvproof.theory.queue.gittins import gittins_bound

OPTIMAL = classical(
    "queue.classical.gittins",
    "the optimality of the Gittins policy",
    "With free preemption, no policy that is blind to sizes has a lower mean response time in an M/G/1 "
    "queue than the Gittins policy.",
)


def lower_bound(queue: Queue) -> float:
    return gittins_bound(queue)[0]


def _schrage_integrand(x: mp.mpf) -> mp.mpf:
    """The mean response time at the size x under youngest first, times the density at x."""
    lam = 0.3
    # The first two moments of min(S, x), and the density of S at x.
    capped_mean = mp.mpf(0)
    capped_square = mp.mpf(0)
    density = mp.mpf(0)
    for share, mean in ((0.9, 1), (0.1, 6)):
        survival = mp.exp(-x / mean)
        capped_mean += share * mean * (1 - survival)
        capped_square += 2 * share * mean * (mean - (mean + x) * survival)
        density += share * survival / mean
    idle = 1 - lam * capped_mean
    return (lam * capped_square / (2 * idle**2) + x / idle) * density


def matches_schrages_formula(formula: Callable[[Queue], float], effort: int) -> Iterator[Case]:
    yield equal(
        "hyperexponential sizes", formula(DECREASING_HAZARD), mp.quad(_schrage_integrand, [0, 5, 30, mp.inf])
    )


_SCENARIO = Scenario(
    "four slowed sizes under Gittins with free preemption", FOUR_SIZES, gittins(grid=40), 150_000
)


def matches_the_simulation(formula: Callable[[Queue], float], runs: Replications) -> Iterator[Prediction]:
    yield Prediction("E[T]", formula(FOUR_SIZES), runs.mean_response)


BOUND = Claim(
    id="queue.gittins.bound",
    origin=Origin.NEW,
    source="kvproof",
    statement=(
        "No size-blind policy has a mean response time below the integral over r of sum_i E[Y_i^2] / (2 "
        "(1 - lam E[Y_0]) r^2). Here lam is the arrival rate, and the Y_i are a job's spells of service at "
        "Gittins rank r or less, with Y_0 from age 0."
    ),
    uses=[OPTIMAL.id, INDEX.id],
    formula=lower_bound,
    checks=[
        Numeric("Schrage's formula for a decreasing hazard", matches_schrages_formula, 1e-5, digits=15),
        Simulation(_SCENARIO.name, _SCENARIO.sample, matches_the_simulation),
    ],
    mutants=[Mutant("takes the mean under FCFS as the bound", lambda queue: solve(queue).mean_response)],
)

CLAIMS = (OPTIMAL, BOUND)
