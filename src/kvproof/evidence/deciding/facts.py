"""What z3 is told about the terms that are not polynomial. A proof is only as true as each fact here.

Each fact holds wherever the terms that it mentions are defined.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import z3
from flint import arb

from kvproof.evidence.deciding.enclosure import Enclosures, NotEnclosed
from kvproof.evidence.deciding.terms import Operation, Operator, Total, Unknown, is_integer, variables
from kvproof.runtime.precision import arb_precision

_Side: TypeAlias = z3.ArithRef | int

_LARGEST_EXPONENT_GAP = 20
_LARGEST_CONSTANT = 10**100


@dataclass(frozen=True)
class Value:
    number: z3.ArithRef
    is_defined: z3.BoolRef


@dataclass(frozen=True)
class StandIn:
    """A variable that stands for a term. `operands` are the term's own, translated."""

    term: Operation | Unknown | Total
    operands: list[z3.ArithRef]
    value: Value

    @property
    def operator(self) -> Operator | None:
        return self.term.operator if isinstance(self.term, Operation) else None


def power(base: z3.ArithRef, exponent: int) -> z3.ArithRef:
    """A product, since z3's own power gives 0**0 an arbitrary value."""
    return z3.Product([z3.RealVal(1, base.ctx), *[base] * exponent])


def fixed_gap(low: z3.ArithRef, high: z3.ArithRef) -> int | None:
    """high - low, if that is the same integer at every point."""
    gap = z3.simplify(high - low, som=True)
    is_whole = z3.is_rational_value(gap) and gap.denominator_as_long() == 1
    return gap.numerator_as_long() if is_whole else None


def about(stand_in: StandIn) -> Iterator[z3.BoolRef]:
    y = stand_in.value.number
    yield from _enclosed(stand_in)
    match stand_in.operator, stand_in.operands:
        case Operator.FLOOR, [x]:
            yield z3.And(y <= x, x < y + 1)
        case Operator.CEILING, [x]:
            yield z3.And(y - 1 < x, x <= y)
        case Operator.EXP, [x]:
            yield y > 0
            # Taylor's theorem, at 0 and at x.
            yield z3.If(x == 0, y == 1, z3.And(y > 1 + x + x * x / 2 + x * x * x / 6, y * (1 - x) < 1))
            yield z3.Implies(x < 0, z3.And(1 + x < y, y * (1 - x + x * x / 2) < 1))
        case Operator.LOG, [x]:
            yield z3.If(x == 1, y == 0, z3.And(y < x - 1, x * y > x - 1))
        case Operator.SIN, [x]:
            yield z3.And(y >= -1, y <= 1, z3.If(x == 0, y == 0, y * y < x * x))
        case Operator.COS, [x]:
            yield z3.And(y >= -1, y <= 1, z3.If(x == 0, y == 1, y > 1 - x * x / 2))
        case Operator.ERF, [x]:
            yield z3.And(y > -1, y < 1, _ordered_alike(x, 0, y, 0))
        case Operator.ERFC, [x]:
            yield z3.And(y > 0, y < 2, _ordered_alike(x, 0, 1, y))
        case Operator.POWER, [base, exponent]:
            yield from _about_a_power(base, exponent, y)


def _about_a_power(base: z3.ArithRef, exponent: z3.ArithRef, y: z3.ArithRef) -> Iterator[z3.BoolRef]:
    yield z3.Implies(exponent == 0, y == 1)
    yield z3.Implies(exponent == 1, y == base)
    yield z3.Implies(z3.And(base == 0, exponent > 0), y == 0)
    yield z3.Implies(base != 0, y != 0)
    yield z3.Implies(base > 0, z3.And(y > 0, _ordered_alike((base - 1) * exponent, 0, y, 1)))


def _enclosed(stand_in: StandIn) -> Iterator[z3.BoolRef]:
    """Bounds from Arb on a constant such as exp(2)."""
    if variables(stand_in.term):
        return
    with suppress(NotEnclosed), arb_precision(128):
        enclosure = Enclosures({}).of(stand_in.term).value
        if abs(enclosure) < _LARGEST_CONSTANT:
            # Rounding outwards to a fixed number of places keeps the fractions short.
            scale = 10**30
            low = _as_integer((enclosure * scale).lower().floor())
            high = _as_integer((enclosure * scale).upper().ceil())
            yield z3.And(low <= scale * stand_in.value.number, scale * stand_in.value.number <= high)


def _as_integer(exact: arb) -> int:
    integer = exact.unique_fmpz()
    if integer is None:
        raise NotEnclosed
    return int(integer)


def relating(one: StandIn, other: StandIn) -> Iterator[z3.BoolRef]:
    y = one.value.number
    w = other.value.number
    if _same_function(one, other):
        pairs = zip(one.operands, other.operands, strict=True)
        yield z3.Implies(z3.And(*(left == right for left, right in pairs), y.ctx), y == w)
    match (one.operator, other.operator), one.operands, other.operands:
        case (Operator.EXP, Operator.EXP), [x], [u]:
            yield _ordered_alike(x, u, y, w)
            yield z3.Implies(x + u == 0, y * w == 1)
        case (Operator.LOG, Operator.LOG) | (Operator.ERF, Operator.ERF), [x], [u]:
            yield _ordered_alike(x, u, y, w)
        case (Operator.ERFC, Operator.ERFC), [x], [u]:
            yield _ordered_alike(x, u, w, y)
        case (Operator.EXP, Operator.LOG) | (Operator.LOG, Operator.EXP), [x], [u]:
            # Each function is increasing, and is the other's inverse.
            yield _ordered_alike(x, w, y, u)
        case (Operator.SIN, Operator.COS) | (Operator.COS, Operator.SIN), [x], [u]:
            yield z3.Implies(x == u, y * y + w * w == 1)
        case (Operator.POWER, Operator.POWER), [base, exponent], [other_base, other_exponent]:
            gap = fixed_gap(other_exponent, exponent)
            if gap is not None and abs(gap) <= _LARGEST_EXPONENT_GAP:
                higher, lower = (y, w) if gap >= 0 else (w, y)
                yield z3.Implies(base == other_base, higher == lower * power(base, abs(gap)))
            if gap == 0:
                are_positive = z3.And(base > 0, other_base > 0, exponent > 0)
                yield z3.Implies(are_positive, _ordered_alike(base, other_base, y, w))
            if fixed_gap(base, other_base) == 0:
                yield z3.Implies(base > 0, _ordered_alike((base - 1) * (exponent - other_exponent), 0, y, w))
    if is_integer(one.term) and is_integer(other.term):
        yield z3.Or(y <= w - 1, y == w, y >= w + 1)


def _same_function(one: StandIn, other: StandIn) -> bool:
    if isinstance(one.term, Unknown) and isinstance(other.term, Unknown):
        return one.term.name == other.term.name and len(one.operands) == len(other.operands)
    return one.operator is not None and one.operator is other.operator


def _ordered_alike(a: z3.ArithRef, b: _Side, c: _Side, d: _Side) -> z3.BoolRef:
    """a is below, equal to or above b just as c is to d."""
    return z3.And((a < b) == (c < d), (a == b) == (c == d))
