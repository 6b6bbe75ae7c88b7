"""Conjecture: two decode lengths with an odd gcd above 1 are unstable at every common input length.

Unstable means here that the characteristic polynomial has a root outside the unit circle, so that a small
departure from the equilibrium grows. The spectral radius is the largest modulus of a root, and l0 is the
input length.

For long inputs this is proved (claim batching.roots.gcd). With thousands of decode lengths it can fail
(claim batching.roots.odd-gcd).

There is no argument for two lengths and short inputs. The machine counts the roots exactly on a grid of such
mixes, and follows a departure in the simulator for three. It also searches the shares and inputs between the
points of the grid for the least spectral radius.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import combinations, product

from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Observed, Origin, Searched, equal
from kvproof.model.batching import Workload
from kvproof.proofs.batching.classical import ROOT_COUNTING
from kvproof.proofs.batching.model.recurrence import RECURRENCE
from kvproof.proofs.batching.support.credits import OPEN
from kvproof.proofs.batching.support.departures import growth_rates
from kvproof.proofs.batching.support.searches import rough_radius
from kvproof.proofs.batching.support.wording import described, growth_or_not
from kvproof.proofs.batching.support.workloads import mix
from kvproof.theory.batching.stability import root_counts

InstabilityRule = Callable[[Workload], bool]


def has_common_factor(workload: Workload) -> bool:
    return workload.gcd > 1


def has_odd_gcd_above_one(pair: tuple[int, int]) -> bool:
    gcd = math.gcd(*pair)
    return gcd > 1 and gcd % 2 == 1


ODD_PAIRS = [pair for pair in combinations(range(3, 28), 2) if has_odd_gcd_above_one(pair)]


def matches_the_count_at(
    unstable: InstabilityRule, pair: tuple[int, int], share: Fraction, l0: Fraction
) -> Iterator[Case]:
    workload = mix(l0, *pair, share=str(share))
    outside, _ = root_counts(workload)
    yield equal(
        f"the prediction against the exact roots for {described(workload)}",
        growth_or_not(unstable(workload)),
        growth_or_not(outside > 0),
    )


def matches_the_exact_count(unstable: InstabilityRule) -> Iterator[Case]:
    for pair, share, l0 in product(ODD_PAIRS, ("1/10", "1/2", "9/10"), (0, 1, 3, 30)):
        yield from matches_the_count_at(unstable, pair, Fraction(share), Fraction(l0))


def slack(unstable: InstabilityRule, pair: tuple[int, int], share: float, l0: float) -> float:
    """How far the spectral radius is from 1, on the side that the rule predicts."""
    excess = rough_radius(pair, (share, 1 - share), l0) - 1
    workload = mix(Fraction(l0), *pair, share=str(Fraction(share)))
    return excess if unstable(workload) else -excess


ODD_MIXES = (mix(0, 3, 6), mix(1, 3, 12, share="9/10"), mix(3, 5, 15))


def predicts_growth(unstable: InstabilityRule) -> Iterator[Case]:
    for workload, rate in zip(ODD_MIXES, growth_rates(*ODD_MIXES), strict=True):
        yield equal(
            f"the prediction against a simulated departure for {described(workload)}",
            growth_or_not(unstable(workload)),
            growth_or_not(rate > 0),
        )


ODD_GCD_FOR_PAIRS = Claim(
    id="batching.roots.odd-gcd-for-pairs",
    origin=Origin.CONJECTURE,
    source=OPEN,
    statement=(
        "Two decode lengths with an odd gcd above 1, in any shares, are unstable at every common input "
        "length."
    ),
    uses=[RECURRENCE.id, *ROOT_COUNTING],
    formula=has_common_factor,
    checks=[
        Exact("all such pairs up to 27, at three shares and l0 = 0, 1, 3 and 30", matches_the_exact_count),
        Observed("three such mixes", predicts_growth),
        Searched(
            slack,
            {"pair": ODD_PAIRS, "share": (0.001, 0.999), "l0": (0, 10)},
            confirm=matches_the_count_at,
            evaluations=300,
            scope="those pairs, with shares from 0.001 to 0.999 and real inputs up to 10",
        ),
    ],
    mutants=[Mutant("needs an even gcd", lambda workload: workload.gcd % 2 == 0)],
)
