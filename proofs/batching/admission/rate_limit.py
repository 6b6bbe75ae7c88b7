"""A cap on admissions at the equilibrium's rate or below stops all eviction.

Result. From any start that fits in memory, with admissions capped at x* or less, eviction stops within L
steps and every stage holds the cap within 2L.

Source. Known from accounts of R. Ao, J. Dong, G. Luo and D. Simchi-Levi, "Service-Induced Congestion in
Memory-Constrained LLM Serving", arXiv:2606.15555. The time bounds are derived here.

Symbols.
- L, M: the greatest decode length, and the memory.
- The weight of a stage: the memory that a unit of admitted mass holds there.
- x*: the equilibrium's throughput, which is M over the sum of the weights (claim batching.equilibrium).
- W: the weight of any one stage in steps 1 and 2, and of stage 0 in step 3.
- x, u, v: any positive number and any two non-negative ones. In step 3, u is the total weight of the stages
  from 1 up, and the cap is x* / (1 + v).

Argument.
1. A step never adds to a cohort, which is the mass that was admitted in one step. So from step L on, every
   cohort is at most the cap.
2. Each stage then holds at most its weight times the cap.
3. So the stages from 1 up leave room for a whole cap more. Nothing is evicted, and the cap is admitted.
4. L steps later, every stage holds the cap.

The machine checks the inequalities of steps 1 to 3 with symbols, and leaves the counting of steps to the
reader. It also checks both time bounds in the simulator, for four workloads with two caps and five starts.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import product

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
from kvproof.proofs.batching.model.equilibrium import EQUILIBRIUM
from kvproof.proofs.batching.support.credits import KNOWN
from kvproof.proofs.batching.support.eviction import least
from kvproof.proofs.batching.support.runs import cohorts, history
from kvproof.proofs.batching.support.wording import described
from kvproof.proofs.batching.support.workloads import MEMORY, VARIED, full_starts
from kvproof.theory.batching.cohorts import kept
from kvproof.theory.batching.formulas import weights
from kvproof.theory.numbers.systems import Value

M, W, x = sympy.symbols("M W x", positive=True)
u, v = sympy.symbols("u v", nonnegative=True)

CapLimit = Callable[[Value, Value], Value]


def highest_cap(M: Value, total_weight: Value) -> Value:
    return M / total_weight


def leaves_room_for_the_cap(limit: CapLimit) -> Iterator[Case]:
    # Step 1.
    yield at_most("a cohort that fits, after against before a step", kept(x, W * x + u, W, least), x)
    yield at_most("a cohort that is cut, after against before a step", kept(x + u, W * u, W, least), x + u)
    # Step 2, for the mass v and the cap v + u.
    yield at_most("the tokens at a stage against its weight times the cap", W * v, W * (v + u))
    # Step 3.
    cap = limit(M, W + u) / (1 + v)
    room = M - u * cap
    yield at_most("0 against the room that the stages from 1 up leave", 0, room)
    yield equal("the mass admitted against the cap", least(cap, room / W), cap)


def settles_in_the_simulator(limit: CapLimit) -> Iterator[Case]:
    for workload, part in product(VARIED, (1, Fraction(2, 3))):
        L = workload.length
        cap = part * limit(MEMORY, sum(weights(workload)))
        server = BatchServer(workload, MEMORY, cap=cap)
        for start in full_starts(workload, 5):
            steps = history(server, start, 3 * L)
            yield equal(
                f"the mass evicted from step L on against 0, for {described(workload)}",
                sum(step.evicted for step in steps[L - 1 :]),
                0,
            )
            yield equal(
                f"the masses after 2L steps against the cap, for {described(workload)}",
                cohorts(server, steps[2 * L - 1].state),
                (cap,) * L,
            )


RATE_LIMIT = Claim(
    id="batching.admission.rate-limit",
    title="A rate limit stops eviction",
    origin=Origin.PAPER,
    source=f"{KNOWN}; the time bounds are derived here",
    statement=(
        "Let L be the greatest decode length, and x* the equilibrium's throughput. With admissions capped at "
        "x* or less, eviction stops within L steps and every stage holds the cap within 2L."
    ),
    assumptions=["The start fits in memory."],
    uses=[EQUILIBRIUM.id],
    expected=Verdict.PROVED,
    formula=highest_cap,
    checks=[
        Symbolic(
            "every workload, start and such cap", leaves_room_for_the_cap, points=[{v: 0}], proves=(WHOLE,)
        ),
        Observed("four workloads, two caps and five starts", settles_in_the_simulator),
    ],
    mutants=[
        Mutant("allows 5% above x*", lambda M, total_weight: Fraction(21, 20) * highest_cap(M, total_weight))
    ],
)
