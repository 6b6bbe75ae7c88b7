"""Makes sympy expressions that equal terms wherever all of those terms are defined."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import sympy

from kvproof.evidence.deciding.terms import (
    TRANSCENDENTAL,
    Constant,
    Operation,
    Operator,
    Term,
    Total,
    Unknown,
    Variable,
    shifted,
)

# Expanding a higher power, or a longer sum, could take very long. So it stands for itself.
_HIGHEST_POWER = 40
_LONGEST_SUM = 40


class Algebra:
    """A term that sympy should not look into gets a new symbol, which stands for it wherever it occurs."""

    def __init__(self) -> None:
        self._stand_ins: dict[object, sympy.Dummy] = {}
        # The first sum that was seen of each summand and start, among those whose ends differ by a number.
        self._sums: dict[object, tuple[Total, int]] = {}
        # The powers of each base whose exponents differ by a whole number, by that number.
        self._powers: dict[tuple[sympy.Expr, sympy.Expr], dict[int, sympy.Dummy]] = defaultdict(dict)

    def gaps(self, equations: Iterable[Sequence[Term]]) -> list[sympy.Expr]:
        """Each equation's left side minus its right.

        A power with a symbolic exponent stays hidden, since sympy would take x**(-n) for a denominator,
        although it can be 0.
        """
        gaps = [self._expression(left) - self._expression(right) for left, right in equations]
        # Each power is written from the lowest of its kind, since dividing by a base of 0 would be wrong.
        higher: dict[sympy.Dummy, sympy.Expr] = {}
        for (base, _), by_offset in self._powers.items():
            least = min(by_offset)
            for offset, symbol in by_offset.items():
                higher[symbol] = by_offset[least] * base.xreplace(higher) ** (offset - least)
        return [gap.xreplace(higher) for gap in gaps]

    def with_powers(self, expression: sympy.Expr) -> sympy.Expr:
        """The expression with its hidden powers put back."""
        powers: dict[sympy.Dummy, sympy.Expr] = {}
        for (base, exponent), by_offset in self._powers.items():
            for offset, symbol in by_offset.items():
                powers[symbol] = base.xreplace(powers) ** (exponent.xreplace(powers) + offset)
        return expression.xreplace(powers)

    def _expression(self, term: Term) -> sympy.Expr:
        match term:
            case Constant(value):
                return sympy.Rational(value)
            case Variable():
                return sympy.Symbol(term.name, **{"integer" if term.is_integer else "real": True})
            case Unknown():
                return self._stand_in(("function", term.name, *map(self._expanded, term.operands)))
            case Total():
                return self._total(term)
            case Operation(Operator.IF | Operator.UNDEFINED):
                return self._stand_in(term)
            case Operation(Operator.POWER, (base, exponent)):
                return self._power(base, exponent)
        return self._applied(term.operator, [self._expression(operand) for operand in term.operands])

    def _expanded(self, term: Term) -> sympy.Expr:
        return sympy.expand(self._expression(term))

    def _stand_in(self, key: object) -> sympy.Dummy:
        return self._stand_ins.setdefault(key, sympy.Dummy(real=True))

    def _power(self, base_term: Term, exponent_term: Term) -> sympy.Expr:
        base = self._expression(base_term)
        exponent = self._expanded(exponent_term)
        offset, rest = exponent.as_coeff_Add()
        if abs(offset) > _HIGHEST_POWER:
            return self._stand_in((Operator.POWER, base, exponent))
        if rest == 0:
            return base**exponent
        whole = int(offset)
        return self._powers[base, exponent - whole].setdefault(whole, sympy.Dummy(real=True))

    def _total(self, total: Total) -> sympy.Expr:
        first = self._expanded(total.first)
        last = self._expanded(total.last)
        count = last - first + 1
        if count.is_Integer and 0 <= count <= _LONGEST_SUM:
            return self._terms(total, total.first, int(count))
        offset, rest = last.as_coeff_Add()
        kind = (total.term_at(Variable("any index")), first, rest)
        seen, seen_offset = self._sums.setdefault(kind, (total, int(offset)))
        more = int(offset) - seen_offset
        if abs(more) > _LONGEST_SUM:
            return self._stand_in(total)
        # The terms by which two such sums differ are in the longer one, so they are defined if it is.
        if more >= 0:
            return self._stand_in(seen) + self._terms(total, shifted(seen.last, 1), more)
        return self._stand_in(seen) - self._terms(total, shifted(total.last, 1), -more)

    def _terms(self, total: Total, start: Term, count: int) -> sympy.Expr:
        return sympy.Add(*(self._expression(total.term_at(shifted(start, step))) for step in range(count)))

    def _applied(self, operator: Operator, values: list[sympy.Expr]) -> sympy.Expr:
        match operator:
            case Operator.ADD:
                return sympy.Add(*values)
            case Operator.MULTIPLY:
                return sympy.Mul(*values)
            case Operator.NEGATE:
                return -values[0]
            case Operator.DIVIDE:
                return values[0] / values[1]
            case Operator.PI:
                return sympy.pi
            case Operator.LOG:
                return self._log_of_size(sympy.factor(values[0]))
        if operator in TRANSCENDENTAL:
            return getattr(sympy, operator)(values[0])
        return self._stand_in((operator, *map(sympy.expand, values)))

    def _log_of_size(self, value: sympy.Expr) -> sympy.Expr:
        """log |value|, which is the log wherever that is defined, and splits over factors of either sign."""
        if value.is_Rational and value != 0:
            powers = sympy.factorrat(abs(value), limit=10_000)
            return sum((power * sympy.log(prime) for prime, power in powers.items()), sympy.S.Zero)
        if value.is_Mul:
            return sympy.Add(*map(self._log_of_size, value.args))
        if value.is_Pow and value.exp.is_Rational:
            return value.exp * self._log_of_size(value.base)
        if value is sympy.E or (isinstance(value, sympy.exp) and not value.has(sympy.I)):
            return value.as_base_exp()[1]
        return self._stand_in((Operator.LOG, frozenset({value, -value})))
