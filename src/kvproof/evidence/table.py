"""A table whose rows carry their own verification."""

import math
import numbers
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, localcontext
from fractions import Fraction
from typing import TypeVar

import numpy as np

from kvproof.evidence.check import Check, RunContext
from kvproof.evidence.examination import attempt
from kvproof.evidence.records import Outcome, Verdict
from kvproof.model.numbers import written
from kvproof.runtime import limits
from kvproof.runtime.display import Displayed
from kvproof.runtime.errors import InputError, quoted
from kvproof.runtime.progress import Task
from kvproof.runtime.version import VERSION

Cell = str | int | bool | Decimal | None
Row = dict[str, Cell]
Item = TypeVar("Item")
# These characters are safe in \label and \ref, and in the id of an HTML element.
_LABEL = re.compile(r"[A-Za-z0-9][A-Za-z0-9:._/+-]{0,199}")


@dataclass(frozen=True)
class Table(Displayed):
    """Each row ends in `verified_by` and `passed`. A Decimal holds just the digits that are supported.

    `seed` is None if nothing was random, and `version` is that of the kvproof that made the table.
    Only the table of one claim has a `verdict`. Its `title` is the caption, `label` is for LaTeX's
    references, and `formula` is the claim's formula in TeX.
    """

    name: str
    title: str
    rows: tuple[Row, ...] = field(hash=False)
    parameters: Mapping[str, object] = field(hash=False)
    seed: int | None = None
    notes: tuple[str, ...] = ()
    version: str = VERSION
    verdict: Verdict | None = None
    label: str | None = None
    formula: str | None = None

    def __post_init__(self) -> None:
        if self.label is not None and not (isinstance(self.label, str) and _LABEL.fullmatch(self.label)):
            raise InputError(
                f"LaTeX cannot refer to the `label` {quoted(self.label)}. Start with a letter or a digit, "
                "and use at most 200 of those and of : . _ / + -, as in 'tab:srpt'."
            )

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.rows[0])

    @property
    def passed(self) -> bool:
        return all(row["passed"] for row in self.rows)


def as_cell(value: object) -> Cell:
    """The value of a parameter: a number if it has a short decimal form, and otherwise text.

    >>> as_cell(0.1 + 0.2), as_cell(Fraction(1, 4)), as_cell(Fraction(1, 3)), as_cell(math.inf)
    (Decimal('0.3'), Decimal('0.25'), '1/3', 'inf')
    """
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, numbers.Rational):
        exact = Fraction(int(value.numerator), int(value.denominator))
        if exact.denominator == 1:
            return exact.numerator
        text = written(exact)
        return text if "/" in text else Decimal(text)
    if isinstance(value, float | np.floating | Decimal):
        # Fifteen digits drop the rounding error of a grid such as numpy.linspace.
        return Decimal(f"{float(str(value)):.15g}") if math.isfinite(value) else str(float(value))
    # A function's own text holds its address, which would differ from run to run.
    return str(getattr(value, "__name__", value))


def verified(cells: Mapping[str, Cell], checks: Iterable[Check], run: RunContext, basis: str = "") -> Row:
    """The cells with the outcome of their checks. `basis` is what the computation itself certifies."""
    evidence = [attempt(check, None, run) for check in checks]
    if bad := next((item for item in evidence if item.outcome is not Outcome.AGREES), None):
        return {**cells, "verified_by": f"FAILED, {bad.outcome}: {bad.scope}: {bad.detail}", "passed": False}
    parts = [basis, *(f"{item.kind}: {item.scope}" for item in evidence)]
    return {**cells, "verified_by": "; ".join(filter(None, parts)), "passed": True}


def several(given: object, kind: type[Item], name: str) -> list[Item]:
    """One value or several, as a list in which each is of this kind."""
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    found = []
    for item in items:
        if not isinstance(item, kind):
            raise InputError(f"Each of `{name}` must be a {kind.__name__}, not {quoted(item)}.")
        found.append(item)
    return found


def rows_of(name: str, items: Sequence[Item], make: Callable[[Item], Iterable[Row]]) -> tuple[Row, ...]:
    """The rows for each item, with a cell in every column."""
    if not items:
        raise InputError(f"The grid of {name} is empty. Give at least one value in each list.")
    limits.at_most(len(items), limits.SWEEP_POINTS, "The number of rows", "Split the grid.")
    task = Task(f"table {name}", len(items))
    rows: list[Row] = []
    for item in items:
        rows += make(item)
        task.advance()
    columns = max(rows, key=len)
    return tuple({column: row.get(column) for column in columns} for row in rows)


def rounded(value: float | Fraction | None, error: float | None = 0, most: int = 6) -> Decimal | None:
    """At most `most` digits, and only down to the place whose unit is at least twice the error.

    >>> str(rounded(1308.197, 0.02)), str(rounded(1308.197, 30)), str(rounded(0.25, most=3))
    ('1308.2', '1.3E+3', '0.250')
    """
    if value is None:
        return None
    exact = Fraction(value)
    if not exact and not error:
        return Decimal(0)
    with localcontext(prec=most + 30):
        number = Decimal(exact.numerator) / exact.denominator
        # Each of these is the exponent of a place at which the digits must stop.
        places = []
        if exact:
            places.append(number.adjusted() + 1 - most)
        if error:
            places.append(math.ceil(math.log10(2 * error)))
        result = number.quantize(Decimal(1).scaleb(max(places)))
        if len(result.as_tuple().digits) > most:  # 0.96 has rounded up to 1.0
            result = result.quantize(Decimal(1).scaleb(max(places) + 1))
    return result or result.copy_abs()  # no negative zero
