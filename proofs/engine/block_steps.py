"""The blocks that a growing request holds, summed over its steps.

- B >= 1 is the number of tokens in a block, so t tokens take ceil(t / B) blocks.
- A length is written q B + r, with q >= 0 full blocks and 0 <= r <= B further tokens.
- S(q, r) is the sum of ceil(t / B) over t = 1 .. q B + r.

The result is S(q, r) = (q + 1) (q B + 2 r) / 2, which the library has as `blocks_up_to`.

The proof is by induction on the length. The empty sum is S(0, 0) = 0. While r < B, one more token lies in
block q + 1, and so adds q + 1. At r = B the length is that of (q + 1, 0), so the two values must be equal.
The machine checks these three identities for all q, r and B.
"""

from collections.abc import Callable, Iterator

import sympy

from kvproof.evidence.toolkit import WHOLE, Case, Claim, Mutant, Origin, Symbolic, Verdict, equal
from kvproof.proofs.engine.support.wording import DERIVED
from kvproof.theory.engine.bounds import blocks_up_to

q, r = sympy.symbols("q r", integer=True, nonnegative=True)
B = sympy.Symbol("B", integer=True, positive=True)

# S as a function of q, r and B.
BlockSum = Callable[[sympy.Expr, sympy.Expr, sympy.Expr], sympy.Expr]


def by_induction(S: BlockSum) -> Iterator[Case]:
    yield equal("no tokens", S(0, 0, B), 0)
    yield equal("one more token, in block q + 1", S(q, r + 1, B) - S(q, r, B), q + 1)
    yield equal("a full block", S(q, B, B), S(q + 1, 0, B))


BLOCK_STEPS = Claim(
    id="batching.engine.block-steps",
    origin=Origin.NEW,
    source=DERIVED,
    statement=(
        "Take q full blocks of B tokens and r further tokens, with 0 <= r <= B. The sum of ceil(t / B) over "
        "t = 1 .. q B + r is (q + 1) (q B + 2 r) / 2."
    ),
    expected=Verdict.PROVED,
    formula=blocks_up_to,
    checks=[Symbolic("every block size and length, by induction", by_induction, proves=(WHOLE,))],
    mutants=[
        Mutant("leaves out the last, partly filled block", lambda q, r, B: blocks_up_to(q, 0, B) + q * r)
    ],
)

CLAIMS = (BLOCK_STEPS,)
