"""Whole requests that are admitted at an even pace, a little below x*, are never evicted.

Result. With one class, admitting floor((t + 1) r) - floor(t r) requests at step t never evicts from an empty
start, if r <= (M - l0 - L) / C.

Source. Derived here, with no claim to priority.

Symbols.
- l0, L, M: the input length, the decode length and the memory.
- W_j = l0 + 1 + j: the tokens that a request holds at stage j = 0 .. L - 1.
- C: the sum of the W_j. The fluid's equilibrium has the throughput x* = M / C.
- r: the mean number of requests admitted in a step.
- e(j): the fractional part of t r, where t is j steps before the next step. It lies in [0, 1).
- n, m: the number of stages that the run has reached, and the whole number with L = n + m.
- u, v: the non-negative numbers with M = l0 + L + u and r = (M - l0 - L) / (C (1 + v)).

Argument.
1. Stage j holds r + e(j + 1) - e(j) requests. Summing by parts, the first n stages hold

       r sum_(j < n) W_j - W_0 e(0) - sum_(0 < j < n) (W_j - W_(j-1)) e(j) + W_(n-1) e(n)

   tokens.
2. What is subtracted is not negative, and e(n) < 1. So that is below r sum_(j < n) W_j + W_(n-1).
3. That is at most M.

The machine checks step 1 by induction on n, and step 3, with symbols. Step 2 is left to the reader. It also
runs small servers at the highest such rate in the simulator.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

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
)
from kvproof.proofs.batching.support.credits import DERIVED
from kvproof.proofs.batching.support.induction import sums_to
from kvproof.proofs.batching.support.runs import history
from kvproof.proofs.batching.support.whole_requests import SERVERS
from kvproof.proofs.batching.support.wording import described_server
from kvproof.proofs.support.sums import total
from kvproof.theory.batching.formulas import token_steps, tokens
from kvproof.theory.numbers.systems import Value

l0, u, v = sympy.symbols("l_0 u v", nonnegative=True)
r = sympy.Symbol("r", positive=True)
n = sympy.Symbol("n", integer=True, positive=True)
m = sympy.Symbol("m", integer=True, nonnegative=True)
e = sympy.Function("e")

STEPS = 40

RateLimit = Callable[[Value, Value, Value], Value]


def safe_rate(l0: Value, L: Value, M: Value) -> Value:
    return (M - l0 - L) / token_steps(l0, L)


def held_by_parts(stages: Expr) -> Expr:
    """The sum in step 1."""
    rises = total(lambda j: e(j) * (tokens(l0, j) - tokens(l0, j - 1)), 1, stages - 1)
    return r * token_steps(l0, stages) - tokens(l0, 0) * e(0) - rises + tokens(l0, stages - 1) * e(stages)


def fits_in_memory(limit: RateLimit) -> Iterator[Case]:
    # Step 1.
    yield from sums_to("the memory held", held_by_parts, lambda j: tokens(l0, j) * (r + e(j + 1) - e(j)))
    # Step 3.
    L = n + m
    M = l0 + L + u
    rate = limit(l0, L, M) / (1 + v)
    yield at_most("the most tokens held against M", rate * token_steps(l0, n) + tokens(l0, n - 1), M)


def never_evicts(limit: RateLimit) -> Iterator[Case]:
    for server in SERVERS:
        rate = limit(server.workload.classes[0].input, server.workload.length, server.memory)
        if rate <= 0:
            continue
        steps = history(replace(server, cap=rate), None, STEPS)
        admitted = sum(step.admitted for step in steps)
        evicted = sum(step.evicted for step in steps)
        yield equal(
            f"the predicted against the simulated (admitted, evicted) for {described_server(server)}",
            (math.floor(STEPS * rate), 0),
            (admitted, evicted),
        )


PACING = Claim(
    id="batching.integers.pacing",
    origin=Origin.NEW,
    source=DERIVED,
    statement=(
        "Let one class have input l0 and decode length L, let M be the memory, and let W_j = l0 + 1 + j for "
        "j < L. Admitting floor((t + 1) r) - floor(t r) whole requests at step t never evicts from empty, if "
        "the rate r <= (M - l0 - L) / sum W_j."
    ),
    expected=Verdict.PROVED,
    formula=safe_rate,
    checks=[
        Symbolic("every l0, L, M and such r", fits_in_memory, points=[{n: 3, m: 0, v: 0}], proves=(WHOLE,)),
        Observed(f"{len(SERVERS)} servers with L <= 7 and M < 120, at the highest such r", never_evicts),
    ],
    mutants=[Mutant("allows r = x*", lambda l0, L, M: M / token_steps(l0, L))],
)
