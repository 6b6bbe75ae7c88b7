"""Evaluates a goal at one point without rounding. Every counterexample is confirmed here."""

from collections.abc import Callable
from contextlib import suppress
from functools import cmp_to_key

import sympy

from kvproof.evidence.balls import ball, shown
from kvproof.evidence.deciding.goal import Counterexample, Goal, Point
from kvproof.evidence.deciding.terms import (
    COMPARISONS,
    CONNECTIVES,
    Constant,
    Operation,
    Operator,
    Term,
    Total,
    Unknown,
    Unsupported,
    Variable,
    combined,
    conjuncts,
    number,
)
from kvproof.evidence.deciding.wording import written
from kvproof.runtime.precision import arb_precision
from kvproof.runtime.words import shortened

_MOST_TERMS = 1_200
_LARGEST_POWER_BITS = 10**6
# Two fractions with more digits than this are easier to compare as decimals.
_MOST_DIGITS_SHOWN = 8


class Undefined(Exception):
    """A term has no real value at the point. The message says why."""


def counterexample(goal: Goal, point: Point) -> Counterexample | None:
    """The point, if it is certainly in the goal's domain and the conclusion certainly is not true there."""
    if not all(point[variable.name].is_Integer for variable in goal.variables if variable.is_integer):
        return None
    values = Values(point)
    try:
        if not all(values.truth(hypothesis) for hypothesis in goal.given):
            return None
        failed = next((part for part in conjuncts(goal.conclusion) if not values.truth(part)), None)
        if failed is None:
            return None
        is_undefined = values.truth(failed) is None
        reason = (
            f"is undefined, because {values.why_undefined}" if is_undefined else _is_false(failed, values)
        )
    except (Unsupported, NotImplementedError):
        return None
    where = ", ".join(f"{name} = {value}" for name, value in values.point.items())
    sentence = f"{f'at {where}, ' if where else ''}{shortened(written(failed))} {reason}"
    return Counterexample(values.point, sentence, is_undefined)


def with_definitions(goal: Goal, point: Point) -> Point:
    """The point, with each variable that a hypothesis such as y == exp(x) defines set to that value."""
    result = dict(point)
    for hypothesis in goal.given:
        match hypothesis:
            case Operation(Operator.EQUAL, (Variable() as defined, value)) | Operation(
                Operator.EQUAL, (value, Variable() as defined)
            ):
                with suppress(Undefined, Unsupported, NotImplementedError):
                    result[defined.name] = Values(result).of(value)
    return result


def _is_false(statement: Term, values: "Values") -> str:
    if isinstance(statement, Operation) and statement.operator in COMPARISONS:
        sides = [values.of(side) for side in statement.operands]
        if sign(sides[0] - sides[1]) == 0:
            return "is false: its two sides are equal"
        left, right = map(_shown, sides)
        return f"is false: its left side is {left} and its right side is {right}"
    return "is false"


def _shown(value: sympy.Expr) -> str:
    if value.is_Rational and abs(value.p) * value.q < 10**_MOST_DIGITS_SHOWN:
        return str(value)
    with arb_precision(256):
        return f"about {shown(ball(value))}"


def sign(value: sympy.Expr) -> int:
    """The sign of a real constant. Balls show that it is not 0, and only algebra shows that it is."""
    if value.is_Rational:
        return int(sympy.sign(value))
    for bits in (128, 4096):
        with arb_precision(bits):
            enclosure = ball(value).real
        if enclosure > 0 or enclosure < 0:
            return 1 if enclosure > 0 else -1
    if sympy.expand(value) == 0 or (value.is_algebraic and sympy.minimal_polynomial(value).is_Symbol):
        return 0
    raise Unsupported("a number cannot be told from 0")


class Values:
    """The values of terms at a point. A value that the point does not give an unknown function is added."""

    def __init__(self, point: Point) -> None:
        self.point = dict(point)
        self.why_undefined = ""
        self._totals: dict[Total, sympy.Expr] = {}
        self._terms_added = 0

    def truth(self, statement: Term) -> bool | None:
        """None if the statement is undefined."""
        assert isinstance(statement, Operation)
        operator = statement.operator
        if operator in CONNECTIVES:
            return combined(operator, [self.truth(operand) for operand in statement.operands])
        if operator is Operator.HOLDS:
            return bool(self.truth(statement.operands[0]))
        try:
            sides = [self.of(operand) for operand in statement.operands]
        except Undefined as error:
            self.why_undefined = str(error)
            return None
        return operator is Operator.DEFINED or sign(sides[0] - sides[1]) in COMPARISONS[operator]

    def of(self, term: Term) -> sympy.Expr:
        match term:
            case Constant(value):
                return sympy.Rational(value.numerator, value.denominator)
            case Variable():
                return self.point[term.name]
            case Unknown():
                return self._unknown(term)
            case Total():
                if term not in self._totals:
                    self._totals[term] = self._total(term)
                return self._totals[term]
            case Operation(Operator.IF, (condition, then, otherwise)):
                truth = self.truth(condition)
                if truth is None:
                    raise Undefined(self.why_undefined)
                return self.of(then if truth else otherwise)
        return _applied(term, [self.of(operand) for operand in term.operands])

    def name_of(self, term: Unknown) -> str:
        """The name under which a point holds this value of an unknown function."""
        arguments = [self.of(operand) for operand in term.operands]
        if not all(argument.is_Rational for argument in arguments):
            # Two irrational arguments may be equal and yet be written differently.
            raise Unsupported("an unknown function has an irrational argument")
        return f"{term.name}({', '.join(map(str, arguments))})"

    def _unknown(self, term: Unknown) -> sympy.Expr:
        signs = COMPARISONS[term.sign] if term.sign else {-1, 0, 1}
        value = self.point.setdefault(self.name_of(term), sympy.Integer(max(signs)))
        if sign(value) not in signs:
            raise Unsupported("the point gives a function a sign that it cannot have")
        return value

    def _total(self, term: Total) -> sympy.Expr:
        first = int(self.of(term.first))
        last = int(self.of(term.last))
        self._terms_added += max(last - first + 1, 0)
        if last < first - 1 or self._terms_added > _MOST_TERMS:
            raise Unsupported("a sum is reversed, or too long")
        return sympy.Add(*(self.of(term.term_at(number(index))) for index in range(first, last + 1)))


def _applied(term: Operation, values: list[sympy.Expr]) -> sympy.Expr:
    by_size: Callable[[sympy.Expr], object] = cmp_to_key(lambda left, right: sign(left - right))
    match term.operator:
        case Operator.ADD:
            return sympy.Add(*values)
        case Operator.MULTIPLY:
            return sympy.Mul(*values)
        case Operator.NEGATE:
            return -values[0]
        case Operator.DIVIDE:
            if sign(values[1]) == 0:
                raise Undefined(f"it divides by {shortened(written(term.operands[1]))}, which is 0")
            return values[0] / values[1]
        case Operator.POWER:
            return _power(term, *values)
        case Operator.ABS:
            return sign(values[0]) * values[0]
        case Operator.MIN:
            return min(values, key=by_size)  # type: ignore[arg-type]
        case Operator.MAX:
            return max(values, key=by_size)  # type: ignore[arg-type]
        case Operator.FLOOR:
            return _floor(values[0])
        case Operator.CEILING:
            return -_floor(-values[0])
        case Operator.PI:
            return sympy.pi
        case Operator.UNDEFINED:
            raise Undefined("none of the conditions of a piecewise formula holds")
        case Operator.LOG if sign(values[0]) <= 0:
            raise Undefined(
                f"it takes the log of {shortened(written(term.operands[0]))}, which is not positive"
            )
    return getattr(sympy, term.operator)(values[0])


def _floor(value: sympy.Expr) -> sympy.Expr:
    if value.is_Rational:
        return sympy.floor(value)
    with arb_precision(256):
        nearest = (ball(value).real.mid() + 0.5).floor().unique_fmpz()
    if nearest is None or sign(value - int(nearest) + 1) < 0 or sign(value - int(nearest) - 1) >= 0:
        raise Unsupported("a number is too large to round")
    return sympy.Integer(int(nearest) - (sign(value - int(nearest)) < 0))


def _power(term: Operation, base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    text = shortened(written(term))
    if sign(base) == 0:
        if sign(exponent) < 0:
            raise Undefined(f"{text} divides by 0")
        return sympy.Integer(sign(exponent) == 0)
    if sign(base) < 0:
        whole_exponent = _floor(exponent)
        if sign(exponent - whole_exponent) != 0:
            raise Undefined(f"{text} takes a root of a negative number")
        exponent = whole_exponent
    if exponent.is_Rational:
        bits = sum(int(part.p).bit_length() + int(part.q).bit_length() for part in base.atoms(sympy.Rational))
        if max(abs(exponent.p), exponent.q) * max(bits, 1) > _LARGEST_POWER_BITS:
            raise Unsupported("a power is too large to compute")
    return base**exponent
