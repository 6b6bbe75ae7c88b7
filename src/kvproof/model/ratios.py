"""Many fractions over one denominator. Sums and searches on a million of them then cost no gcd."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from kvproof.runtime import limits

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Ratios:
    """Each numerator over the denominator. Two of these are equal only if they are the same object."""

    numerators: Sequence[int]
    denominator: int

    @classmethod
    def of(cls, fractions: Sequence[Fraction], what: str) -> "Ratios":
        """The same fractions. `what` names them in a refusal.

        >>> Ratios.of([Fraction(1, 2), Fraction(2, 3)], "the sizes")
        Ratios(numerators=[3, 4], denominator=6)
        """
        denominators = [fraction.denominator for fraction in fractions]
        common = 1
        for denominator in set(denominators):
            common = math.lcm(common, denominator)
            limits.at_most(
                len(fractions) * common.bit_length(),
                limits.RATIO_BITS,
                f"The count of {what} times the bits of their common denominator",
                "Round them to decimals.",
            )
        pairs = zip(fractions, denominators, strict=True)
        return cls([fraction.numerator * (common // denominator) for fraction, denominator in pairs], common)

    def __len__(self) -> int:
        return len(self.numerators)

    def __getitem__(self, index: int) -> Fraction:
        return Fraction(self.numerators[index], self.denominator)

    @cached_property
    def floats(self) -> "NDArray[np.float64]":
        """Each one, correctly rounded."""
        import numpy as np

        return np.array([numerator / self.denominator for numerator in self.numerators])

    def count_up_to(self, numerator: int, denominator: int) -> int:
        """How many are at most this fraction. They must be in increasing order."""
        return bisect_right(self.numerators, numerator * self.denominator // denominator)
