"""The stability of a workload, and the roots that decide it.

F is the characteristic polynomial of small departures from the eviction-free equilibrium. The spectral
radius is the largest modulus of its roots.
"""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TYPE_CHECKING

from kvproof.model.batching import Workload, batch_server, checked
from kvproof.model.numbers import Number, switch
from kvproof.runtime import limits
from kvproof.runtime.display import Displayed
from kvproof.runtime.errors import InputError
from kvproof.theory.batching.formulas import equilibrium
from kvproof.theory.batching.stability import (
    RADIUS_WORK,
    VERDICT_WORK,
    characteristic_roots,
    has_root_below_minus_one,
    radius_bounds,
    root_counts,
)
from kvproof.theory.numbers.digits import certain_digits, digit_count, float_above
from kvproof.theory.polynomial.budget import TooHard
from kvproof.theory.polynomial.radius import FLOAT_DIGITS

if TYPE_CHECKING:
    import mpmath

CANNOT_COUNT = (
    "Too many roots lie too close to the unit circle to count within the limit on work. "
    "Count tokens in blocks, or use a shorter input length."
)
CANNOT_SEPARATE = (
    "Some roots are too close together to tell apart. Write the inputs and shares with fewer digits."
)

# A smaller margin, or its reciprocal, would not fit in a float.
_LEAST_MARGIN = Fraction(1, 10**300)
# The margin is given only if it is this many times the width of the bounds on the radius.
_MARGIN_TO_WIDTH = 1000


@dataclass(frozen=True)
class Stability(Displayed):
    """The answer of `stability`. Stable means that every root of F has modulus below 1.

    The verdict and the counts of roots outside and on the unit circle are always `certified`, and so
    are the `digits` and the `error_bound` of the spectral radius. `margin` is 1 minus the radius, and
    `time_scale` the number of steps in which a disturbance shrinks or grows by a factor e. These may be
    None, and `notes` then says why.
    """

    stable: bool
    certified: bool
    gcd: int
    unstable_roots: int | None
    unit_roots: int | None
    spectral_radius: float | None = None
    error_bound: float | None = None
    margin: float | None = None
    time_scale: float | None = None
    digits: str | None = None
    throughput: float | None = None
    exact_throughput: Fraction | None = field(default=None, repr=False)
    notes: tuple[str, ...] = ()


def stability(
    workload: Workload, memory: Number | None = None, *, digits: Number | None = None, radius: bool = True
) -> Stability:
    """The stability of the equilibrium, and its throughput if a `memory` is given.

    `digits` asks for that many correct digits of the spectral radius. `radius=False` skips the radius,
    which costs more than the verdict.

    >>> from kvproof.batch import workload
    >>> result = stability(workload("18:2", "18:7"), digits=20)
    >>> result.stable, result.digits
    (True, '0.99848277261611283912')
    """
    wanted_digits = digit_count(digits)
    notes = checked(workload).notes
    if not switch(radius, "`radius`") and wanted_digits:
        raise InputError("`digits` are those of the spectral radius, so they need `radius`.")
    throughput = None
    if memory is not None:
        server = batch_server(workload, memory)
        notes = server.notes
        throughput = equilibrium(workload, server.memory)
    result = replace(
        _verdict(workload, notes),
        throughput=None if throughput is None else float(throughput),
        exact_throughput=throughput,
    )
    if not radius or result.unstable_roots is None:
        return result

    if result.unit_roots and not result.unstable_roots:
        return _with_radius(result, Fraction(1), Fraction(1), wanted_digits)
    try:
        low, high = radius_bounds(workload, wanted_digits)
    except TooHard:
        return _with_note(
            result,
            "The spectral radius is left out: too many roots have almost the same modulus to rank them "
            "in time.",
        )
    return _with_radius(result, low, high, wanted_digits)


def _verdict(workload: Workload, notes: tuple[str, ...]) -> Stability:
    """The verdict from one of its two certificates: a count of the roots, or a root below -1."""
    # The second needs no count, which therefore gets less work. Every even gcd has such a root.
    surely_unstable = workload.gcd % 2 == 0 and has_root_below_minus_one(workload)
    try:
        outside, on = root_counts(workload, RADIUS_WORK if surely_unstable else VERDICT_WORK)
    except TooHard:
        if not surely_unstable:
            raise InputError(CANNOT_COUNT) from None
        note = "An even gcd is proved unstable. The roots are too near the circle to count in time."
        return Stability(
            stable=False,
            certified=True,
            gcd=workload.gcd,
            unstable_roots=None,
            unit_roots=None,
            notes=(*notes, note),
        )
    return Stability(
        stable=not (outside or on),
        certified=True,
        gcd=workload.gcd,
        unstable_roots=outside,
        unit_roots=on,
        notes=notes,
    )


def _with_note(result: Stability, note: str) -> Stability:
    return replace(result, notes=(*result.notes, note))


def _with_radius(result: Stability, low: Fraction, high: Fraction, digits: int | None) -> Stability:
    """The result with everything that follows from these bounds on the spectral radius."""
    radius = (low + high) / 2
    error = (high - low) / 2 + abs(Fraction(float(radius)) - radius)
    result = replace(result, spectral_radius=float(radius), error_bound=float_above(error))
    if digits:
        result = replace(result, digits=certain_digits(low, high, digits) if radius else "0")
    if 0 < abs(1 - radius) < _LEAST_MARGIN:
        return _with_note(
            result, "The spectral radius is within 1e-300 of 1, so no float can hold the margin."
        )
    if (high - low) * _MARGIN_TO_WIDTH <= abs(1 - radius):
        result = replace(result, margin=float(1 - radius), time_scale=_time_scale(radius))
    if result.margin is None or (digits and not result.digits):
        return _with_note(
            result,
            "Many roots tie for the largest modulus, so the spectral radius is known to "
            f"{float(error):.0e} only.",
        )
    return result


def _time_scale(radius: Fraction) -> float | None:
    """1 / |log radius|, or None if a disturbance neither shrinks nor grows."""
    if radius == 0:
        return 0.0
    # Near 1, log1p keeps the digits that rounding the radius to a float would lose.
    logarithm = math.log1p(radius - 1) if radius > 0.5 else math.log(radius)
    return 1 / abs(logarithm) if logarithm else None


def roots(workload: Workload, *, digits: Number = FLOAT_DIGITS) -> "list[mpmath.mpc]":
    """Every root of F as an mpmath number, largest first, each within 10^-digits of its modulus.

    >>> from kvproof.batch import workload
    >>> [complex(root) for root in roots(workload("1:2", "1:3"))]
    [(-0.75-0.6614378277661477j), (-0.75+0.6614378277661477j)]
    """
    wanted_digits = digit_count(digits) or FLOAT_DIGITS
    remedy = "`stability` gives the verdict and the spectral radius."
    limits.at_most(checked(workload).length, limits.ALL_ROOTS_LENGTH, "The decode length", remedy)
    try:
        return characteristic_roots(workload, wanted_digits)
    except TooHard:
        raise InputError(CANNOT_SEPARATE) from None
