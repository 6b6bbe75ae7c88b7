"""The library finds the input length from which coprime decode lengths are always stable.

Result. For coprime decode lengths, a threshold that the library calls certified is the least integer from
which every common integer input length is stable. Stable means that all roots of the characteristic
polynomial are strictly inside the unit circle.

Source. Derived here, with no claim to priority.

Argument. Long enough inputs are stable (claim batching.roots.gcd), so there is such an integer. The verdict
can change only at a crossing, which is a real input length at which a root lies on the circle
(claim batching.threshold.crossing). So every integer above the highest crossing is stable.

The machine does not prove that the library's search is right. It compares the answer with exactly isolated
crossings, with the Schur-Cohn test, and with the growth of a departure from the equilibrium in the simulator.
It also tries random mixes of three lengths against the Schur-Cohn test.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache
from itertools import combinations, product

import sympy

from kvproof.batch.derivations import derive
from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Observed, Origin, equal, less
from kvproof.proofs.batching.classical import ROOT_COUNTING, SCHUR_COHN
from kvproof.proofs.batching.roots.gcd import GCD
from kvproof.proofs.batching.support.credits import DERIVED
from kvproof.proofs.batching.support.departures import growth_rates
from kvproof.proofs.batching.support.searches import trials
from kvproof.proofs.batching.support.thresholds import least_input, threshold_of
from kvproof.proofs.batching.support.wording import described, stable_or_not
from kvproof.proofs.batching.support.workloads import mix
from kvproof.proofs.batching.threshold.crossing import CROSSING
from kvproof.theory.batching.formulas import characteristic_polynomial
from kvproof.theory.polynomial.count import schur_cohn

# The threshold, from the decode lengths and the first one's share. With no share, all are equal.
ThresholdRule = Callable[[tuple[int, ...], str | None], int]

PAIRS = (
    ((1, 2), "1/2"),
    ((2, 3), "1/2"),
    ((3, 4), "1/2"),
    ((2, 5), "1/2"),
    ((2, 7), "1/10"),
    ((2, 7), "9/10"),
)


@cache
def above_the_last_crossing(lengths: tuple[int, ...], share: str) -> int:
    crossings = derive(lengths, [share, 1 - Fraction(share)]).crossings
    return int(sympy.floor(crossings[-1])) + 1


def passes_schur_cohn(input_length: int, lengths: tuple[int, ...], share: str | None) -> bool:
    return schur_cohn(characteristic_polynomial(mix(input_length, *lengths, share=share)))


def matches_the_exact_crossings(rule: ThresholdRule) -> Iterator[Case]:
    for lengths, share in PAIRS:
        threshold = rule(lengths, share)
        setting = f"lengths {lengths} with first share {share}"
        yield equal(
            f"the threshold against the first integer above the last crossing, for {setting}",
            threshold,
            above_the_last_crossing(lengths, share),
        )
        below = passes_schur_cohn(threshold - 1, lengths, share)
        at = passes_schur_cohn(threshold, lengths, share)
        yield equal(
            f"the found against the expected verdicts (just below the threshold, at it), for {setting}",
            (stable_or_not(below), stable_or_not(at)),
            ("unstable", "stable"),
        )


def matches_a_plain_search(rule: ThresholdRule) -> Iterator[Case]:
    """Short lengths have the thresholds 0 and 1, which the library's search treats separately."""
    for lengths, share in product(((1, 2), (1, 3), (2, 3)), ("1/4", "1/2", "3/5", "2/3", "9/10")):
        unstable = [l0 for l0 in range(20) if not passes_schur_cohn(l0, lengths, share)]
        yield equal(
            f"the threshold against a plain search, for lengths {lengths} with first share {share}",
            rule(lengths, share),
            max(unstable, default=-1) + 1,
        )


def separates_growth_from_decay(rule: ThresholdRule) -> Iterator[Case]:
    for lengths in ((3, 4), (3, 5), (2, 3, 7), (2, 7)):
        threshold = rule(lengths, None)
        below = mix(max(threshold - 1, 0), *lengths)
        at = mix(threshold, *lengths)
        rate_below, rate_at = growth_rates(below, at, steps=4000)
        yield less(f"0 against the growth rate of a departure, for {described(below)}", 0, rate_below)
        yield less(f"the growth rate of a departure against 0, for {described(at)}", rate_at, 0)


COPRIME_TRIPLES = [triple for triple in combinations(range(1, 13), 3) if math.gcd(*triple) == 1]


def wrong_verdict_nearby(rule: ThresholdRule, lengths: tuple[int, ...]) -> str | None:
    threshold = rule(lengths, None)
    for input_length in (*range(max(threshold - 1, 0), threshold + 3), 2 * threshold, 10 * threshold):
        stable = passes_schur_cohn(input_length, lengths, None)
        if stable != (input_length >= threshold):
            return (
                f"Decode lengths {lengths} are given the threshold {threshold}, but with input "
                f"{input_length} they are {stable_or_not(stable)}."
            )
    return None


def last_crossing_rounded_down(lengths: tuple[int, ...], share: str | None) -> int:
    return math.floor(threshold_of(lengths, share).crossing or 0)


THRESHOLD = Claim(
    id="batching.threshold.finite",
    origin=Origin.NEW,
    source=DERIVED,
    statement=(
        "For coprime decode lengths, a threshold that the library calls certified is the least integer from "
        "which every common integer input length is stable."
    ),
    uses=[GCD.id, CROSSING.id, SCHUR_COHN.id, *ROOT_COUNTING],
    formula=least_input,
    checks=[
        Exact("six pairs, against exact root isolation and Schur-Cohn", matches_the_exact_crossings),
        Exact(
            "15 mixes of lengths up to 3, against Schur-Cohn at each input below 20", matches_a_plain_search
        ),
        Observed("four mixes, at the threshold and just below it", separates_growth_from_decay),
        trials(
            "three coprime lengths up to 12 in equal shares",
            wrong_verdict_nearby,
            {"lengths": COPRIME_TRIPLES},
            evaluations=15,
        ),
    ],
    mutants=[Mutant("rounds the last crossing down", last_crossing_rounded_down)],
)
