"""Searches for a counterexample, by minimising a slack that is negative wherever a statement is false."""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, product
from typing import SupportsFloat

import numpy as np

from kvproof.evidence.balls import ball, holds
from kvproof.evidence.search_space import Point, Space, described
from kvproof.model.numbers import Number, whole
from kvproof.runtime import limits
from kvproof.runtime.display import Displayed
from kvproof.runtime.errors import ClusterError, InputError, kind_of, quoted
from kvproof.runtime.precision import arb_precision
from kvproof.runtime.progress import Task

Slack = Callable[..., SupportsFloat]

# A slack in floats that is no further below 0 than this may be a rounding error.
ROUNDING = 1e-9
_EVALUATIONS_FOR_EACH_NAME = 5_000
_LEAST_POPULATION = 30
_MOST_NAMES_FOR_CORNERS = 8


@dataclass(frozen=True)
class Falsification(Displayed):
    """What a search found. Without a `witness` nothing is proved, since a search can miss.

    `slack` is the least value found, in `evaluations` calls. `exact` says that the slack at the witness
    was computed again without rounding, and is negative.
    """

    witness: Point | None
    slack: float
    exact: bool
    evaluations: int
    scope: str
    notes: tuple[str, ...] = ()


def falsify(
    slack: Slack, over: Mapping[str, object], seed: Number = 0, *, evaluations: Number | None = None
) -> Falsification:
    """Search for a point at which `slack(**point)` is negative.

    `over` maps each name to a pair (low, high) of reals, a range, or a list of values. The slack may return
    infinity to rule a point out. It is called at most `evaluations` times, by default 5,000 for each name,
    and a few more times to confirm a witness. The same seed gives the same result.

    >>> found = falsify(lambda rho: 10 - rho / (1 - rho), {"rho": (0, 0.95)})
    >>> found.witness, round(found.slack, 6), found.exact
    ({'rho': 0.95}, -9.0, True)
    """
    search = Search(slack, Space(over), evaluations)
    search.run(whole(seed, "`seed`", least=0), stop_early=False)
    witness = None
    is_exact = False
    notes = search.cautions()
    for point in search.candidates():
        negative = search.is_exactly_negative(point)
        if negative or (negative is None and search.least < -ROUNDING):
            witness = point
            is_exact = bool(negative)
            break
    if witness and not is_exact:
        notes.append("The slack gives floats, so the witness is not confirmed in exact arithmetic.")
    if not witness and search.least < 0:
        notes.append("The least slack is below 0, but rounding may explain that, so there is no witness.")
    return Falsification(witness, search.least, is_exact, search.calls, str(search.space), tuple(notes))


class _Finished(Exception):
    """Ends the optimiser from inside the function that it minimises."""


class Search:
    """One search of a space. It keeps the `least` slack that it has seen, and the point that gave it."""

    def __init__(self, slack: Slack, space: Space, evaluations: Number | None) -> None:
        _require_arguments(slack, space)
        default = _EVALUATIONS_FOR_EACH_NAME * len(space.axes)
        self._budget = default if evaluations is None else whole(evaluations, "`evaluations`")
        limits.at_most(self._budget, limits.EVALUATIONS, "`evaluations`", "Run several seeds instead.")
        self._slack = slack
        self._task = Task("searching for a counterexample", min(self._budget, space.size))
        self._best: Point = {}
        self._failures = 0
        self._first_failure = ""
        self._enough = -math.inf
        self.space = space
        self.least = math.inf
        self.calls = 0

    @property
    def is_exhaustive(self) -> bool:
        return self.space.size <= self._budget

    def run(self, seed: int, stop_early: bool) -> None:
        """With `stop_early`, the first point that is clearly negative ends the search."""
        self._enough = -ROUNDING if stop_early else -math.inf
        with suppress(_Finished), np.errstate(all="ignore"):
            if self.is_exhaustive:
                for point in self.space.every_point():
                    self._visit(point)
            else:
                self._minimise(np.random.default_rng(seed))
        if not self._best:
            reason = f" It first failed {self._first_failure}." if self._failures else ""
            raise InputError(f"The slack gave no finite number at any of {self.calls:,} points.{reason}")

    def candidates(self) -> Iterator[Point]:
        """The best point, if it is negative. Shorter decimals come first, if they are about as negative."""
        if self.least >= 0:
            return
        for digits in range(1, 16):
            point = self.space.rounded(self._best, digits)
            with np.errstate(all="ignore"):
                is_as_good = self._value(point) <= 0.99 * self.least
            if is_as_good:
                yield point
                break
        yield self._best

    def is_exactly_negative(self, point: Point) -> bool | None:
        """The slack's sign on fractions, or None if it cannot be computed without rounding."""
        exact = self.space.exact(point)
        # Python divides integers in floats, so they go in as fractions too, if the slack can take those.
        fractions = {name: Fraction(value) if type(value) is int else value for name, value in exact.items()}
        for arguments in (fractions, exact):
            try:
                with arb_precision(512):
                    return holds(-ball(self._slack(**arguments)), "<")
            except (TypeError, AttributeError, IndexError, NotImplementedError):
                continue  # what Python, numpy and sympy raise for a fraction, and `ball` for a float
            except (ArithmeticError, ValueError):
                return False
        return None

    def cautions(self) -> list[str]:
        if not self._failures:
            return []
        return [f"The slack had no value at {self._failures:,} of the points, first {self._first_failure}."]

    def _minimise(self, rng: np.random.Generator) -> None:
        """Differential evolution, started afresh each time that it settles without a witness."""
        from scipy.optimize import differential_evolution

        names = len(self.space.axes)
        # Statements often fail only at the ends of their ranges, which the optimiser never quite reaches.
        if names <= _MOST_NAMES_FOR_CORNERS and 2**names <= self._budget / 4:
            for corner in product((0.0, 1.0), repeat=names):
                self._visit(self.space.at(corner))
        for start in count():
            differential_evolution(
                lambda position, by_ratios: self._visit(self.space.at(position, by_ratios)),
                [(0, 1)] * names,
                args=(start % 2 == 1,),
                # A small population that varies most coordinates at once suits slacks with narrow valleys.
                strategy="randtobest1bin",
                popsize=max(5, math.ceil(_LEAST_POPULATION / names)),
                recombination=0.9,
                rng=rng,
                polish=False,
            )
            if self.least < -ROUNDING:
                return

    def _visit(self, point: Point) -> float:
        if self.calls >= self._budget:
            raise _Finished
        self.calls += 1
        self._task.advance()
        value = self._value(point)
        if value < self.least:
            self.least = value
            self._best = point
        if value < self._enough:
            raise _Finished
        return value

    def _value(self, point: Point) -> float:
        """The slack, or infinity where it has no value, as at a pole or in an unstable queue."""
        try:
            value = self._slack(**point)
        except ClusterError:
            raise
        except (ArithmeticError, ValueError) as error:
            return self._skipped(point, str(error).rstrip("."))
        number = _real(value, point)
        return self._skipped(point, "not a number") if math.isnan(number) else number

    def _skipped(self, point: Point, reason: str) -> float:
        self._failures += 1
        self._first_failure = self._first_failure or f"at {described(point)} ({reason})"
        return math.inf


def _real(value: object, point: Point) -> float:
    if isinstance(value, bool | np.bool_):
        raise InputError(
            "The slack must be a number that is negative where the statement fails, not True or False. "
            "For a <= b, return b - a."
        )
    if isinstance(value, SupportsFloat) and not isinstance(value, str | complex):
        with suppress(TypeError):
            return float(value)
    raise InputError(f"The slack must give one real number, but at {described(point)} gives {quoted(value)}.")


def _require_arguments(slack: object, space: Space) -> None:
    if not callable(slack):
        raise InputError(f"`slack` must be a function of the names in `over`, not {kind_of(slack)}.")
    try:
        inspect.signature(slack).bind(**space.axes)
    except ValueError:  # some built-in functions do not state their arguments
        pass
    except TypeError as error:
        raise InputError(f"`slack` must take the names in `over` as its arguments: {error}.") from None
