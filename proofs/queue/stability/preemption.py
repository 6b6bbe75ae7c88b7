"""Preemption shrinks the stability region if its cost does not depend on the state of the queue.

Result. It is false that every policy which preempts with positive probability has a strictly smaller
stability region than FCFS. It is true if, as in MLPT, a job's mean resume cost is positive and does not
depend on the state of the queue.

Source. The false statement is in Section 3 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory
Footprints and Costly Preemption", arXiv:2610.33923v1. The counterexample and the repair are derived here.

Symbols.
- lam: the rate of the Poisson arrivals. The stability region is the set of rates at which the queue is
  stable.
- E[S]: the mean service time. FCFS is stable for lam < 1 / E[S].
- E[cost]: a job's mean resume cost. In the counterexample it is that of a job which opens a busy period.

Counterexample. Preempt only the job that opens a busy period, once, and otherwise serve FCFS. That policy
preempts with positive probability, but its cost only lengthens the first job of each busy period. A busy
period then has the mean length (E[S] + E[cost]) / (1 - lam E[S]), which is finite for every lam < 1 / E[S].
The machine finds the rate at which that length becomes infinite, and sees that it is not below 1 / E[S].

Repair. By Lemma 4.2 (claim queue.mlpt.stability), the stable rates are those below 1 / (E[S] + E[cost]). The
machine proves that this is below 1 / E[S]. That the lemma's argument also covers policies other than MLPT is
left to the reader.
"""

from collections.abc import Callable, Iterator

import sympy

from kvproof.evidence.toolkit import WHOLE, Case, Claim, Mutant, Origin, Symbolic, Verdict, less
from kvproof.proofs.queue.classical import BUSY_PERIOD
from kvproof.proofs.queue.stability.under_mlpt import MLPT_STABILITY
from kvproof.theory.numbers.systems import Value

lam, mean_S, mean_cost = sympy.symbols("lambda E[S] E[cost]", positive=True)


def preempting_the_opener_shrinks_it(_: None) -> Iterator[Case]:
    busy_period = (mean_S + mean_cost) / (1 - lam * mean_S)
    (limit,) = sympy.solve(1 / busy_period, lam)
    label = "the highest stable rate when only the opener of a busy period is preempted, against FCFS's"
    yield less(label, limit, 1 / mean_S)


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


def falls_with_a_cost(formula: Callable[[Value, Value], Value]) -> Iterator[Case]:
    yield less(
        "the highest stable rate with a cost, against that without",
        formula(mean_S, mean_cost),
        formula(mean_S, 0),
    )


STATE_BLIND = Claim(
    id="queue.preemption.shrinks-stability",
    origin=Origin.NEW,
    source="Section 3, repaired",
    statement=(
        "If, as in MLPT, a job's positive mean resume cost does not depend on the queue's state, the "
        "stability region shrinks."
    ),
    uses=[MLPT_STABILITY.id],
    formula=highest_rate,
    checks=[Symbolic("every positive mean cost, from Lemma 4.2", falls_with_a_cost, proves=(WHOLE,))],
    mutants=[Mutant("ignores the cost", lambda mean_S, mean_cost: highest_rate(mean_S, 0))],
)

CLAIMS = (ANY_PREEMPTION, STATE_BLIND)
