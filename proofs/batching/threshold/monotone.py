"""Conjecture: no integer input length below the threshold is stable.

The threshold of coprime decode lengths is the least integer from which every common integer input length is
stable (claim batching.threshold.finite). So the input just below it is unstable, but the definition says
nothing of shorter ones.

There is no proof. The machine tests every integer input up to one above the threshold: exactly for the
coprime pairs of lengths up to 8, and by following a departure from the equilibrium in the simulator for one
pair.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations, product

from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Observed, Origin, equal
from kvproof.proofs.batching.support.credits import OPEN
from kvproof.proofs.batching.support.departures import growth_rates
from kvproof.proofs.batching.support.thresholds import least_input
from kvproof.proofs.batching.support.wording import described, stable_or_not
from kvproof.proofs.batching.support.workloads import mix
from kvproof.proofs.batching.threshold.finite import THRESHOLD
from kvproof.theory.batching.stability import is_stable

# Whether an input length is stable, given the threshold.
StabilityRule = Callable[[int, int], bool]

exactly_stable = cache(is_stable)


def reaches_the_threshold(input_length: int, threshold: int) -> bool:
    return input_length >= threshold


def matches_the_exact_test(stable: StabilityRule) -> Iterator[Case]:
    coprime_pairs = [pair for pair in combinations(range(1, 9), 2) if math.gcd(*pair) == 1]
    for pair, share in product(coprime_pairs, ("1/4", "1/2", "3/4")):
        threshold = least_input(pair, share)
        for input_length in range(threshold + 2):
            workload = mix(input_length, *pair, share=share)
            yield equal(
                f"the prediction against the exact test for {described(workload)}",
                stable_or_not(stable(input_length, threshold)),
                stable_or_not(exactly_stable(workload)),
            )


def predicts_decay(stable: StabilityRule) -> Iterator[Case]:
    threshold = least_input((2, 7))
    workloads = [mix(input_length, 2, 7) for input_length in range(20)]
    for input_length, rate in enumerate(growth_rates(*workloads, steps=4000)):
        yield equal(
            f"the prediction against a simulated departure for {described(workloads[input_length])}",
            stable_or_not(stable(input_length, threshold)),
            stable_or_not(rate < 0),
        )


MONOTONE = Claim(
    id="batching.threshold.monotone",
    origin=Origin.CONJECTURE,
    source=OPEN,
    statement=(
        "For coprime decode lengths, the threshold is the least integer from which every common integer "
        "input length is stable. No integer input length below it is stable."
    ),
    uses=[THRESHOLD.id],
    formula=reaches_the_threshold,
    checks=[
        Exact("every coprime pair up to 8, at three shares", matches_the_exact_test),
        Observed("lengths 2 and 7", predicts_decay),
    ],
    mutants=[
        Mutant(
            "takes the input length 0 to be stable too",
            lambda input_length, threshold: input_length >= threshold or input_length == 0,
        )
    ],
)
