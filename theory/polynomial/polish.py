"""Roots to any precision: mpmath polishes a good guess, and Arb proves how near the result is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import mpmath as mp
import numpy as np
from flint import acb, arb
from numpy.typing import NDArray

from kvproof.runtime.precision import arb_precision, mpmath_precision
from kvproof.runtime.progress import Task
from kvproof.theory.polynomial.fourier import Complexes
from kvproof.theory.polynomial.sparse import Sparse, differences

_NEWTON_STEPS = 24
# Two centres that differ by this share of their size belong to different discs.
_APART = 1e-13
# Floats are trusted with distances between this and its reciprocal.
_LEAST_DISTANCE = 1e-290


@dataclass(frozen=True)
class Disc:
    """A disc that holds a root."""

    centre: acb
    radius: arb

    @property
    def modulus(self) -> arb:
        """A ball that holds the modulus of the root."""
        return abs(self.centre) + arb(0, self.radius.upper())

    def mirrored(self) -> "Disc":
        return Disc(self.centre.conjugate(exact=True), self.radius)

    def is_accurate_to(self, bits: int) -> bool:
        return self.radius < abs(self.centre) * arb(2) ** -bits


class Polisher:
    """Newton's method for G. It may fail to enclose a root at 1.

    It evaluates P = (1 - x)^2 G, which has few terms, and uses G / G' = P / (P' + 2 P / (1 - x)).
    `terms` is the number of terms of P, and `cost` measures the work of polishing one guess.
    """

    def __init__(self, g: Sequence[int]) -> None:
        p = differences(differences(g))
        self._degree = len(g) - 1
        self._value = Sparse(p)
        self._slope = Sparse([power * c for power, c in enumerate(p)])  # x P'
        self.terms = len(self._value.terms)
        self.cost = 30 * self.terms

    def polish(self, guess: complex, bits: int) -> Disc:
        """A disc around the point to which Newton's method leads. A real guess stays real.

        If the method has not converged, the disc still holds a root, but is wide.
        """
        working_bits = bits + 32 + 3 * self._degree.bit_length()
        with mpmath_precision(working_bits):
            x = mp.mpc(guess) if guess.imag else mp.mpf(guess.real)
            for _ in range(_NEWTON_STEPS):
                step = self.newton_step(x)
                x -= step
                if abs(step) <= mp.ldexp(abs(x), -working_bits // 2):
                    break
        return self.enclose(x, bits, working_bits)

    def newton_step(self, x: mp.mpf | mp.mpc) -> mp.mpf | mp.mpc:
        """G / G' at x, from P and x P' by Horner's rule over the nonzero terms. It is 0 where that fails."""
        if x in (0, 1):
            return 0
        value = mp.mpf(0)
        slope = mp.mpf(0)
        previous_power, _ = self._value.terms[-1]
        for power, c in reversed(self._value.terms):
            factor = _power(x, previous_power - power)
            value = value * factor + c
            slope = slope * factor + power * c
            previous_power = power
        divisor = slope / x + 2 * value / (1 - x)
        return value / divisor if divisor else 0

    def enclose(self, x: mp.mpf | mp.mpc, bits: int, working_bits: int) -> Disc:
        """The disc around x of radius degree * |G / G'|. Such a disc holds a root, whatever x is."""
        # Arb's complex balls can lose half a bit to each power. Spare bits are added only if they do.
        for spare_bits in (0, self._degree // 8, self._degree // 2):
            with arb_precision(working_bits + self._value.guard + spare_bits):
                centre = acb(_exact(mp.re(x)), _exact(mp.im(x)))
                value = self._value(centre)
                step = abs(value / (self._slope(centre) / centre + 2 * value / (1 - centre)))
                disc = Disc(centre, self._degree * step.upper())
                value_is_resolved = value.rad() < abs(value.mid())
                if value_is_resolved or disc.is_accurate_to(bits):
                    break
        return disc


def _power(x: mp.mpf | mp.mpc, exponent: int) -> mp.mpf | mp.mpc:
    if exponent == 1:
        return x
    if exponent < 8 or not mp.im(x):
        return x**exponent
    # mpmath takes an integer power of a complex number in exact arithmetic, which is slow.
    return mp.exp(exponent * mp.log(x))


def _exact(value: mp.mpf) -> arb:
    sign, mantissa, exponent, _ = value._mpf_
    return arb(-int(mantissa) if sign else int(mantissa)) * arb(2) ** int(exponent)


def distinct_roots(polisher: Polisher, guesses: Iterable[complex], bits: int) -> list[Disc] | None:
    """A disc for each guess in the upper half plane, and one for its mirror image unless it is real.

    The result is None unless the discs are disjoint and accurate to this many bits.
    """
    guesses = list(guesses)
    task = Task("polishing roots", len(guesses))
    discs = []
    for guess in guesses:
        disc = polisher.polish(guess, bits)
        if not disc.is_accurate_to(bits):
            return None
        discs.append(disc)
        if guess.imag:
            discs.append(disc.mirrored())
        task.advance()
    return discs if are_disjoint(discs) else None


def far_in_floats(points: Complexes, x: complex, share: float) -> NDArray[np.bool_]:
    """Which points floats show to differ from x by this share of its size. Beyond their range, none do."""
    with np.errstate(all="ignore"):
        distances = np.abs(points - x)
        least = max(share * np.abs(x), _LEAST_DISTANCE)
    return np.asarray((distances > least) & (distances < 1 / _LEAST_DISTANCE))


def are_disjoint(discs: Sequence[Disc]) -> bool:
    """Whether no two of these discs meet. Each must be accurate to 56 bits."""
    # The discs are narrower than a float's last bit, so only those that floats confuse need Arb.
    centres = np.array([complex(disc.centre) for disc in discs])
    for i, disc in enumerate(discs):
        for j in np.flatnonzero(~far_in_floats(centres[:i], centres[i], _APART)).tolist():
            if not abs(disc.centre - discs[j].centre) > disc.radius + discs[j].radius:
                return False
    return True
