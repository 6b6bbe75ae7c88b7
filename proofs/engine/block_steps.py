"""The blocks that a growing request holds, summed over its steps.

- B >= 1 is the number of tokens in a block, so t tokens take ceil(t / B) blocks.
- A length is written q B + r, with q >= 0 full blocks and 0 <= r <= B further tokens.
- S(q, r) is the sum of ceil(t / B) over t = 1 .. q B + r.

The result is S(q, r) = (q + 1) (q B + 2 r) / 2, which the library has as `blocks_up_to`.

The machine decides two formulas.
1. For every length n, the sum up to n is S(q, r) at q = ceil(n / B) - 1 and r = n - q B. The proof is by
   induction on n. This r is always positive, so the hypothesis that says so excludes no length. It is stated
   because the prover needs to see that r is a whole number above 0.
2. S(q, B) = S(q + 1, 0). A length that fills its last block can be written in these two ways, and every other
   length in just one.
"""

from collections.abc import Callable

import sympy

from kvproof.evidence.toolkit import Claim, ForAll, Mutant, Origin, Verdict, equal
from kvproof.proofs.batching.support.lemmas import Lemmas, summed
from kvproof.proofs.engine.support.wording import DERIVED
from kvproof.theory.engine.bounds import blocks_up_to

n = sympy.Symbol("n", integer=True, nonnegative=True)
q = sympy.Symbol("q", integer=True)
B = sympy.Symbol("B", integer=True, positive=True)

EARLIER_BLOCKS = sympy.ceiling(n / B) - 1
IN_LAST_BLOCK = n - B * EARLIER_BLOCKS

# S as a function of q, r and B.
BlockSum = Callable[[sympy.Expr, sympy.Expr, sympy.Expr], sympy.Expr]


def sums_the_blocks(S: BlockSum) -> Lemmas:
    blocks = summed(lambda t: sympy.ceiling(t / B), 1, n, index="t")
    yield equal("the blocks of each length against S", blocks, S(EARLIER_BLOCKS, IN_LAST_BLOCK, B))
    yield equal("a full block against an empty next one", S(q, B, B), S(q + 1, 0, B))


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
    checks=[ForAll(sums_the_blocks, given=[IN_LAST_BLOCK > 0])],
    mutants=[
        Mutant("leaves out the last, partly filled block", lambda q, r, B: blocks_up_to(q, 0, B) + q * r)
    ],
)

CLAIMS = (BLOCK_STEPS,)
