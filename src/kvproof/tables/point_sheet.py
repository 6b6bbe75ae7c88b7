"""How the table of one claim looks to a reader, in any medium."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from kvproof.evidence.records import Outcome, Relation, Verdict
from kvproof.evidence.table import Cell, Row, Table
from kvproof.render.formulas import pieces, symbol
from kvproof.render.maths import Maths, parsed
from kvproof.tables.cells import is_number, plain

# These follow the columns of the parameters, in this order.
COLUMNS = (
    "point",
    "check",
    "quantity",
    "relation",
    "predicted",
    "predicted_high",
    "measured",
    "interval_low",
    "interval_high",
    "outcome",
    "verified_by",
    "passed",
)
# A CSV file adds these columns, and a reader sees the interval in one.
RESERVED = (
    *COLUMNS,
    "verdict",
    "caption",
    "label",
    "formula",
    "notes",
    "kvproof_version",
    "seed",
    "parameters",
    "interval",
)
STANDING = (Verdict.PROVED, Verdict.SUPPORTED)
_ALARMS = {
    Verdict.REFUTED: "Refuted.",
    Verdict.UNDECIDED: "Undecided.",
    Verdict.ERROR: "Error, so not verified.",
}
# What goes before the prediction, and what stands between a case's left side and its right.
_BOUNDS: dict[Cell, str] = {Relation.AT_MOST: "≤ ", Relation.AT_LEAST: "≥ ", Relation.ABOVE: "> "}
_ORDERS: dict[Cell, str] = {Relation.AT_LEAST: "≤ ", Relation.ABOVE: "< "}


@dataclass(frozen=True)
class Column:
    """`symbol` is the heading as mathematics, if it is that. `numeric` cells hold only numbers and signs."""

    heading: str
    cells: tuple[str, ...]
    numeric: bool
    symbol: Maths | None = None


class PointSheet:
    """A bound has its sign, an interval is one cell, and what all rows share goes in the notes.

    `alarm` goes before the caption if the claim does not stand, and `breaks` marks each check's first row.
    """

    def __init__(self, table: Table) -> None:
        rows = table.rows
        self.alarm = _ALARMS.get(table.verdict) if table.verdict else None
        self.caption = pieces(table.title)
        self.formula = parsed(table.formula) if table.formula else None
        self.columns = tuple(column for column in _columns(table) if any(column.cells))
        self.texts = tuple(zip(*(column.cells for column in self.columns), strict=True))
        self.failed = tuple(row["outcome"] != Outcome.AGREES for row in rows)
        self.breaks = tuple(
            index > 0 and row.get("check") != rows[index - 1].get("check") for index, row in enumerate(rows)
        )
        self.notes = (*_checks(table), *table.notes)


def _mixes_quantities(table: Table) -> bool:
    """Whether some check measured more than one quantity."""
    checks = {row.get("check") for row in table.rows}
    return len({(row.get("check"), row.get("quantity")) for row in table.rows}) > len(checks)


def _checks(table: Table) -> Iterator[str]:
    """A note on each check. It names the quantity, unless a column does."""
    has_column = _mixes_quantities(table)
    for number, row in {row.get("check"): row for row in table.rows}.items():
        kind, _, scope = plain(row["verified_by"]).partition(": ")
        name = f"Check {number}" if number else "Check"
        quantity = plain(row.get("quantity"))
        measures = "" if has_column or quantity in scope else f" It measures the {quantity}."
        yield f"{name} ({kind}): {scope}.{measures}"


def _is_numeric(cell: Cell) -> bool:
    return cell is None or is_number(cell) or bool(re.fullmatch(r"-?(\d+/\d+|inf)", str(cell), re.ASCII))


def _columns(table: Table) -> Iterator[Column]:
    rows = table.rows
    for name in table.columns:
        cells = [row[name] for row in rows]
        if name not in COLUMNS:
            yield Column(name, tuple(map(plain, cells)), all(map(_is_numeric, cells)), symbol(name))
        elif name in ("point", "check") or (name == "quantity" and _mixes_quantities(table)):
            yield Column(name, tuple(map(plain, cells)), numeric=name == "check")
    if table.parameters.get("compares_sides"):
        right_sides = (_ORDERS.get(row.get("relation"), "") + plain(row["measured"]) for row in rows)
        yield Column("left side", tuple(plain(row["predicted"]) for row in rows), numeric=True)
        yield Column("right side", tuple(right_sides), numeric=True)
    else:
        yield Column("predicted", tuple(map(_prediction, rows)), numeric=True)
        yield Column("measured", tuple(plain(row["measured"]) for row in rows), numeric=True)
    yield Column(
        "interval", tuple(_range(row["interval_low"], row["interval_high"]) for row in rows), numeric=True
    )
    yield Column("outcome", tuple(plain(row["outcome"]) for row in rows), numeric=False)


def _range(low: Cell, high: Cell) -> str:
    return "" if low is None or high is None else f"[{plain(low)}, {plain(high)}]"


def _prediction(row: Row) -> str:
    if row.get("relation") == Relation.BETWEEN:
        return _range(row["predicted"], row.get("predicted_high"))
    number = plain(row["predicted"])
    return number and _BOUNDS.get(row.get("relation"), "") + number
