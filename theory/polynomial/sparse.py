"""Integer polynomials with few nonzero terms, and their values in Arb."""

import math
from collections.abc import Sequence
from functools import cached_property

from flint import acb, acb_poly, ctx

from kvproof.runtime.precision import arb_precision


def differences(coefficients: Sequence[int]) -> list[int]:
    """The coefficients of (1 - x) times a polynomial."""
    return [b - a for a, b in zip([0, *coefficients], [*coefficients, 0], strict=True)]


class Sparse:
    """An integer polynomial, which is evaluated term by term unless it has too many terms for that.

    `terms` holds each nonzero coefficient as (power, coefficient). `cost` is the work of one evaluation,
    in the units of `Budget`. `guard` is the number of bits that an evaluation may lose, and that x should
    therefore have to spare.
    """

    def __init__(self, coefficients: Sequence[int]) -> None:
        size = len(coefficients)
        self._coefficients = coefficients
        self.terms = [(power, c) for power, c in enumerate(coefficients) if c]
        self._is_dense = len(self.terms) > 100 + size // 10
        self.guard = 2 * size.bit_length()
        if self._is_dense:
            self.cost = 10 + size // 3
            # Complex balls are boxes, which widen at each of the products in Arb's two-level Horner scheme.
            self.guard += 3 * math.isqrt(size)
        else:
            self.cost = 10 + 4 * len(self.terms)

    @cached_property
    def _polynomial(self) -> acb_poly:
        return acb_poly([acb(c) for c in self._coefficients])

    def __call__(self, x: acb) -> acb:
        if not self._is_dense:
            return sum((c * x**power for power, c in self.terms), acb(0))
        with arb_precision(ctx.prec + self.guard):
            return self._polynomial(x)
