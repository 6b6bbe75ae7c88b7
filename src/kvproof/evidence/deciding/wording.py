"""Terms and goals as text. What a reader is shown comes from the same tree that the provers were given."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from fractions import Fraction

from kvproof.evidence.deciding.goal import Goal
from kvproof.evidence.deciding.terms import (
    COMPARISONS,
    Constant,
    Operation,
    Operator,
    Term,
    Total,
    Unknown,
    Variable,
    parts,
)

_NO_DOMAIN = "the numbers stated"
_RISING = (Operator.LESS, Operator.AT_MOST)


class _Binding(IntEnum):
    """How tightly a piece of text holds together. One that is looser than its place needs gets brackets."""

    CONNECTIVE = 0
    COMPARISON = 1
    SUM = 2
    PRODUCT = 3
    POWER = 4
    ATOM = 5


def domain(goal: Goal) -> str:
    """The goal's domain, as in "all real x with x > 0"."""
    groups = []
    for kind, is_integer in (("real", False), ("integer", True)):
        if names := [
            _name(variable.name) for variable in goal.variables if variable.is_integer is is_integer
        ]:
            groups.append(f"all {kind} {', '.join(names)}")
    unknowns = (part for part in parts(goal.whole) if isinstance(part, Unknown))
    if functions := sorted({f"{part.name} {part.sign} 0" if part.sign else part.name for part in unknowns}):
        groups.append(f"all real functions {', '.join(functions)}")
    text = " and ".join(groups) or _NO_DOMAIN
    return f"{text} with {', '.join(_chained(goal.given))}" if goal.given else text


def statement(goal: Goal) -> str:
    """The whole goal, as one sentence."""
    if domain(goal) == _NO_DOMAIN:
        return f"{written(goal.conclusion)}."
    return f"For {domain(goal)}: {written(goal.conclusion)}."


def written(term: Term) -> str:
    return _written(term)[0]


def _name(name: str) -> str:
    """A name is quoted if it could be taken for a formula or a constant."""
    return name if name.isidentifier() and name != Operator.PI else repr(name)


def _within(term: Term, least: _Binding) -> str:
    text, binding = _written(term)
    return text if binding >= least else f"({text})"


def _call(name: str, operands: Iterable[Term]) -> tuple[str, _Binding]:
    return f"{name}({', '.join(map(written, operands))})", _Binding.ATOM


def _written(term: Term) -> tuple[str, _Binding]:
    match term:
        case Constant(value):
            if value < 0:
                return str(value), _Binding.SUM
            return str(value), _Binding.ATOM if value.denominator == 1 else _Binding.PRODUCT
        case Variable():
            return _name(term.name), _Binding.ATOM
        case Unknown():
            return _call(_name(term.name), term.operands)
        case Total():
            limits = f"{_name(term.index.name)} from {written(term.first)} to {written(term.last)}"
            return f"sum({written(term.summand)} for {limits})", _Binding.ATOM
    return _statement(term) or _arithmetic(term)


def _arithmetic(term: Operation) -> tuple[str, _Binding]:
    match term.operator, term.operands:
        case Operator.ADD, (first, *rest):
            return " ".join([_within(first, _Binding.SUM), *map(_added, rest)]), _Binding.SUM
        case Operator.NEGATE, (operand,):
            return f"-{_within(operand, _Binding.PRODUCT)}", _Binding.SUM
        case Operator.MULTIPLY, (first, *rest):
            factors = [_within(first, _Binding.PRODUCT), *(_within(item, _Binding.POWER) for item in rest)]
            return "*".join(factors), _Binding.PRODUCT
        case Operator.DIVIDE, (top, bottom):
            return f"{_within(top, _Binding.PRODUCT)}/{_within(bottom, _Binding.POWER)}", _Binding.PRODUCT
        case Operator.POWER, (base, exponent):
            if exponent == Constant(Fraction(1, 2)):
                return _call("sqrt", [base])
            return f"{_within(base, _Binding.ATOM)}**{_within(exponent, _Binding.ATOM)}", _Binding.POWER
        case Operator.IF, (condition, then, otherwise):
            return f"({written(then)} if {written(condition)} else {written(otherwise)})", _Binding.ATOM
        case operator, ():
            return str(operator), _Binding.ATOM
    return _call(term.operator, term.operands)


def _added(term: Term) -> str:
    match term:
        case Operation(Operator.NEGATE, (operand,)):
            return f"- {_within(operand, _Binding.PRODUCT)}"
        case Constant(value) if value < 0:
            return f"- {-value}"
    return f"+ {_within(term, _Binding.PRODUCT)}"


def _statement(term: Operation) -> tuple[str, _Binding] | None:
    operator = term.operator
    sides = (_within(operand, _Binding.COMPARISON) for operand in term.operands)
    if operator in COMPARISONS:
        return f" {operator} ".join(sides), _Binding.COMPARISON
    match operator:
        case Operator.AND | Operator.OR if not term.operands:
            return str(operator is Operator.AND), _Binding.ATOM
        case Operator.AND:
            return " and ".join(_chained(term.operands)), _Binding.CONNECTIVE
        case Operator.OR | Operator.IMPLIES | Operator.EQUIVALENT:
            return f" {operator} ".join(sides), _Binding.CONNECTIVE
        case Operator.NOT:
            return f"not ({written(term.operands[0])})", _Binding.CONNECTIVE
    return None


def _chained(statements: Sequence[Term]) -> Iterator[str]:
    """Each statement, except that a < b followed by b < c is written a < b < c."""
    text = ""
    upper_end = None
    for item in statements:
        rises = isinstance(item, Operation) and item.operator in _RISING
        if isinstance(item, Operation) and rises and item.operands[0] == upper_end:
            text += f" {item.operator} {written(item.operands[1])}"
        else:
            if text:
                yield text
            text = _within(item, _Binding.COMPARISON)
        upper_end = item.operands[1] if isinstance(item, Operation) and rises else None
    if text:
        yield text
