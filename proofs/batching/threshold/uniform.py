"""Decode lengths that are uniform from 1 up need an input of only one token to be stable.

Observation. For each n from 2 to 30, decode lengths uniform on 1..n have the threshold 1. The threshold is
the least integer from which every common integer input length is stable.

There is no argument, and nothing is claimed for larger n. The machine computes each certified threshold. For
three values of n, it also checks that a departure from the equilibrium decays in the simulator at that input.
"""

from collections.abc import Callable, Iterator

from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Observed, Origin, equal, less
from kvproof.proofs.batching.support.credits import OBSERVED
from kvproof.proofs.batching.support.departures import growth_rates
from kvproof.proofs.batching.support.thresholds import least_input
from kvproof.proofs.batching.support.workloads import mix
from kvproof.proofs.batching.threshold.finite import THRESHOLD

ThresholdRule = Callable[[int], int]


def uniform_threshold(n: int) -> int:
    return 1


def matches_the_library(threshold: ThresholdRule) -> Iterator[Case]:
    for n in range(2, 31):
        lengths = tuple(range(1, n + 1))
        yield equal(
            f"the stated against the certified threshold at n = {n}", threshold(n), least_input(lengths)
        )


def decays_in_the_simulator(threshold: ThresholdRule) -> Iterator[Case]:
    for n in (2, 5, 10):
        (rate,) = growth_rates(mix(threshold(n), *range(1, n + 1)))
        yield less(f"the growth rate of a departure against a slow decay, at n = {n}", rate, -1e-3)


UNIFORM = Claim(
    id="batching.distributions.uniform",
    origin=Origin.NEW,
    source=OBSERVED,
    statement=(
        "For each n from 2 to 30, decode lengths uniform on 1..n have the threshold 1. That is the least "
        "integer from which every common integer input length is stable."
    ),
    uses=[THRESHOLD.id],
    formula=uniform_threshold,
    checks=[Exact("n = 2 to 30", matches_the_library), Observed("n = 2, 5 and 10", decays_in_the_simulator)],
    mutants=[Mutant("takes the threshold to be 0", lambda n: 0)],
)
