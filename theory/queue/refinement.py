"""Refines the enclosure of a queue's load and mean response time until its bounds are tight.

An enclosure is wide either from rounding, which more bits cure, or from the levels that are cut off.
"""

import math
from fractions import Fraction

import numpy as np
from flint import arb

from kvproof.model.policy import Mlpt
from kvproof.model.queue import Load, MeanSizes, Queue
from kvproof.model.sizes import Discrete
from kvproof.runtime import limits
from kvproof.runtime.errors import InputError
from kvproof.runtime.precision import arb_precision
from kvproof.runtime.progress import Task
from kvproof.theory.numbers.digits import bits_for, certain_digits
from kvproof.theory.numbers.systems import Balls, Floats, NotRational, Rationals
from kvproof.theory.queue.cutoff import Cutoff
from kvproof.theory.queue.enclosure import Enclosure, evaluate
from kvproof.theory.queue.levels import closed_levels
from kvproof.theory.queue.service import most_precise, server

# Beyond these numbers of levels, floats stand in unless digits were asked for.
_QUICK_BALL_LEVELS = 4_096
_QUICK_EXACT_LEVELS = 32_768
# Sizes that are not discrete are tried in fractions only up to this many levels.
_EXACT_CONTINUOUS_LEVELS = 64
# Of infinitely many levels, this many are taken first, and then so many times more in each round.
_FIRST_LEVELS = 64
_LEVEL_GROWTH = 4
# The bits are doubled only while their product with the levels is at most this.
_MOST_LEVEL_BITS = 2**24
_EXPECTED_ROUNDS = 8
_FLOAT_DIGITS = 17

# Relative widths. The first two are tight enough, for certified bounds and for floats.
_LAST_BIT = 1e-16
_FLOAT_WIDTH = 1e-13
# Floats are also allowed their own rounding, up to this much.
_MOST_FLOAT_ROUNDING = 1e-10
_ROUGH = 1e-3


def digits_of(result: Enclosure, digits: int) -> str | None:
    """The mean response time to this many digits, if the enclosure fixes them."""
    if result.mean is None or result.mean.high == math.inf:
        return None
    return certain_digits(result.mean.low, Fraction(result.mean.high), digits)


def too_many_digits(reached: float) -> str:
    return (
        f"Only about {max(math.floor(reached) - 2, 0)} `digits` can be certified within the limits on levels "
        "and precision. Ask for fewer, or give a finite number of `levels`."
    )


def _bits_of_parameters(queue: Queue, policy: Mlpt) -> int:
    """About how long the fractions at one level will be."""
    given = (queue.arrivals, queue.slowdown_at, queue.beta, queue.gamma, queue.base_memory, queue.alpha)
    numbers = [value.value if isinstance(value, Load | MeanSizes) else value for value in given]
    numbers.append(policy.quantum or max(policy.thresholds, key=_bits, default=None))
    bits = sum(_bits(number) for number in numbers if number)
    if isinstance(queue.size, Discrete):
        bits += (queue.size.value_ratios.denominator * queue.size.share_ratios.denominator).bit_length()
    return bits


def _bits(number: Fraction) -> int:
    return max(number.numerator, number.denominator).bit_length()


def _exactly(queue: Queue, policy: Mlpt, count: int | None, digits: int | None) -> Enclosure | None:
    """The exact answer, where it is rational and affordable."""
    if isinstance(queue.size, Discrete):
        most_levels = limits.BALL_LEVELS if digits else _QUICK_EXACT_LEVELS
    else:
        most_levels = _EXACT_CONTINUOUS_LEVELS
    if count is None or count > most_levels or queue.floats_only:
        return None
    if count * _bits_of_parameters(queue, policy) > limits.EXACT_LEVEL_BITS:
        return None
    try:
        return evaluate(queue, policy, Rationals(), count, closed=True)
    except NotRational:
        return None


def _settled(result: Enclosure, digits: int | None, tolerance: float) -> bool:
    if result.stable is None:
        return False
    if digits and result.mean and not digits_of(result, digits):
        return False
    tight = _LAST_BIT if result.certified else _FLOAT_WIDTH + 2 * min(result.rounding, _MOST_FLOAT_ROUNDING)
    return result.width <= tolerance + tight


def _rounding_matters(result: Enclosure) -> bool:
    """Whether rounding makes up a good part of the width, or is large in itself."""
    return result.rounding >= min(result.width / 4, _ROUGH) or result.rounding == math.inf


def _require_reachable(queue: Queue, policy: Mlpt, digits: int, most_levels: int) -> None:
    """Refuse at once if what is cut off at the limit on levels would already blur these digits."""
    rough = enclose(queue, policy, tolerance=_ROUGH).mean
    if rough is None or rough.high == math.inf:
        return
    with most_precise(queue) as ar:
        numbers = server(queue, ar)
        low, high = Cutoff(queue, numbers, ar.number(policy.threshold(1)), most_levels).sums(2)
        blur = numbers.lam * (high - low) / 2 / ar.number(rough.middle)
        if blur > arb(10) ** -digits:
            raise InputError(too_many_digits(-float(blur.log()) / math.log(10)))


def enclose(queue: Queue, policy: Mlpt, digits: int | None = None, tolerance: float = 0.0) -> Enclosure:
    """The first enclosure that is tight to the last bit or to `tolerance`, or the best within the limits."""
    all_levels = closed_levels(queue, policy)
    most_levels = limits.BALL_LEVELS if digits else limits.FLOAT_LEVELS
    if all_levels:
        ending = ", or drop `digits`." if digits else "."
        remedy = f"Use fewer `levels`, or inf, or a larger `quantum`{ending}"
        limits.at_most(all_levels, most_levels, "The number of levels that a job can reach", remedy)
    if exact := _exactly(queue, policy, all_levels, digits):
        return exact

    if digits and all_levels:
        what = "`digits` times the levels that a job can reach"
        remedy = "Ask for fewer, or use fewer `levels`."
        limits.at_most(digits * all_levels, limits.LEVEL_DIGITS, what, remedy)
    elif digits:
        _require_reachable(queue, policy, digits, most_levels)
        if most_levels * digits > limits.LEVEL_DIGITS:
            most_levels = limits.LEVEL_DIGITS // digits
            _require_reachable(queue, policy, digits, most_levels)

    closed = bool(all_levels)
    count = all_levels or _FIRST_LEVELS
    bits = bits_for(digits or _FLOAT_DIGITS)
    needs_balls = digits is not None
    task = Task("bounding the levels", _EXPECTED_ROUNDS)
    while True:
        may_use_balls = not queue.floats_only and count <= limits.BALL_LEVELS
        uses_balls = may_use_balls and (needs_balls or count <= _QUICK_BALL_LEVELS)
        with arb_precision(bits), np.errstate(all="ignore"):
            result = evaluate(queue, policy, Balls() if uses_balls else Floats(), count, closed)
        if _settled(result, digits, tolerance):
            return result
        task.advance()
        needs_precision = closed or _rounding_matters(result)
        may_double_bits = bits * 2 <= limits.PRECISION_BITS and count * bits <= _MOST_LEVEL_BITS
        if needs_precision and uses_balls and may_double_bits:
            bits *= 2
        elif needs_precision and may_use_balls and not uses_balls:
            needs_balls = True
        elif not closed and count < most_levels:
            count = min(_LEVEL_GROWTH * count, most_levels)
        else:
            return result
