"""The server has exactly one fixed point, which is called the equilibrium.

Result. The only fixed point has the same mass at every stage,

    y_j = x* = M / sum_k p_k C_k,    where C_k = l_k (l0_k + (l_k + 1) / 2).

Its throughput is x*.

Source. Known from accounts of R. Ao, J. Dong, G. Luo and D. Simchi-Levi, "Service-Induced Congestion in
Memory-Constrained LLM Serving", arXiv:2606.15555.

Symbols.
- l0_k, l_k, p_k: the input length, the decode length and the share of class k.
- M: the memory.
- y_j: the mass at stage j, of which class k has p_k y_j (claim batching.model.cohort-form).
- W_j: the weight of stage j, which is the sum of p_k (l0_k + 1 + j) over the classes with l_k > j.
- C_k: the tokens that a request of class k holds, summed over its steps.
- l0, W, x: in the symbolic check, one class's input length, one stage's weight and every stage's mass.
- u: the total weight of the lower stages in step 2, and of all but stage 0 in step 4.
- v, epsilon: the mass that fits at a stage that is cut, and the positive mass that it loses.

Argument.
1. C_k is the sum of l0_k + 1 + j over j < l_k. So the weights sum to M / x*.
2. With x* at every stage, the room at a stage is x* times the weight of it and of the lower ones. So no stage
   is cut by eviction.
3. A stage that is cut leaves no room, so nothing is admitted. A fixed point that admits nothing is empty, but
   the empty state does admit something. So at a fixed point nothing is cut, and all stages are equal.
4. Equal stages admit their own mass only if that mass is x*. Each class then completes p_k x* in a step.

The machine checks step 1 by induction on the length, and the equations and signs of steps 2 to 4 for one
stage. The reasoning that joins them is left to the reader. It also checks that the simulator stays at this
state, for four workloads.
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
    equal,
    less,
)
from kvproof.model.batching import BatchServer
from kvproof.proofs.batching.model.cohort_form import COHORT_FORM
from kvproof.proofs.batching.support.credits import KNOWN
from kvproof.proofs.batching.support.eviction import least
from kvproof.proofs.batching.support.induction import sums_to
from kvproof.proofs.batching.support.runs import cohorts, history
from kvproof.proofs.batching.support.wording import described
from kvproof.proofs.batching.support.workloads import MEMORY, VARIED
from kvproof.theory.batching.cohorts import kept
from kvproof.theory.batching.formulas import token_steps
from kvproof.theory.numbers.systems import Value

M, W, x, epsilon = sympy.symbols("M W x epsilon", positive=True)
l0, u, v = sympy.symbols("l_0 u v", nonnegative=True)

# C, from a class's input length and decode length.
TokenSteps = Callable[[Value, Value], Value]


def is_the_only_fixed_point(C: TokenSteps) -> Iterator[Case]:
    # Step 1.
    yield from sums_to("C", lambda length: C(l0, length), lambda j: l0 + 1 + j)
    # Step 2.
    yield equal(
        "the mass that a stage keeps at equilibrium against what enters", kept(x, x * (W + u), W, least), x
    )
    # Step 3.
    room = W * v
    yield equal("the room that a cut stage leaves against 0", room - W * kept(v + epsilon, room, W, least), 0)
    yield less("0 against the mass that the empty state admits", 0, M / W)
    # Step 4.
    admitted = (M - x * u) / W
    x_star = M / (u + W)
    yield equal(
        "the mass admitted less x, against a multiple of x* - x", admitted - x, (u + W) / W * (x_star - x)
    )


def is_fixed_in_the_simulator(C: TokenSteps) -> Iterator[Case]:
    for workload in VARIED:
        x_star = MEMORY / sum(c.share * C(c.input, c.length) for c in workload.classes)
        start = (x_star,) * workload.length
        server = BatchServer(workload, MEMORY)
        (step,) = history(server, start, 1)
        yield equal(
            f"the state after a step against the equilibrium, for {described(workload)}",
            cohorts(server, step.state),
            start,
        )
        yield equal(f"the mass completed against x*, for {described(workload)}", sum(step.completed), x_star)


EQUILIBRIUM = Claim(
    id="batching.equilibrium",
    title="The equilibrium and its throughput",
    origin=Origin.PAPER,
    source=KNOWN,
    statement=(
        "Let class k have input l0_k, decode length l_k and share p_k, and let M be the memory. The only "
        "fixed point has the mass x* = M / sum p_k C_k at every stage, with C_k = l_k "
        "(l0_k + (l_k + 1) / 2). Its throughput is x*."
    ),
    uses=[COHORT_FORM.id],
    expected=Verdict.PROVED,
    formula=token_steps,
    checks=[
        Symbolic("every workload, by induction on each length", is_the_only_fixed_point, proves=(WHOLE,)),
        Observed("four workloads", is_fixed_in_the_simulator),
    ],
    mutants=[
        Mutant("counts a stage's tokens from l0, not l0 + 1", lambda l0, length: token_steps(l0 - 1, length))
    ],
)
