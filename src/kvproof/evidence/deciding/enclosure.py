"""Encloses a term's values on a box in Arb balls."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from flint import arb, fmpq

from kvproof.evidence.deciding.terms import (
    COMPARISONS,
    CONNECTIVES,
    Constant,
    Operation,
    Operator,
    Term,
    Variable,
    combined,
    constant_value,
)

# The least and the greatest value of each variable.
Box = Mapping[Variable, tuple[Fraction, Fraction]]

_UNBOUNDED = arb("nan")


class NotEnclosed(Exception):
    """The term may be undefined somewhere on the box, or is of a kind that has no enclosure."""


@dataclass(frozen=True)
class Enclosure:
    """A ball around a term's values, and one around its slopes in each variable. Those may be infinite."""

    value: arb
    slopes: dict[Variable, arb]


def _ball(value: Fraction) -> arb:
    return arb(fmpq(value.numerator, value.denominator))


def _chained(value: arb, *links: tuple[Enclosure, arb]) -> Enclosure:
    """The chain rule. Each link is an operand, and the result's derivative with respect to it."""
    if not value.is_finite():
        raise NotEnclosed
    slopes: dict[Variable, arb] = {}
    for operand, derivative in links:
        for variable, slope in operand.slopes.items():
            slopes[variable] = slopes.get(variable, arb(0)) + derivative * slope
    return Enclosure(value, slopes)


class Enclosures:
    """The enclosures of terms on one box. A term that has one is defined on all of the box."""

    def __init__(self, box: Box) -> None:
        self._box = box
        self._at_centre: Enclosures | None = None

    def truth(self, statement: Term) -> bool | None:
        """True or False if the statement is so on the whole box, and otherwise None."""
        assert isinstance(statement, Operation)
        operator = statement.operator
        if operator in CONNECTIVES:
            return combined(operator, [self.truth(operand) for operand in statement.operands])
        if operator is Operator.HOLDS:
            return self.truth(statement.operands[0])
        try:
            if operator is Operator.DEFINED:
                return bool([self.of(side) for side in statement.operands])
            signs = self._signs(*statement.operands)
        except NotEnclosed:
            return None
        if signs <= COMPARISONS[operator]:
            return True
        return None if signs & COMPARISONS[operator] else False

    def _signs(self, left: Term, right: Term) -> set[int]:
        """The signs that left - right may have."""
        gap = self._gap(left, right)
        signs = _signs_in(gap.value)
        if len(signs) == 1:
            return signs
        # The mean value theorem gives a ball that shrinks with the square of the box's width.
        if self._at_centre is None:
            middles = {variable: sum(ends) / Fraction(2) for variable, ends in self._box.items()}
            self._at_centre = Enclosures({variable: (middle, middle) for variable, middle in middles.items()})
        narrower = self._at_centre._gap(left, right).value
        for variable, slope in gap.slopes.items():
            low, high = self._box[variable]
            narrower += slope * arb(0, 1) * _ball((high - low) / 2)
        return signs & _signs_in(narrower)

    def _gap(self, left: Term, right: Term) -> Enclosure:
        first = self.of(left)
        second = self.of(right)
        return _chained(first.value - second.value, (first, arb(1)), (second, arb(-1)))

    def of(self, term: Term) -> Enclosure:
        match term:
            case Constant(value):
                return Enclosure(_ball(value), {})
            case Variable():
                low, high = self._box[term]
                return Enclosure(_ball(low).union(_ball(high)), {term: arb(1)} if low < high else {})
            case Operation(Operator.IF, (condition, then, otherwise)):
                truth = self.truth(condition)
                if truth is None:
                    raise NotEnclosed
                return self.of(then if truth else otherwise)
            case Operation(Operator.POWER, (base, exponent)):
                return self._power(base, exponent)
            case Operation(operator, operands):
                return _applied(operator, [self.of(operand) for operand in operands])
        raise NotEnclosed

    def _power(self, base_term: Term, exponent_term: Term) -> Enclosure:
        base = self.of(base_term)
        fixed = constant_value(exponent_term)
        if fixed is not None and fixed.denominator == 1:
            whole = fixed.numerator
            return _chained(
                _whole_power(base.value, whole), (base, whole * _whole_power(base.value, whole - 1))
            )
        exponent = self.of(exponent_term)
        if base.value > 0:
            value = (exponent.value * base.value.log()).exp()
            by_base = value * exponent.value / base.value
            return _chained(value, (base, by_base), (exponent, value * base.value.log()))
        # A ball around [0, h] reaches just below 0, but a variable's exact ends show that it does not.
        if isinstance(base_term, Variable) and self._box[base_term][0] >= 0 and exponent.value > 0:
            highest = _ball(self._box[base_term][1]) ** exponent.value
            return _chained(highest.union(arb(0)), (base, _UNBOUNDED), (exponent, _UNBOUNDED))
        raise NotEnclosed


def _whole_power(base: arb, exponent: int) -> arb:
    result = arb(1)
    for digit in bin(abs(exponent))[2:]:
        result = result * result * (base if digit == "1" else 1)
    return result if exponent >= 0 else 1 / result


def _signs_in(ball: arb) -> set[int]:
    """A comparison of balls is False also when it cannot tell, so each test here is for certainty."""
    impossible = {-1: ball >= 0, 0: ball > 0 or ball < 0, 1: ball <= 0}
    return {sign for sign, is_impossible in impossible.items() if not is_impossible}


def _applied(operator: Operator, operands: list[Enclosure]) -> Enclosure:
    values = [operand.value for operand in operands]
    match operator:
        case Operator.PI:
            return Enclosure(arb.pi(), {})
        case Operator.UNDEFINED:
            raise NotEnclosed
        case Operator.ADD:
            return _chained(sum(values, arb(0)), *((operand, arb(1)) for operand in operands))
        case Operator.MULTIPLY:
            return reduce(lambda a, b: _chained(a.value * b.value, (a, b.value), (b, a.value)), operands)
        case Operator.DIVIDE:
            quotient = values[0] / values[1]
            return _chained(quotient, (operands[0], 1 / values[1]), (operands[1], -quotient / values[1]))
        case Operator.MIN | Operator.MAX:
            # The result follows one operand or another, so each has a weight from 0 to 1 in its slope.
            value = reduce(arb.min if operator is Operator.MIN else arb.max, values)
            return _chained(value, *((operand, arb(0.5, 0.5)) for operand in operands))
    value, derivative = _function(operator, values[0])
    return _chained(value, (operands[0], derivative))


def _function(operator: Operator, x: arb) -> tuple[arb, arb]:
    """A function of one operand, and its derivative."""
    match operator:
        case Operator.NEGATE:
            return -x, arb(-1)
        case Operator.ABS:
            return abs(x), x.sgn()
        case Operator.FLOOR | Operator.CEILING:
            value = x.floor() if operator is Operator.FLOOR else x.ceil()
            return value, arb(0) if value.is_exact() else _UNBOUNDED
        case Operator.EXP:
            return x.exp(), x.exp()
        case Operator.LOG:
            return x.log(), 1 / x
        case Operator.SIN:
            return x.sin(), x.cos()
        case Operator.COS:
            return x.cos(), -x.sin()
    density = 2 * (-x * x).exp() / arb.pi().sqrt()
    return (x.erf(), density) if operator is Operator.ERF else (x.erfc(), -density)
