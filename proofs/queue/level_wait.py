"""Lemma 4.4: the mean total wait of a job that ends at level j of MLPT.

Result. In a stable queue with k and E[S^2] finite, d_1 = d_J, and for j > 1

    d_j = (d_J + lam a_(j-1) E[X_(j-1)]) / (1 - lam E[X_(j-1)]).                              (23)

Source. Lemma 4.4 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1.

Model. One server runs MLPT, a policy with k levels. Each job enters level 1. The server takes the first job
of the lowest-numbered level that has one, and gives it one uninterrupted slice. At level r the slice is the
resume cost c_(r-1), and then service until the job ends or has had t_r in all. A job that has not ended joins
the back of level r + 1. Level k runs each job to its end.

Symbols.
- lam: the rate of the Poisson arrivals.
- S: a job's service time, which includes its slowdown but no resume cost.
- t_r, c_r: the r-th threshold, in service time, and the cost of resuming a job that was stopped there. By
  convention t_0 = c_0 = 0. The paper has t_r = r theta, for one quantum theta.
- d_j: the mean time that a job which ends at level j spends waiting, over all its levels.
- d_J: the mean wait for a first slice if levels 1 to j are merged (Lemma 4.3, claim queue.mlpt.merged-wait).
- X_j: the time for which a job holds the server in levels 1 to j. Its mean is Lemma 4.3's b_J, which is
  E[min(S, t_j)] + sum_(r<j) c_r P(S > t_r).
- a_j = t_j + sum_(r<j) c_r: the value of X_j for a job that passes level j.

Argument.
1. Without later arrivals, the job would start its last slice after d_J + a_(j-1) on average.
2. Each job that arrives before then goes ahead of that slice for its own X_(j-1), and so opens a busy period
   of mean length E[X_(j-1)] / (1 - lam E[X_(j-1)]).
3. Together they add lam (d_J + a_(j-1)) such periods, which is equation (24). Adding d_J gives equation (25),
   which rearranges to equation (23).

The machine proves the rearrangement for every k and level. Steps 1 and 2 are probabilistic, and are checked
only by simulation.
"""

from collections.abc import Iterator

import sympy

from kvproof.evidence.toolkit import Case, Claim, Mutant, Origin, Prediction, Simulation, Symbolic, equal
from kvproof.model.policy import Mlpt
from kvproof.proofs.queue.classical import BUSY_PERIOD
from kvproof.proofs.queue.merged_wait import MERGED_WAIT, b_J, d_J
from kvproof.proofs.queue.support.assumptions import FINITE_LEVELS, FINITE_SQUARE, STABLE
from kvproof.proofs.queue.support.notation import EXAMPLE, LevelFormula, MlptSystem, general_system, j, k, lam
from kvproof.proofs.queue.support.workloads import ATOMS, SMOOTH, Scenario, mean_by_level
from kvproof.proofs.support.sums import Index, total
from kvproof.sim.queue.outcomes import Replications
from kvproof.theory.numbers.systems import Value

DELAY = "later arrivals add the delay of equation (24)"
REARRANGEMENT = "equation (23) is equation (25)"


def a(system: MlptSystem, j: Index) -> Value:
    return system.t(j) + total(system.c, 1, j - 1)


def d(system: MlptSystem, j: Index, d_J: LevelFormula = d_J) -> Value:
    """Equation (23)."""
    if j == 1:
        return d_J(system, 1)
    mean_X = b_J(system, j - 1)
    return (d_J(system, j) + system.lam * a(system, j - 1) * mean_X) / (1 - system.lam * mean_X)


def adds_the_delay(formula: LevelFormula) -> Iterator[Case]:
    system = general_system(k)
    for level in (j + 1, k):
        merged = d_J(system, level)
        mean_X = b_J(system, level - 1)
        delay = lam * (merged + a(system, level - 1)) * mean_X / (1 - lam * mean_X)
        yield equal(f"level {level}", formula(system, level), merged + delay)
    yield equal("level 1", formula(system, 1), d_J(system, sympy.S.One))


def _simulation(scenario: Scenario[Mlpt], levels: tuple[int, ...]) -> Simulation:
    def compare(formula: LevelFormula, runs: Replications) -> Iterator[Prediction]:
        for level in levels:
            yield Prediction(
                f"d_{level}", formula(scenario.system, level), mean_by_level(runs, runs.wait, level)
            )

    return Simulation(f"each level of {scenario.name}", scenario.sample, compare)


def _without_own_service(system: MlptSystem, j: Index) -> Value:
    if j == 1:
        return d_J(system, j)
    return d_J(system, j) / (1 - system.lam * b_J(system, j - 1))


LEVEL_WAIT = Claim(
    id="queue.mlpt.level-wait",
    title="The mean wait at each level",
    origin=Origin.PAPER,
    source="Lemma 4.4",
    statement=(
        "A job that ends at level j of MLPT's k levels waits d_j = (d_J + lam a_(j-1) "
        "E[X_(j-1)]) / (1 - lam E[X_(j-1)]) on average. Here lam is the arrival rate, and d_J is the mean "
        "wait with the first j levels merged. X_(j-1) is the time for which a job holds the server before "
        "level j, and a_(j-1) is that time for a job that reaches level j."
    ),
    assumptions=[STABLE, FINITE_LEVELS, FINITE_SQUARE],
    uses=[BUSY_PERIOD.id, MERGED_WAIT.id],
    parts=[DELAY, REARRANGEMENT],
    formula=d,
    checks=[
        Symbolic(
            "every size distribution, k and level", adds_the_delay, points=[EXAMPLE], proves=(REARRANGEMENT,)
        ),
        _simulation(SMOOTH, (1, 2, 3, 4)),
        _simulation(ATOMS, (1, 2, 4)),
    ],
    mutants=[Mutant("forgets the arrivals during the job's own service", _without_own_service)],
)

CLAIMS = (LEVEL_WAIT,)
