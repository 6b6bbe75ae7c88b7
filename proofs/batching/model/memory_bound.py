"""Memory bounds the throughput under every policy.

Result. Under every rule for admission and eviction, sum_k T_k C_k <= M. So x* is the best throughput among
those that complete requests in the shares p_k.

Source. Known from accounts of R. Ao, J. Dong, G. Luo and D. Simchi-Levi, "Service-Induced Congestion in
Memory-Constrained LLM Serving", arXiv:2606.15555.

Symbols.
- l0_k, l_k, p_k: the input length, the decode length and the share of class k.
- T_k: the mass of class k that completes in a step, in the long run.
- C_k = l_k (l0_k + (l_k + 1) / 2): the tokens that a request of class k holds, summed over its steps.
- M, x*: the memory, and the equilibrium's throughput M / sum_k p_k C_k (claim batching.equilibrium).
- l0, j: the input length and the stage of one request, which holds l0 + 1 + j tokens.

Argument. Credit each request in the server with the tokens that it has held, step by step.
1. At stage j its credit is the formula for C with the length j + 1, which is positive.
2. A step adds at most M to the total credit. A completion removes C_k, an eviction removes a non-negative
   amount, and the total is never negative. So completions remove at most M a step in the long run.
3. If T_k = T p_k for a total throughput T, that says T <= x*.

The machine checks step 1 by induction on the stage. Steps 2 and 3 are left to the reader. It also checks the
bound on the first 100 steps from empty, for four workloads under three admission rules.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

import sympy
from sympy import Expr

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
    less,
)
from kvproof.model.batching import BatchServer
from kvproof.proofs.batching.model.equilibrium import EQUILIBRIUM
from kvproof.proofs.batching.support.credits import KNOWN
from kvproof.proofs.batching.support.runs import history
from kvproof.proofs.batching.support.wording import described
from kvproof.proofs.batching.support.workloads import MEMORY, VARIED
from kvproof.theory.batching.formulas import equilibrium, token_steps
from kvproof.theory.numbers.systems import Value

l0 = sympy.Symbol("l_0", nonnegative=True)
j = sympy.Symbol("j", integer=True, nonnegative=True)

# C, from a class's input length and decode length.
TokenSteps = Callable[[Value, Value], Value]


def accounts_for_memory(C: TokenSteps) -> Iterator[Case]:
    def credit(stage: Expr) -> Expr:
        return C(l0, stage + 1)

    yield equal("a new request's credit against its tokens", credit(sympy.S.Zero), l0 + 1)
    yield equal("a request's gain in credit against its tokens", credit(j + 1) - credit(j), l0 + 1 + (j + 1))
    yield less("0 against a request's credit", 0, credit(j))


def holds_in_the_simulator(C: TokenSteps) -> Iterator[Case]:
    for workload in VARIED:
        servers = {
            "greedy": BatchServer(workload, MEMORY),
            "capped": BatchServer(workload, MEMORY, cap=equilibrium(workload, MEMORY)),
            "look-ahead": BatchServer(workload, MEMORY, look_ahead=True),
        }
        for rule, server in servers.items():
            steps = history(server, None, 100)
            used = Fraction(0)
            for k, c in enumerate(workload.classes):
                throughput = sum(step.completed[k] for step in steps) / len(steps)
                used += throughput * C(c.input, c.length)
            yield at_most(
                f"sum T_k C_k against M under {rule} admission, for {described(workload)}", used, MEMORY
            )


MEMORY_BOUND = Claim(
    id="batching.memory-bound",
    title="Memory bounds the throughput",
    origin=Origin.PAPER,
    source=KNOWN,
    statement=(
        "Let M be the memory, and C_k the tokens that a request of class k holds, summed over its steps. "
        "Under every policy the long-run class throughputs T_k obey sum T_k C_k <= M. So the equilibrium's "
        "throughput x* is the best among those that complete requests in the workload's shares."
    ),
    uses=[EQUILIBRIUM.id],
    expected=Verdict.PROVED,
    formula=token_steps,
    checks=[
        Symbolic(
            "every workload and every admission and eviction rule", accounts_for_memory, proves=(WHOLE,)
        ),
        Observed("four workloads under three admission rules", holds_in_the_simulator),
    ],
    mutants=[
        Mutant("charges a request its final size at every step", lambda l0, length: length * (l0 + length))
    ],
)
