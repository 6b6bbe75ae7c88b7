"""Roots of unity and the discrete Fourier transform in floats, with known bounds on their errors.

They use only IEEE addition and multiplication on roots of unity that Arb has rounded, so the standard
model of rounding bounds their error (Higham, Accuracy and Stability of Numerical Algorithms, sections
3.6 and 24.1). With the unit roundoff u = 2^-53, a complex product errs by under 3u. So a root of unity
built from five table entries errs by under 20u, and a butterfly of the transform by under 25u.
"""

from functools import cache
from typing import Any

import numpy as np
from flint import acb, fmpq
from numpy.typing import NDArray

from kvproof.runtime.precision import arb_precision

Complexes = NDArray[np.complex128]
Floats = NDArray[np.float64]
Indexes = NDArray[Any]  # int64, or Python integers past 60 bits

UNIT_ROUNDOFF = 2.0**-53
# Each table entry covers 8 bits of an angle, and the error bounds allow for five entries.
FLOAT_DEPTH = 40


@cache
def _table(place: int) -> Complexes:
    """The root of unity for each digit at one place of an angle, written in turns in base 256."""
    with arb_precision(80):
        half_turns = (fmpq(2 * digit, 256 ** (place + 1)) for digit in range(256))
        return np.array([complex(acb(angle).exp_pi_i()) for angle in half_turns])


def roots_of_unity(index: Indexes, depth: int) -> Complexes:
    """exp(2 pi i index / 2^depth), for a depth of at most `FLOAT_DEPTH`."""
    places = max((depth + 7) // 8, 1)
    index = index << (8 * places - depth)
    result: Complexes = _table(places - 1)[index & 255]
    for from_last in range(1, places):
        digit = (index >> (8 * from_last)) & 255
        result = result * _table(places - 1 - from_last)[digit]
    return result


@cache
def _twiddles(depth: int) -> Complexes:
    return roots_of_unity(np.arange(2 ** (depth - 1)), depth)


def transform(coefficients: Complexes) -> Complexes:
    """The polynomial with these 2^n coefficients at every 2^n-th root of unity, by the radix-2 FFT."""
    twiddles = _twiddles(len(coefficients).bit_length() - 1)
    table = coefficients.reshape(1, -1)
    while table.shape[1] > 1:
        half = table.shape[1] // 2
        even = table[:, :half]
        odd = twiddles[::half, None] * table[:, half:]
        table = np.concatenate([even + odd, even - odd])
    return table.ravel()
