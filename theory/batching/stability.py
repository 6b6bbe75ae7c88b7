"""Whether the eviction-free equilibrium is stable, and by how much.

Small departures from it obey a recurrence with characteristic polynomial F(z) = sum W_j z^(L-1-j), where
the W_j are the weights of `formulas` and L is the longest decode length. The work is done on the
reversed polynomial G(x) = sum W_j x^j, whose roots are the reciprocals of those of F.
"""

from fractions import Fraction
from typing import TYPE_CHECKING

from kvproof.model.batching import Workload
from kvproof.runtime.precision import arb_precision
from kvproof.runtime.progress import Task
from kvproof.theory.batching.formulas import scaled_weights
from kvproof.theory.numbers.digits import bits_for
from kvproof.theory.polynomial.budget import Budget
from kvproof.theory.polynomial.count import count_roots
from kvproof.theory.polynomial.radius import by_innermost, exactly

if TYPE_CHECKING:
    import mpmath

# The work that one question may take, in the units of `Budget`.
VERDICT_WORK = 1.2e8
RADIUS_WORK = 1.2e7


def root_counts(workload: Workload, work: float = VERDICT_WORK) -> tuple[int, int]:
    """The numbers of roots of F outside and on the unit circle. Raises `TooHard` if `work` is too little.

    >>> from kvproof.batch import workload
    >>> root_counts(workload("17:2", "17:7")), root_counts(workload("1:2", "1:3"))
    ((2, 0), (0, 2))
    """
    g, _ = scaled_weights(workload)
    # The roots of G inside the circle are the reciprocals of the roots of F outside it.
    return count_roots(g, Budget(work, Task("counting roots", work)))


def has_root_below_minus_one(workload: Workload) -> bool:
    """Whether G, which is positive at 0, is negative at -1. It then has a root in between."""
    g, _ = scaled_weights(workload)
    return sum(g[::2]) < sum(g[1::2])


def is_stable(workload: Workload) -> bool:
    """Whether every root of F has modulus below 1. Raises `TooHard` as `root_counts` does."""
    return root_counts(workload) == (0, 0)


def radius_bounds(workload: Workload, digits: int | None) -> tuple[Fraction, Fraction]:
    """Bounds on the spectral radius, the largest modulus of a root of F. The radius must not be 1.

    The bounds determine the radius and its distance from 1 as floats, and also `digits` digits of the
    radius. They are wider where many roots tie for the largest modulus. Raises `TooHard` if finding
    them takes too much work or precision.
    """
    if workload.length == 1:
        return exactly(0)
    g, _ = scaled_weights(workload)
    return by_innermost(g, Budget(RADIUS_WORK, Task("finding the spectral radius", RADIUS_WORK)), digits)


def characteristic_roots(workload: Workload, digits: int) -> "list[mpmath.mpc]":
    """Every root of F to this many digits, by decreasing modulus and then by imaginary part.

    Raises `TooHard` if two of them cannot be told apart.
    """
    from kvproof.theory.polynomial.isolation import all_roots, largest_first

    bits = bits_for(digits)
    g, _ = scaled_weights(workload)
    with arb_precision(bits):
        return largest_first([1 / disc.centre for disc in all_roots(g, bits)], bits)
