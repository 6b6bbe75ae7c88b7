"""Conjecture: the threshold of two long coprime decode lengths grows as the cube of their mean.

For long coprime pairs, the threshold approaches mu^3 / (2 pi^2 p q).

Symbols.
- The threshold: the least integer from which every common integer input length is stable.
- p, q, mu: the shares of the two decode lengths, and the mean decode length.

There is no proof. The machine compares the law with the certified thresholds of five pairs. For one shorter
pair, it also follows a departure from the equilibrium in the simulator, on either side of the law.
"""

from fractions import Fraction
from functools import partial

from kvproof.evidence.toolkit import Claim, Exact, Observed, Origin
from kvproof.proofs.batching.support.credits import OPEN
from kvproof.proofs.batching.support.laws import (
    HALVED_DENOMINATOR,
    brackets_the_threshold,
    near_the_threshold,
)
from kvproof.proofs.batching.threshold.finite import THRESHOLD
from kvproof.theory.batching.formulas import cubic_law

LONG_PAIRS = (
    ((100, 101), "1/2"),
    ((101, 257), "1/2"),
    ((200, 301), "1/4"),
    ((499, 1000), "9/10"),
    ((2000, 2001), "1/2"),
)

CUBIC_LAW = Claim(
    id="batching.threshold.cubic-law",
    origin=Origin.CONJECTURE,
    source=OPEN,
    statement=(
        "For long coprime pairs of decode lengths, with shares p and q and mean length mu, the threshold "
        "(the input length from which they are always stable) approaches mu^3 / (2 pi^2 p q)."
    ),
    uses=[THRESHOLD.id],
    formula=cubic_law,
    checks=[
        Exact(
            "five pairs with lengths from 100 to 2001, to 0.5%",
            partial(near_the_threshold, mixes=LONG_PAIRS, margin=Fraction("0.005")),
        ),
        Observed("lengths 9 and 10, to 40%", partial(brackets_the_threshold, lengths=(9, 10))),
    ],
    mutants=[HALVED_DENOMINATOR],
)
