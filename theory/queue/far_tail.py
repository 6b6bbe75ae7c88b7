"""How the density of a scipy.stats distribution falls off, read from its values at ever larger sizes.

A density that falls like x^-(a + 1) is a power law of order a. Its moments are finite only below a.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kvproof.runtime.errors import InputError

Array = NDArray[np.float64]

# Smaller densities are about to lose digits to underflow.
_LEAST_DENSITY = 1e-290
# The order is read between each two of this many last sizes.
_SIZES_READ = 9
# A density that stops short of the last size was a power law if its orders agree to this share.
_STEADY = 1e-3
# A power law that stops with less probability left than this is taken to go on.
_NEGLIGIBLE = 1e-30
# One that stops with more than this was truncated, which its survival function can confirm.
_TRUNCATED = 1e-9
# A tail that falls faster than this power is taken to have every moment.
_LIGHT_ORDER = 50
_DECIMALS = 9
# Stability and a finite mean turn on whether these moments are finite.
_DECISIVE_MOMENTS = (1, 2, 3)


@dataclass(frozen=True)
class PowerLaw:
    """The density beyond the size `start`. Further out, its order may drift as far as `drifted_order`."""

    start: float
    density: float
    order: float
    drifted_order: float

    def beyond(self, n: int, x: Array) -> Array:
        """E[L^n; L > x], for x at or beyond the start."""
        return np.asarray(self._weight(n) / (self.order - n) * (x / self.start) ** (n - self.order))

    def error(self, n: int) -> float:
        """How much the drift could change E[L^n; L > start]."""
        if self.drifted_order <= n:
            return math.inf
        return self._weight(n) * abs(1 / (self.order - n) - 1 / (self.drifted_order - n))

    def _weight(self, n: int) -> float:
        return float(np.exp(math.log(self.density) + (n + 1) * math.log(self.start)))


def unclear_moment(n: int) -> InputError:
    return InputError(
        f"The tail of `size` settles too slowly to find its moment of order {n}, or to tell whether that is "
        "finite. Truncate the distribution, or use a built-in one such as lognormal: or pareto:."
    )


def _drifted(orders: Array, sizes: Array) -> float:
    """Twice as far as the order would go if it neared its limit like 1 / log(x), as with a factor log(x)."""
    logs = np.log(sizes / sizes[0])
    drift = 2 * abs(math.log(sizes[-1])) * (orders[-1] - orders[0]) / (logs[-1] - logs[1])
    # An order that rises this fast has no limit in sight, as a log-normal's has none.
    return math.inf if drift > orders[-1] / 2 else float(orders[-1] + drift)


def _overflows(pdf: Callable[[Array], Array], sizes: Array) -> bool:
    try:
        with np.errstate(over="raise"):
            pdf(sizes)
    except FloatingPointError:
        return True
    return False


def power_law(pdf: Callable[[Array], Array], sizes: Array) -> PowerLaw | None:
    """The power law that carries on past these sizes, or None if the density dies out among them."""
    density = pdf(sizes)
    alive = np.isfinite(density) & (density > _LEAST_DENSITY)
    end = int(np.flatnonzero(alive).max(initial=-1)) + 1
    if not np.isfinite(density[:end]).all():
        raise InputError("`size` has a density that cannot be evaluated in its tail. Truncate it.")
    last = slice(end - _SIZES_READ, end)
    if end < _SIZES_READ or not alive[last].all():
        return None
    orders = -np.log(density[last][1:] / density[last][:-1]) / np.log(sizes[last][1:] / sizes[last][:-1]) - 1
    law = PowerLaw(
        start=float(sizes[end - 1]),
        density=float(density[end - 1]),
        order=round(float(orders[-1]), _DECIMALS),
        drifted_order=round(_drifted(orders, sizes[last]), _DECIMALS),
    )
    if law.order > _LIGHT_ORDER:
        return None
    if law.order <= 0:
        # Such a density has no finite mass, so it must stop. The check of the mass tells if it does not.
        return None
    if end < len(sizes):
        left = law.density * law.start / law.order
        if np.ptp(orders) > _STEADY * law.order or left > _TRUNCATED:
            return None
        if left > _NEGLIGIBLE and not _overflows(pdf, sizes[end : end + 1]):
            raise InputError(
                f"The density of `size` falls like a power and then stops, after {law.start:.3g}. If the "
                "distribution ends there, give it that upper end."
            )
    low, high = sorted([law.order, law.drifted_order])
    for n in _DECISIVE_MOMENTS:
        if low <= n < high:
            raise unclear_moment(n)
    return law
