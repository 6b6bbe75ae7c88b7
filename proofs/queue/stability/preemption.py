"""Preemption shrinks the stability region under MLPT, but not under every policy.

Result. It is false that every policy which preempts with positive probability has a strictly smaller
stability region than FCFS. It is true of MLPT if a job's mean resume cost is positive, because that cost
does not depend on the state of the queue.

Source. The false statement is in Section 3 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory
Footprints and Costly Preemption", arXiv:2610.33923v1. The counterexample and the repair are derived here.

Symbols.
- lam: the rate of the Poisson arrivals. The stability region is the set of rates at which the queue is
  stable.
- E[S]: the mean service time. FCFS is stable for lam < 1 / E[S].
- E[cost]: a job's mean resume cost. In the counterexample it is that of a job which opens a busy period.
  Under MLPT with k levels it is sum_(r<k) c_r P(S > t_r), where t_r is the r-th threshold and c_r is the cost
  of resuming from it.

Counterexample. Preempt only the job that opens a busy period, once, and otherwise serve FCFS. That policy
preempts with positive probability, but its cost only lengthens the first job of each busy period. A busy
period then has the mean length (E[S] + E[cost]) / (1 - lam E[S]), which is finite for every lam < 1 / E[S].
The machine finds the rate at which that length becomes infinite, and sees that it is not below 1 / E[S].

Repair. By Lemma 4.2 (claim queue.mlpt.stability), the stable rates are those at which the load, which is
proportional to the rate, is below 1. The machine proves that the lemma's load is 1 at the rate
1 / (E[S] + E[cost]), for every distribution and every k, and that this rate is below the one for FCFS. For
one queue it also checks that the solver's answer changes at exactly that rate.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

import sympy

from kvproof.evidence.toolkit import WHOLE, Case, Claim, Exact, Mutant, Origin, Symbolic, Verdict, equal, less
from kvproof.proofs.queue.classical import BUSY_PERIOD
from kvproof.proofs.queue.stability.under_mlpt import MLPT_STABILITY, effective_load
from kvproof.proofs.queue.support.notation import EXAMPLE, MlptSystem, concrete_system, general_system, k
from kvproof.proofs.queue.support.workloads import ATOMS
from kvproof.proofs.support.sums import total
from kvproof.queue.formulas import solve
from kvproof.theory.numbers.systems import Rationals, Value, fraction

lam, mean_S, mean_cost = sympy.symbols("lambda E[S] E[cost]", positive=True)

# The supremum of the stable rates, from E[S] and E[cost].
HighestRate = Callable[[Value, Value], Value]


def preempting_the_opener_shrinks_it(_: None) -> Iterator[Case]:
    busy_period = (mean_S + mean_cost) / (1 - lam * mean_S)
    (limit,) = sympy.solve(1 / busy_period, lam)
    yield less("the highest stable rate", limit, 1 / mean_S).otherwise(
        f"Its busy periods have a finite mean length at every arrival rate below {limit}, so it is stable "
        "wherever FCFS is."
    )


ANY_PREEMPTION = Claim(
    id="queue.preemption.always-shrinks-stability",
    title="Any preemption shrinks the stable rates",
    origin=Origin.PAPER,
    source="Section 3",
    statement=(
        "Any policy that preempts with positive probability has a strictly smaller stability region than "
        "FCFS."
    ),
    uses=[BUSY_PERIOD.id],
    expected=Verdict.REFUTED,
    checks=[
        Symbolic(
            "a policy that preempts only the job that opens a busy period", preempting_the_opener_shrinks_it
        )
    ],
)


def highest_rate(mean_S: Value, mean_cost: Value) -> Value:
    return 1 / (mean_S + mean_cost)


def _highest_rate_of(formula: HighestRate, system: MlptSystem) -> Value:
    cost = total(lambda r: system.c(r) * system.F(r), 1, system.k - 1)
    return formula(system.moment(1), cost)


def falls_with_a_cost(formula: HighestRate) -> Iterator[Case]:
    for levels in (1, k):
        system = general_system(levels)
        at_the_limit = replace(system, lam=_highest_rate_of(formula, system))
        yield equal(f"the load at the highest rate, with {levels} levels", effective_load(at_the_limit), 1)
    yield less("the highest rates with a cost and without", formula(mean_S, mean_cost), formula(mean_S, 0))


def matches_the_solver(formula: HighestRate) -> Iterator[Case]:
    limit = fraction(_highest_rate_of(formula, concrete_system(ATOMS.queue, ATOMS.policy, Rationals())))
    at_the_limit = replace(ATOMS.queue, arrivals=limit)
    just_below = replace(ATOMS.queue, arrivals=limit * Fraction("0.999999"))
    yield equal("whether MLPT is stable just below the limit", solve(just_below, ATOMS.policy).stable, True)
    yield equal("whether MLPT is stable at the limit", solve(at_the_limit, ATOMS.policy).stable, False)
    yield equal("whether FCFS is stable at that limit", solve(at_the_limit).stable, True)


STATE_BLIND = Claim(
    id="queue.preemption.shrinks-stability",
    origin=Origin.NEW,
    source="Section 3, repaired",
    statement=(
        "Under MLPT, the stable arrival rates are those below 1 / (E[S] + E[cost]), where S is a job's "
        "service time and E[cost] is the mean of its resume costs. If that mean is positive, the stability "
        "region is strictly smaller than under FCFS."
    ),
    uses=[MLPT_STABILITY.id],
    formula=highest_rate,
    checks=[
        Symbolic(
            "every size distribution, k and positive mean cost, from Lemma 4.2",
            falls_with_a_cost,
            points=[EXAMPLE],
            proves=(WHOLE,),
        ),
        Exact(f"the solver at that limit, for {ATOMS.name}", matches_the_solver),
    ],
    mutants=[
        Mutant("ignores the cost", lambda mean_S, mean_cost: highest_rate(mean_S, 0)),
        Mutant("counts the cost twice", lambda mean_S, mean_cost: highest_rate(mean_S, 2 * mean_cost)),
    ],
)

CLAIMS = (ANY_PREEMPTION, STATE_BLIND)
