"""Conjecture: the threshold of two long coprime decode lengths grows as the cube of their mean.

For coprime pairs, the ratio of mu^3 / (2 pi^2 p q) to the threshold tends to 1 as the lengths grow. It is
within 0.5% of 1 once both lengths are at least 100.

Symbols.
- The threshold: the least integer from which every common integer input length is stable.
- p, q, mu: the shares of the two decode lengths, and the mean decode length.

There is no proof, and the machine checks only the 0.5%. It compares the law with the certified thresholds of
five pairs, and searches other pairs and shares for a larger error. For one shorter pair, it also follows a
departure from the equilibrium in the simulator, on either side of the law.
"""

import math
from fractions import Fraction
from functools import partial

from kvproof.evidence.toolkit import Claim, Exact, Observed, Origin, Searched
from kvproof.proofs.batching.support.credits import OPEN
from kvproof.proofs.batching.support.laws import (
    HALVED_DENOMINATOR,
    Law,
    brackets_the_threshold,
    near_the_threshold,
    relative_error,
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

MARGIN = Fraction("0.005")


def slack(law: Law, shorter: int, gap: int, percent: int) -> Fraction:
    """The longer length is the first that is coprime to the shorter, and exceeds it by at least `gap`."""
    longer = shorter + gap
    while math.gcd(shorter, longer) > 1:
        longer += 1
    return MARGIN - relative_error(law, (shorter, longer), f"{percent}/100")


CUBIC_LAW = Claim(
    id="batching.threshold.cubic-law",
    origin=Origin.CONJECTURE,
    source=OPEN,
    statement=(
        "For coprime pairs of decode lengths, with shares p and q and mean length mu, the ratio of mu^3 / (2 "
        "pi^2 p q) to the threshold (the input length from which they are always stable) tends to 1 as the "
        "lengths grow. It is within 0.5% of 1 once both are at least 100."
    ),
    uses=[THRESHOLD.id],
    formula=cubic_law,
    checks=[
        Exact(
            "five pairs with lengths from 100 to 2001, to 0.5%",
            partial(near_the_threshold, mixes=LONG_PAIRS, margin=MARGIN),
        ),
        Observed("lengths 9 and 10, to 40%", partial(brackets_the_threshold, lengths=(9, 10))),
        Searched(
            slack,
            {"shorter": range(100, 151), "gap": range(1, 201), "percent": range(1, 100)},
            evaluations=12,
            scope="pairs with lengths from 100 to about 350, and shares from 0.01 to 0.99",
        ),
    ],
    mutants=[HALVED_DENOMINATOR],
)
