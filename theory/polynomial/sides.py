"""The side of the unit circle on which each single root lies.

This is slower than `count`, which finds no root. But it does not mind how much G varies along the circle.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from flint import fmpz_poly

from kvproof.runtime import limits
from kvproof.runtime.precision import arb_precision
from kvproof.theory.polynomial.budget import Budget, TooHard
from kvproof.theory.polynomial.exact import integers, mirrored_factor
from kvproof.theory.polynomial.isolation import simple_roots
from kvproof.theory.polynomial.polish import Disc, are_disjoint

FIRST_BITS = 128


class Side(Enum):
    INSIDE = auto()
    ON = auto()
    OUTSIDE = auto()


@dataclass(frozen=True)
class Root:
    disc: Disc
    side: Side


def precisions(bits: int = FIRST_BITS) -> Iterator[int]:
    """These bits, doubled again and again. Asking for more than the limit on precision raises `TooHard`."""
    while bits <= limits.PRECISION_BITS:
        yield bits
        bits *= 2
    raise TooHard


def located_roots(g: Sequence[int], bits: int, budget: Budget) -> list[Root]:
    """Every root to at least this many bits, where no root is repeated and G(0) is not 0.

    >>> sorted(root.side.name for root in located_roots([-2, 1, -2, 1], 64, Budget(1e6)))
    ['ON', 'ON', 'OUTSIDE']
    """
    polynomial = fmpz_poly(list(g))
    mirrored = mirrored_factor(polynomial)
    roots = []
    for factor, is_mirrored in ((mirrored, True), (polynomial // mirrored, False)):
        if factor.degree() == 0:
            continue
        for working_bits in precisions(bits):
            discs = simple_roots(integers(factor), working_bits, budget)
            with arb_precision(2 * working_bits):
                found = [Root(disc, _side(disc)) for disc in discs]
                if all(root.side != Side.ON for root in found) or (is_mirrored and _own_images(found)):
                    break
        roots += found
    return roots


def _side(disc: Disc) -> Side:
    """The side of a disc. One that meets the circle is `ON` it, although its root may not be."""
    if disc.modulus < 1:
        return Side.INSIDE
    return Side.OUTSIDE if disc.modulus > 1 else Side.ON


def _own_images(roots: Sequence[Root]) -> bool:
    """Whether each root whose disc meets the circle is proved to be its own mirror image, and so on it.

    The image 1 / conj(x) of each root x must be a root too. Near the circle it is within 3 ||x| - 1| of x.
    So if no other disc comes that near, the image is x itself.
    """
    widened = []
    for root in roots:
        reach = 3 * abs(root.disc.modulus - 1) if root.side == Side.ON else 0
        widened.append(Disc(root.disc.centre, (root.disc.radius + reach).upper()))
    return are_disjoint(widened)
