"""The values that a search for counterexamples may give to each name."""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from kvproof.model.numbers import rational, written
from kvproof.runtime.errors import InputError, kind_of, quoted

Point = dict[str, object]

_MOST_LISTED = 6


@dataclass(frozen=True)
class Interval:
    """The real numbers from `low` to `high`, with both ends."""

    low: Fraction
    high: Fraction

    def at(self, position: float, by_ratios: bool) -> float:
        """The value at a position from 0 to 1. `by_ratios` gives each power of ten an equal share."""
        low = float(self.low)
        high = float(self.high)
        if by_ratios and 0 < 100 * low < high:
            value = low * (high / low) ** position
        else:
            value = (1 - position) * low + position * high
        return min(max(value, low), high)

    def exact(self, value: float) -> Fraction:
        """The decimal that a float prints as. An end such as 1/3 has no float, so it stands for itself."""
        return min(max(Fraction(repr(value)), self.low), self.high)

    def __str__(self) -> str:
        return f"from {written(self.low)} to {written(self.high)}"


@dataclass(frozen=True)
class Choices:
    """Finitely many values, of any kind."""

    values: Sequence[object]

    def at(self, position: float, by_ratios: bool) -> object:
        return self.values[min(int(position * len(self.values)), len(self.values) - 1)]

    def __str__(self) -> str:
        values = self.values
        if len(values) <= _MOST_LISTED:
            return f"in {{{', '.join(map(str, values))}}}"
        if isinstance(values, range):
            return f"in {{{values[0]}, {values[1]}, ..., {values[-1]}}}"
        return f"among {len(values):,} given values"


class Space:
    """Every combination of the names' values."""

    def __init__(self, over: object) -> None:
        if not isinstance(over, Mapping) or not over:
            raise InputError(
                f"`over` must be a dict such as {{'rho': (0, 1), 'n': range(1, 9)}}, not {kind_of(over)}."
            )
        self.axes = {str(name): _axis(str(name), values) for name, values in over.items()}

    @property
    def size(self) -> float:
        """The number of points, which is infinite if there is an interval."""
        counts = (len(axis.values) if isinstance(axis, Choices) else math.inf for axis in self.axes.values())
        return math.prod(map(float, counts))

    def every_point(self) -> Iterator[Point]:
        """The points of a space that has no interval."""
        lists = (axis.values for axis in self.axes.values() if isinstance(axis, Choices))
        return (dict(zip(self.axes, values, strict=True)) for values in product(*lists))

    def at(self, positions: Sequence[float], by_ratios: bool = False) -> Point:
        """The point that stands for a point of the unit cube."""
        pairs = zip(self.axes.items(), positions, strict=True)
        return {name: axis.at(float(position), by_ratios) for (name, axis), position in pairs}

    def rounded(self, point: Point, digits: int) -> Point:
        """The point with its real values cut to so many digits, without leaving the space."""
        result = dict(point)
        for name, value in point.items():
            axis = self.axes[name]
            if isinstance(axis, Interval):
                result[name] = float(axis.exact(float(f"{value:.{digits}g}")))
        return result

    def exact(self, point: Point) -> Point:
        """The point with a fraction in place of each float."""
        result = dict(point)
        for name, value in point.items():
            axis = self.axes[name]
            if isinstance(value, float) and math.isfinite(value):
                result[name] = axis.exact(value) if isinstance(axis, Interval) else Fraction(str(value))
        return result

    def __str__(self) -> str:
        names_of: dict[str, list[str]] = {}
        for name, axis in self.axes.items():
            names_of.setdefault(str(axis), []).append(name)
        return "; ".join(f"{', '.join(names)} {values}" for values, names in names_of.items())


def _axis(name: str, values: object) -> Interval | Choices:
    what = f"The values of {quoted(name)} in `over`"
    if isinstance(values, tuple) and len(values) == 2:
        low, high = (rational(end, f"Each end of {quoted(name)} in `over`") for end in values)
        if low > high:
            raise InputError(f"{what} run from {written(low)} down to {written(high)}. Swap the two ends.")
        return Interval(low, high)
    if not isinstance(values, range | list):
        raise InputError(f"{what} must be a pair (low, high), a range or a list, not {kind_of(values)}.")
    if not values:
        raise InputError(f"{what} are empty, so there is nothing to search.")
    if values[sys.maxsize :]:
        raise InputError(f"{what} are too many to count. Give a shorter range.")
    return Choices(values)


def described(point: Mapping[str, object]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in point.items())
