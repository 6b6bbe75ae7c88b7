"""Admitting only what will fit at every later step prevents eviction, but need not raise throughput.

Result. From an empty start, admitting

    max(0, min_d (M - U(d)) / W_d),    where U(d) = sum_(j >= 1) W_(j+d) y_j,

never evicts. But from there one class gets just the worst cycle's throughput, M / (L (l0 + L)).

Source. Derived here, with no claim to priority.

Symbols.
- l0, L, M: a class's input length, the greatest decode length, and the memory.
- W_j: the memory that a unit of admitted mass holds at stage j, which is 0 for j >= L. For one class,
  W_j = l0 + 1 + j below that.
- y_j: the mass at stage j just before admission.
- U(d): the memory that this mass will hold d = 0 .. L - 1 steps from now.
- u, u + v, W: in step 2, the values of U(d), M and W_d for one d.
- j, m: a stage, and a number of steps from it. In step 3, j + m = L - 1.

Argument.
1. Executing a step turns U(d + 1) into U(d).
2. The rule admits no more than keeps every U(d) within M. So from empty, U(1) <= M always holds, and nothing
   is evicted.
3. With one class, the first admission is bound by the last stage, and takes all of the memory there. So
   nothing more is admitted until that cohort has left, and M / (l0 + L) completes once in L steps.

The machine checks step 1 for one request, step 2 for one d, and step 3, with symbols. The induction over the
steps is left to the reader. It also compares the rule with the simulator's admissions, for four workloads.
"""

from collections.abc import Callable, Iterator

import sympy

from kvproof.evidence.toolkit import (
    WHOLE,
    Case,
    Claim,
    Mutant,
    Observed,
    Origin,
    Symbolic,
    Verdict,
    at_most,
    equal,
)
from kvproof.model.batching import BatchServer
from kvproof.proofs.batching.cycles.single_cohort import WORST, worst
from kvproof.proofs.batching.support.credits import DERIVED
from kvproof.proofs.batching.support.runs import cohorts, history, until_periodic
from kvproof.proofs.batching.support.wording import described
from kvproof.proofs.batching.support.workloads import MEMORY, VARIED, mix
from kvproof.theory.batching.formulas import look_ahead, safe_admission, tokens, weights
from kvproof.theory.numbers.systems import Value

l0, u, v = sympy.symbols("l_0 u v", nonnegative=True)
M, W = sympy.symbols("M W", positive=True)
L = sympy.Symbol("L", integer=True, positive=True)
j, m = sympy.symbols("j m", integer=True, nonnegative=True)

# The most that may be admitted for one d, from M, U(d) and W_d.
Limit = Callable[[Value, Value, Value], Value]


def never_overflows(limit: Limit) -> Iterator[Case]:
    # Step 1.
    yield equal(
        "a request's tokens m steps after the next step against m + 1 steps from now",
        tokens(l0, (j + 1) + m),
        tokens(l0, j + (m + 1)),
    )
    # Step 2. One d stands for all, since taking the least of their limits only lowers the memory held.
    yield at_most("U(d) after admission against M", u + W * limit(u + v, u, W), u + v)
    # Step 3.
    last_weight = tokens(l0, j + m)
    first_admission = limit(M, 0, last_weight)
    yield at_most("the last stage's limit against any stage's", first_admission, limit(M, 0, tokens(l0, j)))
    yield equal("the limit on later admissions against 0", limit(M, first_admission * last_weight, W), 0)
    yield equal(
        "the first admission over L against the worst cycle's throughput",
        limit(M, 0, tokens(l0, L - 1)) / L,
        worst(l0, M, L),
    )


def matches_the_simulator(limit: Limit) -> Iterator[Case]:
    for workload in VARIED:
        server = BatchServer(workload, MEMORY, look_ahead=True)
        for time, step in enumerate(history(server, None, 4 * workload.length), 1):
            predicted = look_ahead(weights(workload), MEMORY, cohorts(server, step.state), limit)
            yield equal(
                f"the predicted against the simulated (admitted, evicted) in step {time}, "
                f"for {described(workload)}",
                (predicted, 0),
                (step.admitted, step.evicted),
            )
    run = until_periodic(BatchServer(mix(2, 5), MEMORY, look_ahead=True))
    yield equal("one class's throughput against the worst cycle's", run.throughput, worst(2, MEMORY, 5))


LOOK_AHEAD = Claim(
    id="batching.admission.look-ahead",
    origin=Origin.NEW,
    source=DERIVED,
    statement=(
        "Let M be the memory, y_j the mass at stage j, and W_j the memory that a unit of admitted mass holds "
        "there. Admitting max(0, min_d (M - sum_(j>=1) W_(j+d) y_j) / W_d), where d counts steps ahead, "
        "never evicts from an empty start. But from there one class gets just the throughput of the worst "
        "cycle, which has a single cohort."
    ),
    uses=[WORST.id],
    expected=Verdict.PROVED,
    formula=safe_admission,
    checks=[
        Symbolic("every workload", never_overflows, proves=(WHOLE,)),
        Observed("four workloads, from empty", matches_the_simulator),
    ],
    mutants=[Mutant("ignores the cohorts present", lambda M, held, weight: M / weight)],
)
