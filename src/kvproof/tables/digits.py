"""The numbers of one point as cells, each with only the digits that its evidence supports."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal, localcontext
from fractions import Fraction

from kvproof.evidence.records import Outcome, Reading, Relation
from kvproof.evidence.table import Cell, Row, rounded

_USUAL_DIGITS = 6
_FLOAT_DIGITS = 17
_EXACT_DIGITS = 30
# A fraction is written out if its numerator and its denominator are both below this.
_SHORT = 10**9


def numbers_of(point: Reading) -> Row:
    if point.exact:
        predicted, measured = _exact(point.exact)
        return {"predicted": predicted, "measured": measured}
    return _estimated(point, point.interval) if point.interval else _computed(point)


def _exact(sides: tuple[Fraction, Fraction]) -> list[Cell]:
    def apart(digits: int) -> bool:
        return sides[0] == sides[1] or rounded(sides[0], most=digits) != rounded(sides[1], most=digits)

    def cell(side: Fraction) -> Cell:
        if max(abs(side.numerator), side.denominator) < _SHORT:
            return side.numerator if side.denominator == 1 else str(side)
        return rounded(side, most=next(filter(apart, range(_USUAL_DIGITS, _EXACT_DIGITS)), _EXACT_DIGITS))

    return list(map(cell, sides))


def _cell(value: float | None, error: float = 0, most: int = _USUAL_DIGITS) -> Cell:
    if value is None or math.isnan(value) or not math.isfinite(error):
        return None
    return rounded(float(value), error, most) if math.isfinite(value) else str(float(value))


def _computed(point: Reading) -> Row:
    """Six digits, or more if it takes more to show the gap on which the outcome rests."""
    needs_gap = point.outcome is not Outcome.AGREES or point.relation is Relation.ABOVE
    has_gap = needs_gap and point.predicted != point.measured
    for most in range(_USUAL_DIGITS, _FLOAT_DIGITS + 1):
        predicted = _cell(point.predicted, point.errors[0], most)
        measured = _cell(point.measured, point.errors[1], most)
        if not has_gap or predicted != measured:
            break
    return {"predicted": predicted, "predicted_high": _cell(point.predicted_high), "measured": measured}


def _estimated(point: Reading, interval: tuple[float, float]) -> Row:
    """An estimate ends at the first digit of its interval's half-width, or at the second if the first is 1.

    The interval is rounded outwards, so it never looks narrower than it is.
    """
    low, high = interval
    half_width = (high - low) / 2
    if not 0 < half_width < math.inf:
        return _computed(point) | {"interval_low": _cell(low), "interval_high": _cell(high)}
    place = math.floor(math.log10(half_width / 2))

    def at_place(value: float | None, rounding: str) -> Cell:
        if value is None or not math.isfinite(value):
            return _cell(value)
        number = Decimal(repr(float(value)))
        with localcontext(prec=max(number.adjusted() - place, 0) + 2):
            result = number.quantize(Decimal(1).scaleb(place), rounding)
        return result or result.copy_abs()

    # The prediction has at least as many digits as the estimate that it is compared with.
    needed = Decimal(max(abs(low), abs(high))).adjusted() - place + 1
    digits = min(max(_USUAL_DIGITS, needed), _FLOAT_DIGITS)
    return {
        "predicted": _cell(point.predicted, most=digits),
        "predicted_high": _cell(point.predicted_high, most=digits),
        "measured": at_place(point.measured, ROUND_HALF_EVEN),
        "interval_low": at_place(low, ROUND_FLOOR),
        "interval_high": at_place(high, ROUND_CEILING),
    }
