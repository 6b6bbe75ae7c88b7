"""Quantiles of the response time T under MLPT, from its survival function P(T > t).

A quantile's `tail` is the share of jobs that exceed it. It is reported only with a bracket: a time at which
the survival is above the tail by more than its error, and one at which it is below by as much.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from kvproof.model.policy import Mlpt
from kvproof.model.queue import Queue
from kvproof.runtime import limits
from kvproof.runtime.errors import InputError
from kvproof.theory.queue.grids import size_quantiles
from kvproof.theory.queue.survival import Errors, Resolution, Survival
from kvproof.theory.queue.transform import KeptLevels

_ROUGH = Resolution(terms=64, halvings=0)
_FIRST = Resolution(terms=128, halvings=1)
_FINEST = Resolution(terms=16_384, halvings=6)
# Levels are kept until the rest can move the survival by this share of the tail, or of its complement.
_CUT_OFF = 1e-6

# Squares of times must be floats.
_LEAST_TIME = 1e-150
_MOST_TIME = 1e150
# A horizon is this many times the quantile, which is then sought between these shares of the horizon.
_MARGIN = 1.5
_SOUGHT = (0.45, 0.9)
_BISECTIONS = 52

# The half-widths that are tried for a bracket, as shares of the quantile.
_HALF_WIDTHS = np.geomspace(1e-6, 0.1, 51)
# Refining goes on while it is cheap until the error is this small a share of the quantile, and at any allowed
# cost until it is acceptable.
_GOOD_ERROR = 1e-5
_CHEAP_TERMS = 2 * 10**6
_ACCEPTABLE_ERROR = 5e-3


@dataclass(frozen=True)
class Quantile:
    value: float
    error: float


def _crossing(survival: Survival, tail: float, low: float, high: float) -> float:
    """Where the survival comes down to the tail between these times. It may be either end."""
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if survival.at(middle) > tail:
            low = middle
        else:
            high = middle
    return high


def _swamped(tail: float) -> InputError:
    return InputError(
        f"Rounding swamps the quantile at {1 - tail:g}: the load is too near 1, or the distribution is too "
        "flat there. Ask for one nearer the median, or leave out `quantiles`."
    )


def _rough_quantile(queue: Queue, levels: KeptLevels, tail: float) -> float:
    """Starts from the quantile of the service time, and strides on until two times enclose this one."""

    @cache
    def survival_until(t: float) -> Survival:
        if not _LEAST_TIME < t < _MOST_TIME:
            raise InputError(
                f"The quantile at {1 - tail:g} is not between {_LEAST_TIME:g} and {_MOST_TIME:g}, "
                "so floating point cannot find it. Leave it out of `quantiles`."
            )
        survival = Survival(levels, t / _SOUGHT[1], _ROUGH)
        if survival.rounding(t / 2) > min(tail, 1 - tail):
            raise _swamped(tail)
        if levels.cut_off_error(t) > min(tail, 1 - tail):
            raise _cut_off(tail)
        return survival

    def is_exceeded(t: float) -> bool:
        return survival_until(t).at(t) > tail

    numbers = levels.server
    service = float(numbers.service_age(size_quantiles(queue, np.array([tail]))[0]))
    low = high = service if service > _LEAST_TIME else float(numbers.service_moment(1))
    stride = 2.0
    while is_exceeded(high):
        low, high = high, high * stride
        stride *= 2
    while not is_exceeded(low):
        low, high = low / stride, low
        stride *= 2
    while high > 2 * low:
        middle = math.sqrt(low * high)
        if is_exceeded(middle):
            low = middle
        else:
            high = middle
    return _crossing(survival_until(high), tail, low, high)


def _cut_off(tail: float) -> InputError:
    return InputError(
        f"The quantile at {1 - tail:g} depends on more levels than the formula can keep. "
        "Give a finite number of `levels` or a larger `quantum`, or estimate it with `simulate`."
    )


def _bracketed(survival: Survival, tail: float) -> Quantile:
    """The error is the half-width of the narrowest bracket that holds, and infinite if none does."""
    value = _crossing(survival, tail, *(share * survival.horizon for share in _SOUGHT))
    for half_width in value * _HALF_WIDTHS:
        low, high = value - half_width, value + half_width
        exceeds_low = survival.at(low) - survival.errors(low).total > tail
        if exceeds_low and survival.at(high) + survival.errors(high).total <= tail:
            return Quantile(value, float(half_width))
    return Quantile(value, math.inf)


def _finer(resolution: Resolution, errors: Errors) -> Resolution | None:
    """The resolution that shrinks the largest of the errors, if any does."""
    if max(errors.series, errors.cells) < errors.cut_off + errors.rounding:
        return None
    if errors.series >= errors.cells:
        return replace(resolution, terms=2 * resolution.terms) if resolution.terms < _FINEST.terms else None
    if resolution.halvings < _FINEST.halvings:
        return replace(resolution, halvings=resolution.halvings + 1)
    return None


def _refusal(tail: float, errors: Errors) -> InputError:
    if errors.rounding > errors.total / 3:
        return _swamped(tail)
    if errors.cut_off > errors.total / 3:
        return _cut_off(tail)
    return InputError(
        f"The quantile at {1 - tail:g} cannot be found to within {_HALF_WIDTHS[-1]:.0%}, because the "
        "distribution is too flat or too rough there. Ask for another, or estimate it with `simulate`."
    )


def _quantile(queue: Queue, policy: Mlpt, load: float, load_error: float, share: float) -> Quantile:
    tail = 1 - share
    levels = KeptLevels(queue, policy, load, load_error, _CUT_OFF * min(share, tail))
    if levels.ended_without_waiting(0.0) >= share:
        return Quantile(0.0, 0.0)
    if levels.ended_without_waiting(_LEAST_TIME) >= share:
        return Quantile(0.0, _LEAST_TIME)
    survival = Survival(levels, _MARGIN * _rough_quantile(queue, levels, tail), _FIRST)
    while True:
        found = _bracketed(survival, tail)
        errors = survival.errors(found.value)
        finer = _finer(survival.resolution, errors)
        if found.error <= _GOOD_ERROR * found.value or finer is None:
            break
        survival = Survival(levels, _MARGIN * found.value, finer)
        acceptable = found.error <= _ACCEPTABLE_ERROR * found.value
        if survival.cost > (_CHEAP_TERMS if acceptable else limits.TRANSFORM_TERMS):
            break
    if found.error == math.inf:
        raise _refusal(tail, errors)
    return found


def response_quantiles(
    queue: Queue, policy: Mlpt, load: float, load_error: float, shares: Sequence[float]
) -> list[Quantile]:
    """The quantiles at these shares, for a stable queue whose load is known to within `load_error`."""
    found: dict[float, Quantile] = {}
    lower = Quantile(0.0, 0.0)
    for share in sorted(set(shares)):
        with np.errstate(all="ignore"):
            quantile = _quantile(queue, policy, load, load_error, share)
        if quantile.value + quantile.error < lower.value - lower.error:
            raise InputError(
                f"The quantile at {share:g} came out below an earlier one, so neither can be trusted. "
                "Estimate them with `simulate`."
            )
        if quantile.value < lower.value:
            # The true one lies between the start of the lower bracket and the end of its own.
            quantile = Quantile(lower.value, max(quantile.error, lower.error))
        found[share] = lower = quantile
    return [found[share] for share in shares]
