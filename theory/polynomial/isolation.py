"""Every root of a polynomial, each in a disc of its own.

Each disc is proved to hold a root. So if there are as many disjoint discs as the degree, none is missing.
"""

from collections.abc import Sequence

import mpmath as mp
import numpy as np
from flint import fmpz_poly

from kvproof.runtime import limits
from kvproof.runtime.precision import mpmath_precision
from kvproof.runtime.progress import Task
from kvproof.theory.polynomial.budget import TooHard
from kvproof.theory.polynomial.fourier import Complexes
from kvproof.theory.polynomial.guesses import guess_roots
from kvproof.theory.polynomial.polish import Disc, Polisher, are_disjoint, distinct_roots

# A guess in floats is taken to be real if its angle with the axis is below this.
_REAL_ANGLE = 1e-9
# Aberth's method would keep real guesses real, so it starts from guesses that are multiplied by this.
_OFF_THE_AXIS = 1 + 1e-12j
# A root is first kept apart from this many of its nearest neighbours.
_FIRST_NEIGHBOURS = 4


def all_roots(g: Sequence[int], bits: int) -> list[Disc]:
    """Every root of a polynomial with positive coefficients, repeated by multiplicity. Needs bits >= 64.

    Raises `TooHard` if two roots cannot be told apart within the limit on precision.
    """
    discs = []
    _, factors = fmpz_poly(list(g)).factor_squarefree()
    for factor, multiplicity in factors:
        discs += _simple_roots([int(c) for c in factor.coeffs()], bits) * multiplicity
    return discs


def _simple_roots(g: Sequence[int], bits: int) -> list[Disc]:
    polisher = Polisher(g)
    guesses = guess_roots(g)
    is_real = np.abs(guesses.imag) < _REAL_ANGLE * np.abs(guesses)
    upper_half = np.r_[guesses[is_real].real, guesses[~is_real & (guesses.imag > 0)]]
    discs = distinct_roots(polisher, upper_half.tolist(), bits)
    if discs is not None and len(discs) == len(guesses):
        return discs
    return _clustered_roots(polisher, guesses, bits)


def _clustered_roots(polisher: Polisher, guesses: Complexes, bits: int) -> list[Disc]:
    """Where floats cannot tell roots apart, Aberth's method goes on with ever more bits."""
    nearest_first = np.argsort(np.abs(guesses[:, None] - guesses), axis=1)
    points = [mp.mpc(guess * _OFF_THE_AXIS) for guess in guesses]
    neighbours = _FIRST_NEIGHBOURS
    working_bits = 2 * bits
    while working_bits <= 2 * limits.PRECISION_BITS:
        with mpmath_precision(working_bits):
            _separate(polisher, points, nearest_first[:, : neighbours + 1].tolist(), working_bits)
            discs = _discs_around(polisher, points, bits, working_bits)
        accurate = all(disc.is_accurate_to(bits) for disc in discs)
        if accurate and len(discs) == len(points) and are_disjoint(discs):
            return discs
        working_bits *= 2
        neighbours *= 2
    raise TooHard


def _separate(
    polisher: Polisher, points: list[mp.mpc], neighbours: Sequence[Sequence[int]], bits: int
) -> None:
    """Moves each point toward a root and away from its neighbours. `_clustered_roots` tests the outcome."""
    moving = list(range(len(points)))
    # Each sweep brings the points about one bit nearer to a cluster that they have not yet resolved.
    sweeps = bits // 2
    task = Task(f"separating roots with {bits:,} bits", sweeps * len(points))
    for _ in range(sweeps):
        for i in list(moving):
            x = points[i]
            newton = polisher.newton_step(x)
            repulsion = sum(1 / (x - points[j]) for j in neighbours[i] if points[j] != x)
            divisor = 1 - newton * repulsion
            step = newton / divisor if divisor else newton
            points[i] = x - step
            if abs(step) <= mp.ldexp(abs(x), -bits // 2):
                moving.remove(i)
            task.advance()


def _discs_around(polisher: Polisher, points: Sequence[mp.mpc], bits: int, working_bits: int) -> list[Disc]:
    """A disc for each point on or above the real axis, and the mirror image of each one above it."""
    discs = []
    for x in points:
        if abs(x.imag) <= mp.ldexp(abs(x), -working_bits // 2):
            discs.append(polisher.enclose(x.real, bits, working_bits))
        elif x.imag > 0:
            disc = polisher.enclose(x, bits, working_bits)
            discs += [disc, disc.mirrored()]
    return discs
