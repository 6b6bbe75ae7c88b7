"""Theorem 4.5: the mean response time under MLPT.

Result. In a stable queue with k and E[S^2] finite,

    E[T] = E[S_eff] + sum_(j=1..k) p_j d_j.                                                   (26)

Source. Theorem 4.5 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1. The equation numbers are the paper's.

Model. One server runs MLPT, a policy with k levels. Each job enters level 1. The server takes the first job
of the lowest-numbered level that has one, and gives it one uninterrupted slice. At level r the slice is the
resume cost c_(r-1), and then service until the job ends or has had t_r in all. A job that has not ended joins
the back of level r + 1. Level k runs each job to its end.

Symbols.
- lam: the rate of the Poisson arrivals.
- S: a job's service time, which includes its slowdown but no resume cost.
- t_r, c_r: the r-th threshold, in service time, and the cost of resuming a job that was stopped there. By
  convention t_0 = c_0 = 0. The paper has t_r = r theta, for one quantum theta.
- F(r) = P(S > t_r): the share of jobs that pass threshold r.
- T: a job's response time, from its arrival to its end.
- S_eff = S + sum_(r<k) c_r 1{S > t_r}: the time for which a job holds the server.
- p_j: the share of jobs that end at level j.
- d_j: the mean time that such a job spends waiting, over all its levels.

In terms of the model these are

    E[S_eff] = E[S] + sum_(r<k) c_r F(r)                                                      (10)
    p_j = F(j-1) - F(j) for j < k, and p_k = F(k-1)                                           (13)
    d_j = (d_J + lam a_(j-1) E[X_(j-1)]) / (1 - lam E[X_(j-1)]) for j > 1, and d_1 = d_J      (23)

Here X_j is the time for which a job holds the server in levels 1 to j, and a_j = t_j + sum_(r<j) c_r is that
time for a job that passes level j. d_J, which depends on j, is the mean wait for a first slice if levels 1 to
j are merged into one:

    d_J = (lam E[S_eff^2] / 2 - O_J) / (1 - lam E[X_j])                                       (15)
    O_J = lam F(j) a_j v_(j+1) + lam sum_(j<r<k) F(r) (t_r - t_(r-1) + c_(r-1)) v_(r+1)       (16)
    E[X_j] = E[min(S, t_j)] + sum_(r<j) c_r F(r), which the paper also calls b_J              (17)
    v_i = E[S - t_(i-1) + sum_(i-1<=r<k) c_r 1{S > t_r} | S > t_(i-1)]                        (18)

For j = k, O_J = 0 and E[X_k] = E[S_eff].

Argument.
1. A job that ends at level j waits d_j on average (Lemma 4.4, claim queue.mlpt.level-wait). It is also served
   for S, and pays c_1 + ... + c_(j-1). This is the paper's equation (27).
2. Average that over j with the weights p_j. The service and the costs add up to E[S_eff] (claim
   queue.mlpt.mean-effective-service), which leaves equation (26).

The machine proves step 2 for every distribution and every k, with the d_j as unknowns. It also proves that
the d_j in the formula are the waits that the argument of Lemma 4.4 arrives at. That jobs do wait so long is
supported but not proved, and so the theorem too is only supported. Its value is compared with three other
routes: the library's solver (claim queue.mlpt.slice-form), a Markov chain with Little's law (claim
queue.classical.little), and simulation. A fourth route derives it from the SOAP theorem, without those lemmas
(claim queue.mlpt.mean-from-soap).

Coq does not prove this theorem, or Lemmas 4.3 and 4.4, because their arguments need a stationary queue. It
proves what lies on either side of that step:
- on every sample path, work is conserved (claim queue.mlpt.work-conservation), and a job's delay is the work
  that goes ahead of it (claim queue.mlpt.tagged-delay);
- if the two lemmas hold, as balance equations, then equation (26) follows for every k (claim
  queue.mlpt.mean-from-balance), and the library computes it (claim queue.mlpt.slice-form).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import sympy

from kvproof.evidence.toolkit import (
    WHOLE,
    Case,
    Claim,
    Exact,
    Mutant,
    Numeric,
    Origin,
    Prediction,
    Simulation,
    Symbolic,
    equal,
)
from kvproof.model.policy import Mlpt, mlpt
from kvproof.proofs.queue import level_wait, merged_wait
from kvproof.proofs.queue.classical import LITTLE
from kvproof.proofs.queue.mean_effective_service import MEAN_EFFECTIVE_SERVICE, mean_S_eff
from kvproof.proofs.queue.support import workloads
from kvproof.proofs.queue.support.assumptions import FINITE_LEVELS, FINITE_SQUARE, STABLE
from kvproof.proofs.queue.support.chain import CHAIN_TOLERANCE, THREE_SIZES, mean_by_chain
from kvproof.proofs.queue.support.induction import EVERY_K, equal_by_induction
from kvproof.proofs.queue.support.mean_checks import exact_mean
from kvproof.proofs.queue.support.notation import EXAMPLE, LevelFormula, MlptSystem, concrete_system
from kvproof.proofs.support.sums import Index, total
from kvproof.sim.queue.outcomes import Replications
from kvproof.theory.numbers.systems import Rationals, Value, fraction

# The d_j of step 2, as an unknown function of j.
unknown_wait = sympy.Function("d")


@dataclass(frozen=True)
class PrintedTheorem:
    """The theorem's formula for one queue. `d` gives d_j, and is Lemma 4.4's unless a check replaces it."""

    system: MlptSystem
    d: LevelFormula = level_wait.d

    def p(self, j: Index) -> Value:
        """Equation (13)."""
        F = self.system.F
        return F(j - 1) if j == self.system.k else F(j - 1) - F(j)

    def mean_T(self) -> Value:
        """Equation (26)."""
        waiting = self.system.sum_over_levels(lambda j: self.p(j) * self.d(self.system, j))
        return mean_S_eff(self.system) + waiting


def _averaged_over_levels(system: MlptSystem) -> Value:
    """The sum over j of P(a job ends at level j) E[T | it ends there], by step 1."""

    def ending_at(j: Index, n: int) -> Value:
        """E[S^n; the job ends at level j]."""
        going_on = 0 if j == system.k else system.tail(n, j)
        return system.tail(n, j - 1) - going_on

    def term(j: Index) -> Value:
        costs = total(system.c, 1, j - 1)
        return ending_at(j, 0) * (unknown_wait(j) + costs) + ending_at(j, 1)

    return system.sum_over_levels(term)


def is_the_average(theorem: Callable[..., PrintedTheorem]) -> Iterator[Case]:
    def printed(system: MlptSystem) -> Value:
        return theorem(system, d=lambda _, j: unknown_wait(j)).mean_T()

    return equal_by_induction("E[T]", printed, _averaged_over_levels)


def follows_from_the_lemma(theorem: Callable[..., PrintedTheorem]) -> Iterator[Case]:
    # The average treats the d_j as unknowns, so alone it would accept any waits.
    yield from level_wait.adds_the_delay(lambda system, j: theorem(system).d(system, j))
    yield from is_the_average(theorem)


def matches_the_solver(theorem: Callable[..., PrintedTheorem]) -> Iterator[Case]:
    for clock in ("service", "work"):
        queue = replace(workloads.ATOMS.queue, clock=clock)
        for levels in range(1, 9):
            policy = mlpt(1, levels)
            printed = theorem(concrete_system(queue, policy, Rationals())).mean_T()
            yield equal(f"k = {levels}, {clock} clock", fraction(printed), exact_mean(queue, policy))


def matches_the_chain(theorem: Callable[..., PrintedTheorem], effort: int) -> Iterator[Case]:
    for thresholds in ("1", "3", "2,4", "1,3"):
        policy = mlpt(thresholds=thresholds)
        printed = theorem(concrete_system(THREE_SIZES, policy)).mean_T()
        yield equal(f"thresholds {thresholds}", printed, mean_by_chain(THREE_SIZES, policy, effort))


def _simulation(
    scenario: workloads.Scenario[Mlpt], margin: float = 0.01, thorough_margin: float | None = None
) -> Simulation:
    def compare(theorem: Callable[..., PrintedTheorem], runs: Replications) -> Iterator[Prediction]:
        yield Prediction("E[T]", theorem(scenario.system).mean_T(), runs.mean_response)

    return Simulation(scenario.name, scenario.sample, compare, margin, thorough_margin)


class _WithoutOwnCosts(PrintedTheorem):
    def mean_T(self) -> Value:
        return super().mean_T() - mean_S_eff(self.system) + self.system.moment(1)


def _d_without_O(system: MlptSystem, j: Index) -> Value:
    return level_wait.d(system, j, merged_wait.d_J_without_O)


_r = sympy.Symbol("r")

MEAN_RESPONSE = Claim(
    id="queue.mlpt.mean-response",
    title="The mean response time under MLPT",
    origin=Origin.PAPER,
    source="Theorem 4.5",
    statement=(
        "Under MLPT with k levels, the mean response time is E[T] = E[S_eff] + sum_j p_j d_j, over the "
        "levels j from 1 to k. Here S_eff is a job's service time S plus its resume costs, p_j is the share "
        "of jobs that end at level j, and d_j is the mean total wait of such a job, as Lemma 4.4 gives it."
    ),
    assumptions=[
        STABLE,
        FINITE_LEVELS,
        FINITE_SQUARE,
        "Levels that no job reaches change nothing. They are left out, so that every level is reached.",
    ],
    # The slice form is named by its id, because its file imports this one.
    uses=[level_wait.LEVEL_WAIT.id, MEAN_EFFECTIVE_SERVICE.id, "queue.mlpt.slice-form", LITTLE.id],
    formula=PrintedTheorem,
    checks=[
        Symbolic(
            f"every size distribution and {EVERY_K}, from Lemma 4.4",
            follows_from_the_lemma,
            points=[{**EXAMPLE, unknown_wait: sympy.Lambda(_r, _r + 2)}],
            proves=(WHOLE,),
        ),
        Exact("the slice form for k = 1 to 8", matches_the_solver),
        Numeric("the Markov chain of three sizes, with 2 and 3 levels", matches_the_chain, CHAIN_TOLERANCE),
        _simulation(workloads.ATOMS),
        _simulation(workloads.SMOOTH),
        _simulation(workloads.LOG_NORMAL, margin=0.05, thorough_margin=0.01),
    ],
    mutants=[
        Mutant("leaves a job's own resume costs out", _WithoutOwnCosts),
        Mutant("drops O_J from equation (15)", partial(PrintedTheorem, d=_d_without_O)),
    ],
)

CLAIMS = (MEAN_RESPONSE,)
