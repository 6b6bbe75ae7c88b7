"""Whole requests that are admitted at an even pace, a little below x*, are never evicted.

Result. With one class, admitting floor((t + 1) r) - floor(t r) requests at step t never evicts from an empty
start, if r <= (M - l0 - L) / C.

Source. Derived here, with no claim to priority.

Symbols.
- l0, L, M: the input length, the decode length and the memory.
- W_j = l0 + 1 + j: the tokens that a request holds at stage j = 0 .. L - 1.
- C: the sum of the W_j. The fluid's equilibrium has the throughput x* = M / C.
- r: the mean number of requests admitted in a step.
- t, n: a step, and the number of stages that the run has reached in it, which is at most L.
- e: the fractional part of (t + 1 - n) r. It lies in [0, 1).
- older, due: the tokens that the stages from 1 up hold in step t, and the number of requests due in it.

Argument. Suppose that so far nothing was evicted, and every request was admitted when it was due.
1. Stage j then holds what was due in step t - j. With the requests that are due now, the first n stages hold
   at most r sum_(j < n) W_j + W_(n-1) e tokens.
2. That is at most M.
3. So the older requests fit, and the free memory has room for all that are due. The supposition therefore
   holds for one more step.

Coq proves the whole result in `Batching/Pacing.v`, for a server with the cap r: it admits all that are due,
and evicts none. Without Coq, the machine decides steps 1 and 2 for every l0, L, M, r, t and n, the first by
induction on n. It checks step 3 in the tightest case, which has n = L and the highest rate, and leaves the
induction over time to the reader. It also runs small servers at the highest such rate in the simulator.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import sympy
from sympy import Expr

from kvproof.evidence.toolkit import (
    Case,
    Claim,
    ForAll,
    Mutant,
    Observed,
    Origin,
    Symbolic,
    Verdict,
    at_most,
    equal,
)
from kvproof.proofs.batching.support.credits import DERIVED
from kvproof.proofs.batching.support.lemmas import Lemmas, summed, whenever
from kvproof.proofs.batching.support.runs import history
from kvproof.proofs.batching.support.whole_request_tie import WHOLE_REQUESTS_TIE
from kvproof.proofs.batching.support.whole_requests import SERVERS
from kvproof.proofs.batching.support.wording import described_server
from kvproof.proofs.support.coq import Kernel, coq
from kvproof.theory.batching.formulas import token_steps, tokens
from kvproof.theory.numbers.systems import Value

l0, r = sympy.symbols("l_0 r", nonnegative=True)
M = sympy.Symbol("M", positive=True)
L, n = sympy.symbols("L n", integer=True, positive=True)
t, due = sympy.symbols("t due", integer=True, nonnegative=True)

FITS = "the requests that were due in any L steps in a row fit in the memory"
NEVER_EVICTS = "a run from empty admits what is due, and never evicts"

STEPS = 40

RateLimit = Callable[[Value, Value, Value], Value]


def safe_rate(l0: Value, L: Value, M: Value) -> Value:
    return (M - l0 - L) / token_steps(l0, L)


def due_in(step: Expr) -> Expr:
    return sympy.floor((step + 1) * r) - sympy.floor(step * r)


def is_coqs_rate(limit: RateLimit) -> Case:
    return equal("Coq's highest rate against the formula", coq("safe_rate", l0, L, M), limit(l0, L, M))


def fits_in_memory(limit: RateLimit) -> Lemmas:
    held = summed(lambda j: tokens(l0, j) * due_in(t - j), 0, n - 1)
    e = (t + 1 - n) * r - sympy.floor((t + 1 - n) * r)
    bound = r * token_steps(l0, n) + tokens(l0, n - 1) * e
    # Step 1.
    yield at_most("the tokens held against their bound", held, bound)
    # Step 2.
    yield whenever((n <= L) & (r <= limit(l0, L, M)), at_most("that bound against M", bound, M))


def has_room(limit: RateLimit) -> Iterator[Case]:
    """Step 3, at the highest rate, and with the most tokens that step 1 then allows the older requests."""
    most_held = limit(l0, L, M) * token_steps(l0, L) + tokens(l0, L - 1)
    older = most_held - tokens(l0, 0) * due
    yield at_most("the requests due against those that fit", due, (M - older) / tokens(l0, 0))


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
    parts=(FITS, NEVER_EVICTS),
    formula=safe_rate,
    checks=[
        Kernel(
            "every l0, L, M and such r",
            "Batching/Pacing.v",
            "pacing",
            is_coqs_rate,
            ties=(WHOLE_REQUESTS_TIE,),
            proves=(FITS, NEVER_EVICTS),
        ),
        ForAll(fits_in_memory, proves=(FITS,)),
        Symbolic("every l0, L, M and such r, from one step", has_room, proves=(NEVER_EVICTS,)),
        Observed(
            f"those of {len(SERVERS)} servers with L <= 7 and M < 120 that allow a positive r, "
            "each at its highest r",
            never_evicts,
        ),
    ],
    mutants=[Mutant("allows r = x*", lambda l0, L, M: M / token_steps(l0, L))],
)
