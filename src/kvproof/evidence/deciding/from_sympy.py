"""Reads sympy's relations into terms, without evaluating anything."""

from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from itertools import chain, count

import sympy
from sympy.core.function import AppliedUndef

from kvproof.evidence.deciding.terms import (
    FALSE,
    TRANSCENDENTAL,
    TRUE,
    Constant,
    Operation,
    Operator,
    Term,
    Total,
    Unknown,
    Unsupported,
    Variable,
    is_integer,
    number,
    operation,
    shifted,
)
from kvproof.runtime.errors import InputError, quoted

_FUNCTIONS = {
    sympy.Abs: Operator.ABS,
    sympy.Min: Operator.MIN,
    sympy.Max: Operator.MAX,
    sympy.floor: Operator.FLOOR,
    sympy.ceiling: Operator.CEILING,
    **{getattr(sympy, name): name for name in TRANSCENDENTAL},
}
_CONNECTIVES = {
    sympy.And: Operator.AND,
    sympy.Or: Operator.OR,
    sympy.Not: Operator.NOT,
    sympy.Implies: Operator.IMPLIES,
    sympy.Equivalent: Operator.EQUIVALENT,
}
# sympy's name for each set of signs that a value may have, and the comparison with 0 that says the same.
_SIGNS = {
    ("negative", "zero", "positive"): ("real", None),
    ("negative",): ("negative", Operator.LESS),
    ("zero",): ("zero", Operator.EQUAL),
    ("positive",): ("positive", Operator.GREATER),
    ("negative", "zero"): ("nonpositive", Operator.AT_MOST),
    ("negative", "positive"): ("nonzero", Operator.UNEQUAL),
    ("zero", "positive"): ("nonnegative", Operator.AT_LEAST),
}
# A float with more digits than this was most likely computed, and so rounded, and not typed.
_TYPED_DIGITS = 12


class SympyReader:
    """Reads the relations of one goal. What their symbols assume is collected in `assumed`.

    Each key of `hidden` is read as its value. sympy has had no chance to cancel anything against that.
    """

    def __init__(self, relations: Iterable[sympy.Basic], hidden: Mapping[sympy.Basic, sympy.Basic]) -> None:
        self._hidden = hidden
        symbols = sorted(set().union(*(relation.free_symbols for relation in relations)), key=str)
        self.variables: dict[str, Variable] = {}
        self.assumed: list[Term] = []
        self._known: dict[sympy.Basic, Variable] = {}
        self._functions: dict[str, object] = {}
        for symbol in symbols:
            self._declare(symbol)

    def statement(self, relation: sympy.Basic) -> Term:
        if isinstance(relation, sympy.Rel):
            return operation(Operator(relation.rel_op), *map(self.term, relation.args))
        if type(relation) in _CONNECTIVES:
            return operation(_CONNECTIVES[type(relation)], *map(self.statement, relation.args))
        if relation in (sympy.true, sympy.false):
            return TRUE if relation is sympy.true else FALSE
        raise InputError(
            f"{quoted(relation)} is no statement. Give a relation such as x < 1 or sympy.Eq(x, 1), or "
            "And, Or, Not, Implies or Equivalent of relations."
        )

    def term(self, value: sympy.Basic) -> Term:
        value = self._hidden.get(value, value)
        if value in self._known:
            return self._known[value]
        if value.is_Rational:
            return Constant(Fraction(int(value.p), int(value.q)))
        if value.is_Float:
            return Constant(_typed_decimal(value))
        if value is sympy.pi:
            return operation(Operator.PI)
        if value is sympy.E:
            return operation(Operator.EXP, number(1))
        if value.is_Add:
            # Added terms come first, so that -1 + x reads as x - 1.
            return operation(Operator.ADD, *sorted(map(self.term, value.args), key=_is_negative))
        if value.is_Mul or value.is_Pow:
            return self._product(sympy.Mul.make_args(value))
        if type(value) in _FUNCTIONS and (len(value.args) == 1 or isinstance(value, sympy.Min | sympy.Max)):
            return operation(_FUNCTIONS[type(value)], *map(self.term, value.args))
        if isinstance(value, sympy.Piecewise):
            return self._piecewise(value)
        if isinstance(value, sympy.Sum):
            return self._total(value.function, value.limits)
        if isinstance(value, AppliedUndef):
            return self._unknown(value)
        raise Unsupported(f"no prover handles {value if value.is_Atom else type(value).__name__}")

    def _declare(self, symbol: sympy.Basic) -> None:
        if not isinstance(symbol, sympy.Symbol):
            raise Unsupported(f"no prover handles {type(symbol).__name__}")
        if symbol.name in self.variables:
            raise InputError(
                f"Two symbols are named {symbol.name}, with different assumptions. Use one of them."
            )
        variable = Variable(symbol.name, bool(symbol.is_integer))
        self.variables[symbol.name] = variable
        self._known[symbol] = variable
        if sign := _sign(symbol.name, symbol.assumptions0, ("integer", "even", "odd")):
            self.assumed.append(operation(sign, variable, number(0)))
        if symbol.is_even or symbol.is_odd:
            half = operation(Operator.FLOOR, operation(Operator.DIVIDE, variable, number(2)))
            even = operation(Operator.MULTIPLY, number(2), half)
            self.assumed.append(operation(Operator.EQUAL, variable, shifted(even, int(bool(symbol.is_odd)))))

    def _product(self, factors: Iterable[sympy.Basic]) -> Term:
        """sympy holds a quotient as a product with negative powers. This puts the fraction back."""
        top: list[Term] = []
        bottom: list[Term] = []
        is_negative = False
        for factor in factors:
            if factor.is_Rational:
                is_negative ^= factor.p < 0
                top += [number(abs(int(factor.p)))] if abs(factor.p) != 1 else []
                bottom += [number(int(factor.q))] if factor.q != 1 else []
            elif not factor.is_Pow:
                top.append(self.term(factor))
            elif factor.exp.is_Rational and factor.exp < 0:
                base = self.term(factor.base)
                power = operation(Operator.POWER, base, self.term(-factor.exp))
                bottom.append(base if factor.exp == -1 else power)
            else:
                top.append(operation(Operator.POWER, self.term(factor.base), self.term(factor.exp)))
        result = _multiplied(top)
        if bottom:
            result = operation(Operator.DIVIDE, result, _multiplied(bottom))
        return operation(Operator.NEGATE, result) if is_negative else result

    def _piecewise(self, value: sympy.Piecewise) -> Term:
        result: Term = operation(Operator.UNDEFINED)
        for piece, condition in reversed(value.args):
            if condition is sympy.true:
                result = self.term(piece)
            else:
                result = operation(Operator.IF, self.statement(condition), self.term(piece), result)
        return result

    def _total(self, summand: sympy.Basic, limits: tuple[sympy.Tuple, ...]) -> Term:
        """sympy lists the limits of nested sums from the innermost."""
        if not limits:
            return self.term(summand)
        symbol, first, last = limits[-1]
        ends = [self.term(first), self.term(last)]
        if not all(map(is_integer, ends)):
            raise Unsupported(f"the limits of a sum over {symbol} must be integers; declare integer=True")
        if _sign(symbol.name, symbol.assumptions0, ("integer",)) and not _covers(symbol, first):
            raise Unsupported(f"the index {symbol} assumes a sign that the start of its sum may not have")
        outer = self._known
        taken = {*self.variables, *(variable.name for variable in outer.values())}
        index = Variable(next(name for name in _spellings(symbol.name) if name not in taken), is_integer=True)
        # The second key keeps the name taken, even inside a sum that hides this index with its own.
        self._known = {**outer, symbol: index, sympy.Dummy(): index}
        inner = self._total(summand, limits[:-1])
        self._known = outer
        return Total(inner, index, *ends)

    def _unknown(self, value: AppliedUndef) -> Term:
        name = value.func.__name__
        if self._functions.setdefault(name, value.func) != value.func:
            raise InputError(f"Two functions are named {name}, with different assumptions. Use one of them.")
        if name in {*Operator, "sqrt", "sum"}:
            raise InputError(f"An unknown function cannot be named {name}, since it would read as that one.")
        sign = _sign(name, value.func.default_assumptions, ())
        return Unknown(name, tuple(map(self.term, value.args)), sign)


def _sign(name: str, facts: Mapping[str, bool | None], others: tuple[str, ...]) -> Operator | None:
    """How sympy's assumptions compare a value with 0. Besides that, they may only state one of `others`."""
    possible = tuple(sign for sign in ("negative", "zero", "positive") if facts.get(sign) is not False)
    may_be_complex = facts.get("complex") and not facts.get("real")
    if may_be_complex or not possible:
        raise Unsupported(
            f"{name} need not be real, and the provers decide statements about real numbers only"
        )
    word, comparison = _SIGNS[possible]
    understood = sympy.Dummy(**{word: True}, **{fact: True for fact in others if facts.get(fact)})
    for fact, truth in sorted(facts.items()):
        if truth is not None and understood.assumptions0.get(fact) != truth:
            raise Unsupported(
                f"the provers can assume only a sign of {name}, and that it is an integer, even or odd"
            )
    return comparison


def _covers(index: sympy.Symbol, first: sympy.Expr) -> bool:
    """Whether every integer from `first` upwards has the sign that the index assumes."""
    return bool(first.is_positive or (first.is_nonnegative and index.is_zero is None)) and (
        index.is_positive is not False
    )


def _spellings(name: str) -> Iterator[str]:
    return chain([name], (f"{name}_{suffix}" for suffix in count(2)))


def _typed_decimal(value: sympy.Float) -> Fraction:
    decimal = Decimal(repr(float(value))).normalize()
    is_short = decimal.is_finite() and len(decimal.as_tuple().digits) <= _TYPED_DIGITS
    if not is_short or sympy.Rational(value) != sympy.Rational(float(value)):
        raise InputError(
            f"The float {float(value)!r} looks rounded. Write it exactly, as in sympy.Rational(1, 3)."
        )
    return Fraction(decimal)


def _multiplied(factors: list[Term]) -> Term:
    if len(factors) > 1:
        return Operation(Operator.MULTIPLY, tuple(factors))
    return factors[0] if factors else number(1)


def _is_negative(term: Term) -> bool:
    if isinstance(term, Constant):
        return term.value < 0
    return isinstance(term, Operation) and term.operator is Operator.NEGATE
