"""Numbers as users write them, read exactly."""

import inspect
import math
import numbers
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, SupportsFloat, cast

from kvproof.runtime import limits
from kvproof.runtime.errors import InputError, kind_of, quoted

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Number = int | float | str | Fraction | Decimal

_DECIMAL = r"(?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,4})?"
_NUMBER = re.compile(rf"([-+]?{_DECIMAL})(?:\s*/\s*({_DECIMAL}))?", re.ASCII)
_LARGEST = Fraction(10) ** limits.EXPONENT
_SMALLEST = 1 / _LARGEST


def rational(value: object, what: str) -> Fraction:
    """The exact value of a number. A float means the decimal that it prints as.

    >>> rational(0.1, "`gamma`"), rational("1/3", "`beta`"), rational("1e-6", "`load`")
    (Fraction(1, 10), Fraction(1, 3), Fraction(1, 1000000))
    """
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        number = Fraction(int(value.numerator), int(value.denominator))
    else:
        number = _parse(str(value).strip(), what)
    if number and not _SMALLEST <= abs(number) <= _LARGEST:
        raise InputError(
            f"{what} is outside the limit of 1e-{limits.EXPONENT} to 1e{limits.EXPONENT}. Use other units."
        )
    return number


def _parse(text: str, what: str) -> Fraction:
    limits.at_most(len(text), limits.NUMBER_LENGTH, f"The length of {what}", "Write fewer digits.")
    match = _NUMBER.fullmatch(text)
    if match is None:
        raise InputError(f"{what} must be a finite number such as 0.1, 1e-6 or 1/3, not {quoted(text)}.")
    denominator = Fraction(match[2] or 1)
    if denominator == 0:
        raise InputError(f"{what} divides by zero: {quoted(text)}.")
    return Fraction(match[1]) / denominator


def is_infinite(value: object) -> bool:
    """Whether this is one of the ways to write infinity, which some arguments allow."""
    return str(value).strip().lower() in ("inf", "infinity")


def positive(value: object, what: str) -> Fraction:
    number = rational(value, what)
    if number <= 0:
        raise InputError(f"{what} must be positive, not {written(number)}.")
    return number


def nonnegative(value: object, what: str) -> Fraction:
    number = rational(value, what)
    if number < 0:
        raise InputError(f"{what} must not be negative, but is {written(number)}.")
    return number


def whole(value: object, what: str, least: int = 1) -> int:
    """A count, which may be written as 1e6."""
    number = rational(value, what)
    if number.denominator != 1 or number < least:
        raise InputError(f"{what} must be a whole number of at least {least}, not {written(number)}.")
    return number.numerator


def level_count(levels: Number) -> int | None:
    """The number of levels that a user gave, or None for "inf"."""
    if is_infinite(levels):
        return None
    return whole(levels, "`levels`")


def shares(values: Sequence[object], what: str) -> tuple[Fraction, ...]:
    """Positive numbers that sum to exactly 1.

    Floats computed in Python, such as 1/3, may miss by a rounding error and are rescaled.
    """
    parts = tuple(positive(value, f"Each share in {what}") for value in values)
    total = sum(parts, Fraction(0))
    rounded = any(isinstance(value, float) for value in values) and abs(total - 1) < 1e-12
    if total != 1 and not rounded:
        raise InputError(
            f"The shares in {what} sum to {written(total)}, not 1. Write thirds and the like as 1/3."
        )
    return tuple(part / total for part in parts)


def listed(values: object, what: str) -> list[object]:
    """The items of a sequence, or of text with commas between them."""
    given = values.split(",") if isinstance(values, str) else values
    try:
        # Bytes and mappings can be iterated too, but as character codes and as keys.
        if isinstance(given, bytes | bytearray | Mapping):
            raise TypeError
        source = iter(cast(Iterable[object], given))
    except TypeError:
        raise InputError(f"{what} must be a list, not {quoted(values)}.") from None
    items: list[object] = list(islice(source, limits.LIST_ITEMS + 1))
    if len(items) > limits.LIST_ITEMS:
        raise InputError(f"{what} has more than {limits.LIST_ITEMS:,} items, the limit. Give fewer.")
    return items


def floats(values: object, what: str) -> "NDArray[np.float64]":
    """A numpy array of floats. numpy alone would also take booleans, dates and half of a complex number."""
    import numpy as np

    try:
        array = np.asarray(values)
        if array.dtype.kind in "iufUO" and not isinstance(values, bytes):
            return array.astype(float)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{what} must be an array of real numbers, not {quoted(values)}.")


def switch(value: object, what: str) -> bool:
    """True or False. Anything else is refused, since Python would take the text "false" for true."""
    if str(value) not in ("True", "False", "1", "0") or isinstance(value, str):
        raise InputError(f"{what} must be True or False, not {quoted(value)}.")
    return bool(value)


def returned(value: SupportsFloat, what: str, age: float) -> float:
    """What a user's function of age gave, as a float."""
    try:
        number = math.nan if isinstance(value, str | bytes) else float(value)
    except OverflowError:
        number = -math.inf if isinstance(value, numbers.Real) and value < 0 else math.inf
    except (TypeError, ValueError):
        number = math.nan
    if math.isnan(number):
        raise InputError(f"{what} must give a number, but gives {quoted(value)} at age {age:g}.")
    return number


def written(number: Fraction) -> str:
    """Text that `rational` reads back exactly: a decimal where there is a short one.

    >>> written(Fraction(9, 10)), written(Fraction(1, 3)), written(Fraction(5))
    ('0.9', '1/3', '5')
    """
    short = repr(float(number)).removesuffix(".0") if abs(number) < 10**300 else "0"
    return short if Fraction(short) == number else str(number)


def require_function(function: Callable[[float], SupportsFloat], what: str) -> None:
    try:
        inspect.signature(function).bind(1.0)
    except ValueError:  # some built-in functions do not state their arguments
        pass
    except TypeError:
        raise InputError(
            f"{what} must be a function of age alone, such as lambda age: age, not {kind_of(function)}."
        ) from None


def optional_count(value: Number | None, what: str, most: int, remedy: str) -> int | None:
    """A whole number from 1 to `most`, or None if none was given."""
    if value is None:
        return None
    count = whole(value, what)
    limits.at_most(count, most, what, remedy)
    return count


def worker_count(workers: Number | None) -> int | None:
    return optional_count(workers, "`workers`", limits.WORKERS, "Use one for each core.")
