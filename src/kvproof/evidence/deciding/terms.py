"""The formulas that the provers read.

sympy simplifies as it builds, and so forgets that x / x has no value at 0. These trees stay as written.

A term may be undefined at a point, as 1 / x is at 0. A comparison with an undefined side is neither true
nor false. A connective is true or false if its defined operands settle that, so "x > 0 implies 1 / x > 0"
is true at 0.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from fractions import Fraction

_MOST_BITS = 10_000


class Operator(StrEnum):
    ADD = "+"
    MULTIPLY = "*"
    NEGATE = "-"
    DIVIDE = "/"
    POWER = "**"
    ABS = "abs"
    MIN = "min"
    MAX = "max"
    FLOOR = "floor"
    CEILING = "ceiling"
    EXP = "exp"
    LOG = "log"
    SIN = "sin"
    COS = "cos"
    ERF = "erf"
    ERFC = "erfc"
    PI = "pi"
    # Its operands are a condition, the value if that is true, and the value if it is false.
    IF = "if"
    UNDEFINED = "undefined"

    EQUAL = "=="
    UNEQUAL = "!="
    LESS = "<"
    AT_MOST = "<="
    GREATER = ">"
    AT_LEAST = ">="
    AND = "and"
    OR = "or"
    NOT = "not"
    IMPLIES = "implies"
    EQUIVALENT = "if and only if"
    # Provers alone make these two. The first is true if its terms have values, and is otherwise undefined.
    # The second is true if its statement is, and is otherwise false.
    DEFINED = "defined"
    HOLDS = "holds"


# The signs of left - right that make each comparison true.
COMPARISONS = {
    Operator.EQUAL: {0},
    Operator.UNEQUAL: {-1, 1},
    Operator.LESS: {-1},
    Operator.AT_MOST: {-1, 0},
    Operator.GREATER: {1},
    Operator.AT_LEAST: {0, 1},
}
CONNECTIVES = (Operator.AND, Operator.OR, Operator.NOT, Operator.IMPLIES, Operator.EQUIVALENT)
# sympy and Arb both know these functions by the operators' names.
TRANSCENDENTAL = (Operator.EXP, Operator.LOG, Operator.SIN, Operator.COS, Operator.ERF, Operator.ERFC)


@dataclass(frozen=True)
class Constant:
    value: Fraction


@dataclass(frozen=True)
class Variable:
    name: str
    is_integer: bool = False


@dataclass(frozen=True)
class Operation:
    operator: Operator
    operands: tuple["Term", ...]


@dataclass(frozen=True)
class Unknown:
    """The value of any real function. `sign` compares each of that function's values with 0."""

    name: str
    operands: tuple["Term", ...]
    sign: Operator | None = None


@dataclass(frozen=True)
class Total:
    """The sum of `summand` for `index` from `first` to `last`, which are integers.

    It is 0 if last = first - 1. Conventions differ on a lower `last`, so no verdict may depend on its value.
    """

    summand: "Term"
    index: Variable
    first: "Term"
    last: "Term"

    def term_at(self, index: "Term") -> "Term":
        return substituted(self.summand, self.index, index)


Term = Constant | Variable | Operation | Unknown | Total


class Unsupported(Exception):
    """Something that the provers cannot handle. The message says what."""


def operation(operator: Operator, *operands: Term) -> Operation:
    return Operation(operator, operands)


def number(value: int | Fraction) -> Constant:
    return Constant(Fraction(value))


def shifted(term: Term, offset: int) -> Term:
    return operation(Operator.ADD, term, number(offset)) if offset else term


TRUE = operation(Operator.AND)
FALSE = operation(Operator.OR)


def all_of(statements: Iterable[Term]) -> Term:
    listed = tuple(statements)
    return listed[0] if len(listed) == 1 else Operation(Operator.AND, listed)


def conjuncts(statement: Term) -> Iterator[Term]:
    """The statements that this one joins by "and", or else itself."""
    if isinstance(statement, Operation) and statement.operator is Operator.AND:
        for operand in statement.operands:
            yield from conjuncts(operand)
    else:
        yield statement


def children(term: Term) -> tuple[Term, ...]:
    match term:
        case Operation() | Unknown():
            return term.operands
        case Total():
            return (term.summand, term.first, term.last)
    return ()


def parts(term: Term) -> Iterator[Term]:
    """The term and all that is inside it."""
    yield term
    for child in children(term):
        yield from parts(child)


def variables(term: Term) -> set[Variable]:
    """The variables that are no sum's index."""
    if isinstance(term, Variable):
        return {term}
    if isinstance(term, Total):
        return (variables(term.summand) - {term.index}) | variables(term.first) | variables(term.last)
    return set().union(*map(variables, children(term)))


def mapped(term: Term, change: Callable[[Term], Term]) -> Term:
    """The term with each of its children changed."""
    match term:
        case Operation() | Unknown():
            return replace(term, operands=tuple(map(change, term.operands)))
        case Total():
            return Total(change(term.summand), term.index, change(term.first), change(term.last))
    return term


def substituted(term: Term, variable: Variable, value: Term) -> Term:
    """The readers give each sum's index a name that nothing around the sum has, so none is captured."""
    if term == variable:
        return value
    if isinstance(term, Total) and term.index == variable:
        return term
    return mapped(term, lambda child: substituted(child, variable, value))


def constant_value(term: Term) -> Fraction | None:
    """The value of a term that is plain arithmetic on numbers, if it has one and that is not huge."""
    if isinstance(term, Constant):
        return term.value
    if not isinstance(term, Operation):
        return None
    values = []
    for operand in term.operands:
        value = constant_value(operand)
        if value is None:
            return None
        values.append(value)
    match term.operator:
        case Operator.ADD:
            return sum(values, Fraction(0))
        case Operator.MULTIPLY:
            return math.prod(values, start=Fraction(1))
        case Operator.NEGATE:
            return -values[0]
        case Operator.DIVIDE if values[1]:
            return values[0] / values[1]
        case Operator.POWER:
            return _constant_power(*values)
    return None


def _constant_power(base: Fraction, exponent: Fraction) -> Fraction | None:
    bits = (base.numerator * base.denominator).bit_length() * abs(exponent)
    is_defined = base != 0 or exponent >= 0
    return (
        base**exponent.numerator if is_defined and exponent.denominator == 1 and bits <= _MOST_BITS else None
    )


def is_integer(term: Term) -> bool:
    """Whether the term's form shows that its value is an integer, wherever it has one."""
    if (value := constant_value(term)) is not None:
        return value.denominator == 1
    match term:
        case Variable():
            return term.is_integer
        case Operation(Operator.FLOOR | Operator.CEILING):
            return True
        case Operation(Operator.ADD | Operator.MULTIPLY | Operator.NEGATE | Operator.MIN | Operator.MAX):
            return all(map(is_integer, term.operands))
        case Operation(Operator.POWER, (base, Constant(exponent))):
            return is_integer(base) and exponent.denominator == 1 and exponent >= 0
    return False


def combined(connective: Operator, truths: list[bool | None]) -> bool | None:
    """A connective's truth value. None stands for an operand, or a result, that is neither true nor false."""
    negations = [None if truth is None else not truth for truth in truths]
    match connective:
        case Operator.NOT:
            return negations[0]
        case Operator.AND:
            return False if False in truths else (None if None in truths else True)
        case Operator.OR:
            return True if True in truths else (None if None in truths else False)
        case Operator.IMPLIES:
            return combined(Operator.OR, [negations[0], truths[1]])
    return None if None in truths else len(set(truths)) == 1
