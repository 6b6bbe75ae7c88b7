"""The tests that the conjectured laws for the threshold share.

A law estimates the threshold from the mean decode length and a measure of spread. The spread is the product
of the shares for two lengths, and the variance of the decode length for more.
"""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction

from kvproof.evidence.toolkit import Case, Mutant, at_most, less
from kvproof.proofs.batching.support.departures import growth_rates
from kvproof.proofs.batching.support.thresholds import least_input
from kvproof.proofs.batching.support.workloads import mix
from kvproof.theory.batching.formulas import cubic_law

# The estimate, from the mean and the spread.
Law = Callable[[Fraction, Fraction], float]
# The decode lengths, and the first one's share unless all shares are equal.
Mix = tuple[tuple[int, ...], str | None]

HALVED_DENOMINATOR = Mutant("has pi^2 for 2 pi^2", lambda mean, spread: 2 * cubic_law(mean, spread))


def estimate(law: Law, lengths: tuple[int, ...], share: str | None = None) -> float:
    classes = mix(0, *lengths, share=share).classes
    mean = sum((c.share * c.length for c in classes), Fraction(0))
    if len(classes) == 2:
        return law(mean, classes[0].share * classes[1].share)
    variance = sum((c.share * (c.length - mean) ** 2 for c in classes), Fraction(0))
    return law(mean, variance)


def relative_error(law: Law, lengths: tuple[int, ...], share: str | None) -> Fraction:
    """The law's distance from the library's threshold, as a share of that threshold."""
    return abs(Fraction(estimate(law, lengths, share)) / least_input(lengths, share) - 1)


def near_the_threshold(law: Law, mixes: Iterable[Mix], margin: Fraction) -> Iterator[Case]:
    """The law is within this relative margin of the library's threshold."""
    for lengths, share in mixes:
        yield at_most(
            f"the law's relative error against its margin, for lengths from {lengths[0]} to {lengths[-1]}",
            relative_error(law, lengths, share),
            margin,
        )


def brackets_the_threshold(law: Law, lengths: tuple[int, ...]) -> Iterator[Case]:
    """In the simulator, a departure grows at an input well below the law, and decays at one well above."""
    estimated = estimate(law, lengths)
    shorter = mix(round(0.7 * estimated), *lengths)
    longer = mix(round(1.4 * estimated), *lengths)
    rate_below, rate_above = growth_rates(shorter, longer, steps=6000)
    yield less("0 against the growth rate of a departure, at 0.7 times the law", 0, rate_below)
    yield less("the growth rate of a departure against 0, at 1.4 times the law", rate_above, 0)
