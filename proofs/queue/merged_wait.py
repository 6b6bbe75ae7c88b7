"""Lemma 4.3: the mean wait when the first j levels of MLPT are merged into one.

Result. In a stable queue with k and E[S^2] finite, the mean wait in the merged level is

    d_J = (lam E[S_eff^2] / 2 - O_J) / (1 - lam b_J), where                                   (15)
    O_J = lam F(j) (t_j + sum_(r<j) c_r) v_(j+1)
          + lam sum_(j<r<k) F(r) (t_r - t_(r-1) + c_(r-1)) v_(r+1)                            (16)
    b_J = E[min(S, t_j)] + sum_(r<j) c_r F(r)                                                 (17)
    v_i = E[S - t_(i-1) + sum_(i-1<=r<k) c_r 1{S > t_r} | S > t_(i-1)]                        (18)

For j = k, O_J = 0 and b_J = E[S_eff].

Source. Lemma 4.3 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1.

Model. One server runs MLPT, a policy with k levels. Each job enters level 1. The server takes the first job
of the lowest-numbered level that has one, and gives it one uninterrupted slice. At level r the slice is the
resume cost c_(r-1), and then service until the job ends or has had t_r in all. A job that has not ended joins
the back of level r + 1. Level k runs each job to its end. In the merged level J, a job's first j slices run
back to back.

Symbols.
- lam: the rate of the Poisson arrivals.
- S: a job's service time, which includes its slowdown but no resume cost.
- t_r, c_r: the r-th threshold, in service time, and the cost of resuming a job that was stopped there. By
  convention t_0 = c_0 = 0. The paper has t_r = r theta, for one quantum theta.
- F(r) = P(S > t_r): the share of jobs that pass threshold r.
- S_eff = S + sum_(r<k) c_r 1{S > t_r}: the time for which a job holds the server.
- b_J: the mean time for which a job holds the server in the merged level.
- v_i: the mean time for which a job that reaches level i has yet to hold the server.
- O_J: the mean time that the job in service needs after its current slice. An arrival does not wait for it.

Argument.
1. An arrival sees the time-average state (PASTA), in which lam d_J jobs wait in the merged level (Little's
   law). Each of them takes b_J on average.
2. The job in service has lam E[S_eff^2] / 2 left on average, of which the arrival does not wait for O_J.
3. So d_J = lam d_J b_J + lam E[S_eff^2] / 2 - O_J, which is equation (22). Equation (15) solves it.

The machine proves, for every k and level, that equation (15) solves equation (22). Steps 1 and 2 are
probabilistic, and are checked only by simulating the merged system.
"""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from kvproof.evidence.toolkit import (
    Case,
    Claim,
    Mutant,
    Origin,
    Prediction,
    Sample,
    Simulation,
    Symbolic,
    equal,
)
from kvproof.model.policy import Mlpt, mlpt
from kvproof.proofs.queue.classical import LITTLE, PASTA
from kvproof.proofs.queue.mean_effective_service import mean_S_eff
from kvproof.proofs.queue.square_effective_service import SQUARE_EFFECTIVE_SERVICE, square_S_eff
from kvproof.proofs.queue.stability.under_mlpt import MLPT_STABILITY
from kvproof.proofs.queue.support.assumptions import FINITE_LEVELS, FINITE_SQUARE, STABLE
from kvproof.proofs.queue.support.notation import EXAMPLE, LevelFormula, MlptSystem, general_system, j, k, lam
from kvproof.proofs.queue.support.workloads import ATOMS, Scenario, mean_by_level, size_shares
from kvproof.proofs.support.sums import Index, total
from kvproof.queue.construction import model
from kvproof.sim.queue import reference
from kvproof.theory.numbers.systems import Value

BALANCE = "the mean wait obeys equation (22)"
SOLVES_BALANCE = "equation (15) solves equation (22)"


def b_J(system: MlptSystem, j: Index) -> Value:
    """Equation (17)."""
    if j == system.k:
        return mean_S_eff(system)
    truncated = system.moment(1) - system.tail(1, j) + system.t(j) * system.F(j)
    return truncated + total(lambda r: system.c(r) * system.F(r), 1, j - 1)


def v(system: MlptSystem, i: Index) -> Value:
    """Equation (18)."""
    costs = total(lambda r: system.c(r) * system.F(r), i - 1, system.k - 1)
    return (system.tail(1, i - 1) + costs) / system.F(i - 1) - system.t(i - 1)


def O_J(system: MlptSystem, j: Index, v: LevelFormula = v) -> Value:
    """Equation (16)."""
    if j == system.k:
        return 0

    def later_level(r: Index) -> Value:
        full_slice = system.t(r) - system.t(r - 1) + system.c(r - 1)
        return system.F(r) * full_slice * v(system, r + 1)

    merged_level = system.F(j) * (system.t(j) + total(system.c, 1, j - 1)) * v(system, j + 1)
    return system.lam * (merged_level + total(later_level, j + 1, system.k - 1))


def d_J(system: MlptSystem, j: Index, O_J: LevelFormula = O_J) -> Value:
    """Equation (15)."""
    return (system.lam * square_S_eff(system) / 2 - O_J(system, j)) / (1 - system.lam * b_J(system, j))


def solves_the_balance(formula: LevelFormula) -> Iterator[Case]:
    system = general_system(k)
    for level in (j, k):
        wait = formula(system, level)
        balance = lam * wait * b_J(system, level) + lam * square_S_eff(system) / 2 - O_J(system, level)
        yield equal(f"level {level}", wait, balance)


def _merged_scenario(level: int) -> Scenario[Mlpt]:
    """ATOMS with its levels up to `level` merged. The resume costs inside them count as part of a job's size.

    Those sizes come from timing lone jobs in the reference loop, so that no formula enters.
    """
    queue = ATOMS.queue
    thresholds = ATOMS.policy.thresholds
    shares = size_shares(queue)

    def alone(size: Fraction) -> reference.Job:
        return reference.run(queue, mlpt(thresholds=thresholds[: level - 1]), [0], [size])[0]

    inner_costs = alone(max(shares)).overhead
    merged = model(
        {alone(size).response: share for size, share in shares.items()},
        arrival_rate=str(queue.arrivals),
        gamma=queue.gamma,
        memory=lambda age: queue.base_memory + queue.alpha * (age - inner_costs),
    )
    policy = mlpt(thresholds=[age + inner_costs for age in thresholds[level - 1 :]])
    return Scenario(f"level {level}", merged, policy, 450_000)


def _draw_merged_waits(seed: int, thorough: bool) -> list[NDArray[np.float64]]:
    waits = []
    for level in range(1, 5):
        runs = _merged_scenario(level).run(seed + level, thorough)
        # A job's wait for its first slice does not depend on its size, so the short jobs measure it.
        waits.append(mean_by_level(runs, runs.wait, 1))
    return waits


def matches_the_simulation(formula: LevelFormula, waits: list[NDArray[np.float64]]) -> Iterator[Prediction]:
    for level, observed in enumerate(waits, 1):
        yield Prediction(f"d_J at level {level}", formula(ATOMS.system, level), observed)


def d_J_without_O(system: MlptSystem, j: Index) -> Value:
    return d_J(system, j, O_J=lambda system, j: 0)


def _with_the_whole_load(system: MlptSystem, j: Index) -> Value:
    return (system.lam * square_S_eff(system) / 2 - O_J(system, j)) / (1 - system.lam * mean_S_eff(system))


MERGED_WAIT = Claim(
    id="queue.mlpt.merged-wait",
    title="The mean wait with levels merged",
    origin=Origin.PAPER,
    source="Lemma 4.3",
    statement=(
        "With the first j of MLPT's k levels merged, the mean wait there is d_J = (lam "
        "E[S_eff^2] / 2 - O_J) / (1 - lam b_J). Here lam is the arrival rate, S_eff is a job's service time "
        "S plus its resume costs, and b_J is the mean part of that in the merged level. O_J, given by "
        "equation (16), is the mean time that the job in service needs after its current slice."
    ),
    assumptions=[STABLE, FINITE_LEVELS, FINITE_SQUARE],
    uses=[PASTA.id, LITTLE.id, MLPT_STABILITY.id, SQUARE_EFFECTIVE_SERVICE.id],
    parts=[BALANCE, SOLVES_BALANCE],
    formula=d_J,
    checks=[
        Symbolic(
            "every size distribution, k and level",
            solves_the_balance,
            points=[EXAMPLE],
            proves=(SOLVES_BALANCE,),
        ),
        Simulation(
            f"each merged system of {ATOMS.name}",
            Sample("merged levels", _draw_merged_waits),
            matches_the_simulation,
        ),
    ],
    mutants=[
        Mutant("drops O_J", d_J_without_O),
        Mutant("divides by one minus the whole load", _with_the_whole_load),
    ],
)

CLAIMS = (MERGED_WAIT,)
