"""Conjecture: with two coprime decode lengths, no integer input length below the threshold is stable.

Terms.
- Stable: every root of the characteristic polynomial is strictly inside the unit circle.
- The spectral radius: the largest modulus of such a root.
- The threshold: the least integer from which every common integer input length is stable
  (claim batching.threshold.finite).

So the conjecture says that if an integer input length is stable, the next one is too. With seven decode
lengths that can fail (claim batching.threshold.monotone).

There is no proof. The machine tests every integer input up to one above the threshold: exactly for the
coprime pairs of lengths up to 8, and by following a departure from the equilibrium in the simulator for one
pair. It also searches longer pairs and other shares for a spectral radius that rises through 1.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import product

from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Observed, Origin, Searched, asserted
from kvproof.model.batching import Workload
from kvproof.proofs.batching.support.credits import OPEN
from kvproof.proofs.batching.support.departures import growth_rates
from kvproof.proofs.batching.support.searches import coprime_pairs, rough_radius
from kvproof.proofs.batching.support.thresholds import least_input
from kvproof.proofs.batching.support.wording import described, stable_or_not
from kvproof.proofs.batching.support.workloads import mix
from kvproof.proofs.batching.threshold.finite import THRESHOLD
from kvproof.theory.batching.stability import is_stable

# From a stable input length, another that must be stable too.
AlsoStable = Callable[[int], int]


def next_input(input_length: int) -> int:
    return input_length + 1


@cache
def exactly_stable(workload: Workload) -> bool:
    return is_stable(workload)


def carries_over(workload: Workload, other_input: int, stable_there: bool) -> Case:
    """The case that a stable workload is stable with the other input as well."""
    return asserted(
        stable_there,
        otherwise=f"The {described(workload)} are stable, but with input {other_input} they are not.",
    )


def follows_the_threshold(workload: Workload, threshold: int, stable: bool) -> Case:
    return asserted(
        stable == (workload.classes[0].input >= threshold),
        otherwise=f"The threshold is {threshold}, but {described(workload)} are {stable_or_not(stable)}.",
    )


def holds_up_to_the_threshold(also_stable: AlsoStable) -> Iterator[Case]:
    for pair, share in product(coprime_pairs(8), ("1/4", "1/2", "3/4")):
        threshold = least_input(pair, share)
        for input_length in range(threshold + 1):
            workload = mix(input_length, *pair, share=share)
            yield follows_the_threshold(workload, threshold, exactly_stable(workload))
            yield from holds_exactly(also_stable, pair, Fraction(share), input_length)


def holds_exactly(
    also_stable: AlsoStable, pair: Sequence[int], share: Fraction, input_length: int
) -> Iterator[Case]:
    workload = mix(input_length, *pair, share=str(share))
    if exactly_stable(workload):
        other = also_stable(input_length)
        yield carries_over(workload, other, exactly_stable(mix(other, *pair, share=str(share))))


def holds_in_the_simulator(also_stable: AlsoStable) -> Iterator[Case]:
    workloads = [mix(input_length, 2, 7) for input_length in range(20)]
    decays = [rate < 0 for rate in growth_rates(*workloads, steps=4000)]
    for input_length, workload in enumerate(workloads[:-1]):
        yield follows_the_threshold(workload, least_input((2, 7)), decays[input_length])
        if decays[input_length]:
            other = also_stable(input_length)
            yield carries_over(workload, other, decays[other])


def slack(also_stable: AlsoStable, pair: Sequence[int], share: float, input_length: int) -> float:
    """It is negative if the radius is below 1 at this input, and above 1 at the other."""
    shares = (share, 1 - share)
    radius = rough_radius(pair, shares, input_length)
    other_radius = rough_radius(pair, shares, also_stable(input_length))
    return max(radius - 1, 1 - other_radius)


MONOTONE_FOR_PAIRS = Claim(
    id="batching.threshold.monotone-for-pairs",
    origin=Origin.CONJECTURE,
    source=OPEN,
    statement=(
        "If two coprime decode lengths in any shares are stable with a common integer input length, they are "
        "stable with the next one too. So no integer input length below their threshold is stable."
    ),
    uses=[THRESHOLD.id],
    formula=next_input,
    checks=[
        Exact("every coprime pair up to 8, at three shares", holds_up_to_the_threshold),
        Observed("lengths 2 and 7", holds_in_the_simulator),
        Searched(
            slack,
            {"pair": coprime_pairs(14), "share": (0.01, 0.99), "input_length": range(41)},
            confirm=holds_exactly,
            evaluations=600,
            scope="coprime pairs up to 14, with shares from 0.01 to 0.99 and inputs up to 40",
        ),
    ],
    mutants=[Mutant("takes the input length 0 to be stable too", lambda input_length: 0)],
)
