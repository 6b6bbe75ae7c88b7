"""The least input length from which a mix of decode lengths is always stable, and what is proved of it."""

from dataclasses import dataclass

from kvproof.batch.spectrum import CANNOT_COUNT
from kvproof.model.batching import of_lengths
from kvproof.runtime.display import Displayed
from kvproof.runtime.errors import InputError
from kvproof.theory.batching.threshold import Boundary, find_boundary
from kvproof.theory.polynomial.budget import TooHard


@dataclass(frozen=True)
class Threshold(Displayed):
    """The answer of `threshold`.

    The field `threshold` is None if the gcd exceeds 1, because long inputs are then unstable.
    `certified` means that every integer input length from `threshold` up is proved stable and the one
    below is proved not to be, or that the gcd rules out a threshold; `scope` says what was proved.
    `crossing` is the highest real input length at which a root meets the unit circle, if there is one that
    is not negative. It is given only if it is proved to within 1e-7, before it is rounded to a float.
    """

    threshold: int | None
    certified: bool
    gcd: int
    scope: str
    crossing: float | None = None


def threshold(lengths: object, shares: object = None) -> Threshold:
    """The least common input length from which these decode lengths are always stable.

    Shares are equal by default.

    >>> result = threshold([2, 7])
    >>> result.threshold, result.certified, round(result.crossing, 3)
    (18, True, 17.322)
    """
    mix = of_lengths(lengths, shares)
    if mix.gcd > 1:
        scope = (
            f"None exists. The lengths share the factor {mix.gcd}, so every long enough input is unstable "
            "(claim batching.roots.gcd)."
        )
        return Threshold(threshold=None, certified=True, gcd=mix.gcd, scope=scope)
    try:
        boundary = find_boundary(mix)
    except TooHard:
        raise InputError(CANNOT_COUNT) from None
    return Threshold(
        threshold=boundary.input,
        certified=boundary.stable_above,
        gcd=1,
        scope=_scope(boundary),
        crossing=None if boundary.crossing is None else float(boundary.crossing),
    )


def _scope(boundary: Boundary) -> str:
    least = boundary.input
    if boundary.stable_above:
        below = f", and {least - 1} is proved not to be" if least else ""
        unlocated = "" if boundary.located else " The highest crossing could not be located with proof."
        return f"Every integer input length from {least} up is proved stable{below}.{unlocated}"
    below = f" and {least - 1} is proved not to be" if least else ""
    return f"Only this is certified: {least} is proved stable{below}."
