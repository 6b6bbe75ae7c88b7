"""Conjecture: a narrow range of decode lengths has a threshold that grows as the cube of their mean.

For a narrow range of consecutive lengths, the threshold is roughly mu^3 / (2 pi^2 variance).

Symbols.
- The threshold: the least integer from which every common integer input length is stable.
- mu, variance: the mean and the variance of the decode length.

There is no proof. The machine compares the law with the certified thresholds of three uniform ranges. For one
shorter range, it also follows a departure from the equilibrium in the simulator, on either side of the law.
"""

from fractions import Fraction
from functools import partial

from kvproof.evidence.toolkit import Claim, Exact, Observed, Origin
from kvproof.proofs.batching.support.credits import OPEN
from kvproof.proofs.batching.support.laws import (
    HALVED_DENOMINATOR,
    Mix,
    brackets_the_threshold,
    near_the_threshold,
)
from kvproof.proofs.batching.threshold.finite import THRESHOLD
from kvproof.theory.batching.formulas import cubic_law


def uniform_range(shortest: int, longest: int) -> Mix:
    return tuple(range(shortest, longest + 1)), None


RANGES = (uniform_range(90, 110), uniform_range(195, 205), uniform_range(480, 520))

NARROW = Claim(
    id="batching.distributions.narrow",
    origin=Origin.CONJECTURE,
    source=OPEN,
    statement=(
        "For a narrow range of consecutive decode lengths with mean mu, the threshold (the input length from "
        "which they are always stable) is roughly mu^3 / (2 pi^2 variance)."
    ),
    uses=[THRESHOLD.id],
    formula=cubic_law,
    checks=[
        Exact(
            "uniform lengths on 90..110, 195..205 and 480..520, to 6%",
            partial(near_the_threshold, mixes=RANGES, margin=Fraction("0.06")),
        ),
        Observed("uniform lengths on 11..13, to 40%", partial(brackets_the_threshold, lengths=(11, 12, 13))),
    ],
    mutants=[HALVED_DENOMINATOR],
)
