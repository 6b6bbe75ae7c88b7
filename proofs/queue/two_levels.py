"""Corollary 4.6: the mean response time under MLPT with two levels.

Result. In a stable queue with E[S^2] finite, and memory g(a) = a at age a,

    E[T] = E[S] + gamma theta F + d1 + F rho (theta + d1) / (1 - rho).                        (29)

Source. Corollary 4.6 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1.

Model. One server gives each new job up to theta of service, in order of arrival. A job that needs more joins
a second line, which is served only when the first is empty. When its turn comes, it pays the resume cost
gamma theta and runs to its end.

Symbols.
- lam: the rate of the Poisson arrivals.
- S: a job's service time, which includes its slowdown but no resume cost.
- T: a job's response time, from its arrival to its end.
- theta, gamma: the quantum, and the resume cost for each unit of memory.
- F = P(S > theta): the share of jobs that reach the second level.
- S1 = min(S, theta): a job's time at the first level.
- S2 = S - (1 - gamma) theta, given S > theta: its time at the second level, with the resume cost.
- S_eff: a job's time at both levels together.
- rho1 = lam E[S1], and rho = lam E[S_eff] = lam (E[S] + gamma theta F): the first level's load, and the
  whole.
- d1, d2: the mean total waits of jobs that end at the first level and at the second.

    d1 = lam (E[S1^2] + F E[S2^2]) / (2 (1 - rho1))
    d2 = (lam E[S_eff^2] / (2 (1 - rho)) + lam theta E[S1]) / (1 - rho1)

The paper's d2 has a rho that it does not define. It is read here as the whole load.

Argument. Put k = 2 and the resume cost gamma theta in Theorem 4.5 (claim queue.mlpt.mean-response), and
simplify. The machine proves, for every distribution, that rho is the sum of the two levels' loads, and that
d1, d2 and E[T] are the theorem's. It also compares those three with a simulation. The corollary is only
supported, because the theorem is.
"""

from collections.abc import Iterator
from dataclasses import replace

import sympy

from kvproof.evidence.toolkit import (
    WHOLE,
    Case,
    Claim,
    Mutant,
    Origin,
    Prediction,
    Simulation,
    Symbolic,
    equal,
)
from kvproof.proofs.queue import level_wait
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE, PrintedTheorem
from kvproof.proofs.queue.square_effective_service import square_S_eff
from kvproof.proofs.queue.support.assumptions import FINITE_LEVELS, FINITE_SQUARE, MEMORY_IS_AGE, STABLE
from kvproof.proofs.queue.support.notation import EXAMPLE, MlptSystem, general_system
from kvproof.proofs.queue.support.workloads import SMOOTH_TWO_LEVELS, mean_by_level
from kvproof.sim.queue.outcomes import Replications
from kvproof.theory.numbers.systems import Value

gamma = sympy.Symbol("gamma", positive=True)


class PrintedCorollary:
    """Equation (29) and the definitions under it, for a queue with two levels."""

    def __init__(self, system: MlptSystem, gamma: Value) -> None:
        lam = system.lam
        theta = system.t(1)
        F = system.F(1)
        shift = (1 - gamma) * theta
        square_S1 = system.moment(2) - system.tail(2, 1) + theta**2 * F
        square_S2 = (system.tail(2, 1) - 2 * shift * system.tail(1, 1)) / F + shift**2

        self.system = system
        self.gamma = gamma
        self.theta = theta
        self.F = F
        self.mean_S1 = system.moment(1) - system.tail(1, 1) + theta * F
        self.mean_S2 = system.tail(1, 1) / F - shift
        self.rho1 = lam * self.mean_S1
        self.rho = lam * system.moment(1) + lam * gamma * theta * F
        self.d1 = lam * (square_S1 + F * square_S2) / (2 * (1 - self.rho1))

    def d2(self) -> Value:
        lam = self.system.lam
        backlog = lam * square_S_eff(self.system) / (2 * (1 - self.rho))
        return (backlog + lam * self.theta * self.mean_S1) / (1 - self.rho1)

    def mean_T(self) -> Value:
        last_term = self.F * self.rho / (1 - self.rho) * (self.theta + self.d1)
        return self.system.moment(1) + self.gamma * self.theta * self.F + self.d1 + last_term


def follows_from_the_theorem(corollary: type[PrintedCorollary]) -> Iterator[Case]:
    any_costs = general_system(2)
    system = replace(any_costs, c=lambda r: gamma * any_costs.t(r))
    printed = corollary(system, gamma)
    yield equal("rho", printed.rho, printed.rho1 + system.lam * printed.F * printed.mean_S2)
    yield equal("d1", printed.d1, level_wait.d(system, 1))
    yield equal("d2", printed.d2(), level_wait.d(system, 2))
    yield equal("E[T]", printed.mean_T(), PrintedTheorem(system).mean_T())


def matches_the_simulation(corollary: type[PrintedCorollary], runs: Replications) -> Iterator[Prediction]:
    printed = corollary(SMOOTH_TWO_LEVELS.system, float(SMOOTH_TWO_LEVELS.queue.gamma))
    yield Prediction("E[T]", printed.mean_T(), runs.mean_response)
    yield Prediction("d1", printed.d1, mean_by_level(runs, runs.wait, 1))
    yield Prediction("d2", printed.d2(), mean_by_level(runs, runs.wait, 2))


class _WithFirstLevelLoad(PrintedCorollary):
    def mean_T(self) -> Value:
        last_term = self.F * self.rho1 / (1 - self.rho1) * (self.theta + self.d1)
        return self.system.moment(1) + self.gamma * self.theta * self.F + self.d1 + last_term


TWO_LEVEL_RESPONSE = Claim(
    id="queue.mlpt.two-levels",
    title="The mean response time with two levels",
    origin=Origin.PAPER,
    source="Corollary 4.6",
    statement=(
        "With two levels and the quantum theta, the mean response time is E[T] = E[S] + gamma theta "
        "F + d1 + F rho (theta + d1) / (1 - rho). Here S is a job's service time, F = P(S > theta), gamma "
        "theta is the resume cost, rho is the load with those costs, and d1 is the mean wait at the first "
        "level."
    ),
    assumptions=[
        STABLE,
        FINITE_LEVELS,
        FINITE_SQUARE,
        MEMORY_IS_AGE,
    ],
    uses=[MEAN_RESPONSE.id],
    formula=PrintedCorollary,
    checks=[
        Symbolic(
            "every size distribution, quantum and gamma with F > 0, from Theorem 4.5",
            follows_from_the_theorem,
            points=[{**EXAMPLE, gamma: sympy.Rational(1, 5)}],
            where=[general_system(2).F(1) > 0],
            proves=(WHOLE,),
        ),
        Simulation(SMOOTH_TWO_LEVELS.name, SMOOTH_TWO_LEVELS.sample, matches_the_simulation),
    ],
    mutants=[Mutant("uses the first level's load in the last term", _WithFirstLevelLoad)],
)

CLAIMS = (TWO_LEVEL_RESPONSE,)
