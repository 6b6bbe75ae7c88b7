"""A radius as text, where it matters on which side of 1 it lies."""

import math

from kvproof.render.numbers import within

# A radius nearer to 1 than this is shown by its distance from 1.
_NEAR_ONE = 1e-7


def radius_text(radius: float | None, error_bound: float | None, margin: float | None) -> str | None:
    """The radius, to the digits that are known. `margin` is 1 minus the radius, if that is known.

    >>> radius_text(0.25, 0, 0.75), radius_text(0.9999999999999999, 1e-16, 1e-40)
    ('0.25', '1 - 1e-40')
    """
    if radius is None:
        return None
    if math.isinf(radius):
        return "above 1e308"
    if margin is None:
        return f"{radius!r} +- {error_bound:.0e}"
    if 0 < abs(margin) < _NEAR_ONE:
        sign = "-" if margin > 0 else "+"
        return f"1 {sign} {abs(margin):.3g}"
    return within(radius, 10 * (error_bound or 0))
