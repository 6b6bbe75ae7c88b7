"""Conjecture: a mix whose decode lengths have an odd gcd above 1 is unstable at every input length.

Unstable means here that the characteristic polynomial has a root outside the unit circle, so that a small
departure from the equilibrium grows. For long inputs this is proved (claim batching.roots.gcd), and for an
even gcd it is proved at every input length (claim batching.roots.even-gcd).

There is no argument for an odd gcd and short inputs. The machine only tries mixes of two classes with a
common input length l0: it counts their roots exactly, and follows a departure in the simulator for three.
"""

import math
from collections.abc import Callable, Iterator
from itertools import combinations, product

from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Observed, Origin, equal
from kvproof.model.batching import Workload
from kvproof.proofs.batching.model.recurrence import RECURRENCE
from kvproof.proofs.batching.support.credits import OPEN
from kvproof.proofs.batching.support.departures import growth_rates
from kvproof.proofs.batching.support.wording import described, growth_or_not
from kvproof.proofs.batching.support.workloads import mix
from kvproof.theory.batching.stability import root_counts

InstabilityRule = Callable[[Workload], bool]


def has_common_factor(workload: Workload) -> bool:
    return workload.gcd > 1


def matches_the_exact_count(unstable: InstabilityRule) -> Iterator[Case]:
    for pair in combinations(range(3, 28), 2):
        gcd = math.gcd(*pair)
        if gcd == 1 or gcd % 2 == 0:
            continue
        for l0, share in product((0, 1, 3, 30), ("1/10", "1/2", "9/10")):
            workload = mix(l0, *pair, share=share)
            outside, _ = root_counts(workload)
            yield equal(
                f"the prediction against the exact roots for {described(workload)}",
                growth_or_not(unstable(workload)),
                growth_or_not(outside > 0),
            )


ODD_MIXES = (mix(0, 3, 6), mix(1, 3, 12, share="9/10"), mix(3, 5, 15))


def predicts_growth(unstable: InstabilityRule) -> Iterator[Case]:
    for workload, rate in zip(ODD_MIXES, growth_rates(*ODD_MIXES), strict=True):
        yield equal(
            f"the prediction against a simulated departure for {described(workload)}",
            growth_or_not(unstable(workload)),
            growth_or_not(rate > 0),
        )


ODD_GCD = Claim(
    id="batching.roots.odd-gcd",
    origin=Origin.CONJECTURE,
    source=OPEN,
    statement="A mix whose decode lengths have an odd gcd above 1 is unstable at every input length.",
    uses=[RECURRENCE.id],
    formula=has_common_factor,
    checks=[
        Exact("all such pairs up to 27, at three shares and l0 = 0, 1, 3 and 30", matches_the_exact_count),
        Observed("three such mixes", predicts_growth),
    ],
    mutants=[Mutant("needs an even gcd", lambda workload: workload.gcd % 2 == 0)],
)
