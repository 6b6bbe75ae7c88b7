"""Equation (10): the mean time for which a job holds the server under MLPT.

Result. For finite k and E[S], E[S_eff] = E[S] + sum_(r<k) c_r P(S > t_r).

Source. Equation (10) of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1.

Symbols.
- k: the number of levels.
- S: a job's service time, which includes its slowdown but no resume cost.
- t_r, c_r: the r-th threshold, in service time, and the cost of resuming a job that was stopped there. By
  convention t_0 = c_0 = 0. The paper has t_r = r theta, for one quantum theta.
- S_eff = S + sum_(r<k) c_r 1{S > t_r}: the time for which a job holds the server. This is equation (9), claim
  queue.mlpt.effective-service.

Argument. Take the expectation of S_eff term by term. The machine proves this for every distribution by
induction on k, and compares the mean with a simulation.
"""

from collections.abc import Iterator

from kvproof.evidence.toolkit import (
    WHOLE,
    Case,
    Claim,
    Mutant,
    Origin,
    Prediction,
    Simulation,
    Symbolic,
    Verdict,
)
from kvproof.proofs.queue.effective_service import EFFECTIVE_SERVICE, S_eff
from kvproof.proofs.queue.support.induction import EVERY_K, is_moment_by_induction
from kvproof.proofs.queue.support.notation import EXAMPLE, MlptSystem, SystemFormula
from kvproof.proofs.queue.support.workloads import SMOOTH
from kvproof.proofs.support.sums import total
from kvproof.sim.queue.outcomes import Replications
from kvproof.theory.numbers.systems import Value


def mean_S_eff(system: MlptSystem) -> Value:
    """Equation (10)."""
    return system.moment(1) + total(lambda r: system.c(r) * system.F(r), 1, system.k - 1)


def is_the_mean(formula: SystemFormula) -> Iterator[Case]:
    return is_moment_by_induction(formula, S_eff, power=1)


def matches_the_simulation(formula: SystemFormula, runs: Replications) -> Iterator[Prediction]:
    observed = runs.per_job(runs.service + runs.overhead)
    yield Prediction("mean time holding the server", formula(SMOOTH.system), observed)


def _charged_a_level_early(system: MlptSystem) -> Value:
    return system.moment(1) + total(lambda r: system.c(r) * system.F(r - 1), 1, system.k - 1)


MEAN_EFFECTIVE_SERVICE = Claim(
    id="queue.mlpt.mean-effective-service",
    title="The mean service time with resume costs",
    origin=Origin.PAPER,
    source="Eq. (10)",
    statement=(
        "Under MLPT with k levels, a job holds the server for E[S_eff] = E[S] + sum_(r<k) c_r P(S > t_r) on "
        "average. Here S is its service time, t_r is the r-th threshold, and c_r is the cost of resuming "
        "from it."
    ),
    assumptions=["k and E[S] are finite."],
    uses=[EFFECTIVE_SERVICE.id],
    expected=Verdict.PROVED,
    formula=mean_S_eff,
    checks=[
        Symbolic(f"every size distribution and {EVERY_K}", is_the_mean, points=[EXAMPLE], proves=(WHOLE,)),
        Simulation(SMOOTH.name, SMOOTH.sample, matches_the_simulation),
    ],
    mutants=[Mutant("weights c_r by P(S > t_(r-1))", _charged_a_level_early)],
)

CLAIMS = (MEAN_EFFECTIVE_SERVICE,)
