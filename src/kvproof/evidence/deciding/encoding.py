"""Translates a goal into a question for z3: is there a point of the domain where the conclusion is not true?

z3 gives a division by 0 an arbitrary value, so each term is translated together with the condition that
it is defined. What is not polynomial, such as exp(x) or a sum of n terms, becomes a new variable, of which
z3 learns only true `facts`. So every real counterexample answers the question, and "no" is a proof. The
converse fails, so an answer "yes" is only a suspicion.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

import z3

from kvproof.evidence.deciding import facts
from kvproof.evidence.deciding.facts import StandIn, Value
from kvproof.evidence.deciding.goal import Goal
from kvproof.evidence.deciding.terms import (
    Constant,
    Operation,
    Operator,
    Term,
    Total,
    Unknown,
    Variable,
    constant_value,
    is_integer,
    shifted,
)

_COMPARE: dict[Operator, Callable[[z3.ArithRef, z3.ArithRef | int], z3.BoolRef]] = {
    Operator.EQUAL: operator.eq,
    Operator.UNEQUAL: operator.ne,
    Operator.LESS: operator.lt,
    Operator.AT_MOST: operator.le,
    Operator.GREATER: operator.gt,
    Operator.AT_LEAST: operator.ge,
}
_HIGHEST_POWER = 200
_HIGHEST_ROOT = 12
_LONGEST_SUM = 100


@dataclass(frozen=True)
class _Truth:
    """When a statement is true, and when it is false. Where neither holds, it is undefined."""

    true: z3.BoolRef
    false: z3.BoolRef

    def negated(self) -> "_Truth":
        return _Truth(self.false, self.true)


class Question:
    """`constraints` can all hold if the goal has a counterexample. `variables` and `stand_ins` locate it.

    With `relaxed`, integers are taken for reals. That suits z3's complete procedure, and loses no point.
    """

    def __init__(self, goal: Goal, relaxed: bool) -> None:
        # A context of its own keeps z3's work, and so its answer, independent of earlier questions.
        self.context = z3.Context()
        self.constraints: list[z3.BoolRef] = []
        self.stand_ins: list[StandIn] = []
        self.has_integers = False
        self._relaxed = relaxed
        self._always = z3.BoolVal(True, self.context)
        self._values: dict[Term, Value] = {}
        self._indices = 0
        self.variables = {variable: self._value(variable).number for variable in goal.variables}
        hypotheses = [self._truth(hypothesis).true for hypothesis in goal.given]
        failure = z3.Not(self._truth(goal.conclusion).true)
        self.constraints += [*hypotheses, failure]

    def _all(self, conditions: list[z3.BoolRef]) -> z3.BoolRef:
        needed = [condition for condition in conditions if not condition.eq(self._always)]
        return z3.And(needed) if needed else self._always

    def _any(self, conditions: list[z3.BoolRef]) -> z3.BoolRef:
        return z3.Or(conditions) if conditions else z3.Not(self._always)

    def _truth(self, statement: Term) -> _Truth:
        assert isinstance(statement, Operation)
        if statement.operator in (*_COMPARE, Operator.DEFINED):
            return self._comparison(statement)
        operands = [self._truth(operand) for operand in statement.operands]
        trues = [operand.true for operand in operands]
        falses = [operand.false for operand in operands]
        match statement.operator:
            case Operator.AND:
                return _Truth(self._all(trues), self._any(falses))
            case Operator.OR:
                return _Truth(self._any(trues), self._all(falses))
            case Operator.NOT:
                return operands[0].negated()
            case Operator.IMPLIES:
                return _Truth(z3.Or(falses[0], trues[1]), z3.And(trues[0], falses[1]))
            case Operator.HOLDS:
                return _Truth(trues[0], z3.Not(trues[0]))
        is_defined = self._all([z3.Or(operand.true, operand.false) for operand in operands])
        agree = z3.Or(self._all(trues), self._all(falses))
        return _Truth(agree, z3.And(is_defined, z3.Not(agree)))

    def _comparison(self, statement: Operation) -> _Truth:
        sides = [self._value(side) for side in statement.operands]
        is_defined = self._all([side.is_defined for side in sides])
        if statement.operator is Operator.DEFINED:
            return _Truth(is_defined, z3.Not(self._always))
        left, right = (side.number for side in sides)
        if all(map(is_integer, statement.operands)):
            # Reals that stand for integers must still be told that nothing lies between two neighbours.
            apart = z3.Or(left <= right - 1, left == right, left >= right + 1)
            self.constraints.append(z3.Implies(is_defined, apart))
        holds = _COMPARE[statement.operator](left, right)
        return _Truth(self._all([is_defined, holds]), self._all([is_defined, z3.Not(holds)]))

    def _value(self, term: Term) -> Value:
        if term not in self._values:
            self._values[term] = self._translated(term)
        return self._values[term]

    def _new(self, integer: bool = False) -> z3.ArithRef:
        self.has_integers |= integer
        if integer and not self._relaxed:
            return z3.ToReal(z3.FreshInt(ctx=self.context))
        return z3.FreshReal(ctx=self.context)

    def _number(self, value: Fraction | int) -> z3.ArithRef:
        return z3.RealVal(str(value), self.context)

    def _translated(self, term: Term) -> Value:
        if (fixed := constant_value(term)) is not None:
            return Value(self._number(fixed), self._always)
        assert not isinstance(term, Constant)
        match term:
            case Variable():
                return Value(self._new(term.is_integer), self._always)
            case Total():
                return self._total(term)
            case Operation(Operator.IF, (condition, then, otherwise)):
                truth = self._truth(condition)
                first = self._value(then)
                second = self._value(otherwise)
                is_defined = z3.Or(
                    z3.And(truth.true, first.is_defined), z3.And(truth.false, second.is_defined)
                )
                return Value(z3.If(truth.true, first.number, second.number), is_defined)
        operands = [self._value(operand) for operand in term.operands]
        numbers = [operand.number for operand in operands]
        inherited = self._all([operand.is_defined for operand in operands])
        if isinstance(term, Unknown):
            value = self._stand_in(term, numbers, inherited)
            if term.sign:
                self.constraints.append(_COMPARE[term.sign](value.number, 0))
            return value
        value = self._applied(term, numbers, inherited)
        return Value(value.number, self._all([inherited, value.is_defined]))

    def _applied(self, term: Operation, numbers: list[z3.ArithRef], inherited: z3.BoolRef) -> Value:
        """The operation's value, and what it needs for that besides operands that are defined."""
        match term.operator:
            case Operator.ADD:
                result = z3.Sum(numbers)
            case Operator.MULTIPLY:
                result = z3.Product(numbers)
            case Operator.NEGATE:
                result = -numbers[0]
            case Operator.ABS:
                result = z3.If(numbers[0] >= 0, numbers[0], -numbers[0])
            case Operator.MIN:
                result = reduce(lambda left, right: z3.If(left <= right, left, right), numbers)
            case Operator.MAX:
                result = reduce(lambda left, right: z3.If(left >= right, left, right), numbers)
            case Operator.DIVIDE:
                return Value(numbers[0] / numbers[1], numbers[1] != 0)
            case Operator.UNDEFINED:
                return Value(self._number(0), z3.Not(self._always))
            case Operator.POWER:
                return self._power(term, numbers, inherited)
            case Operator.LOG:
                return self._stand_in(term, numbers, z3.And(inherited, numbers[0] > 0))
            case _:
                return self._stand_in(term, numbers, inherited)
        return Value(result, self._always)

    def _power(self, term: Operation, numbers: list[z3.ArithRef], inherited: z3.BoolRef) -> Value:
        base, exponent = numbers
        fixed = constant_value(term.operands[1])
        if (
            fixed is not None
            and abs(fixed.numerator) <= _HIGHEST_POWER
            and fixed.denominator <= _HIGHEST_ROOT
        ):
            root = (
                Value(base, self._always) if fixed.denominator == 1 else self._root(base, fixed.denominator)
            )
            product = facts.power(root.number, abs(fixed.numerator))
            if fixed >= 0:
                return Value(product, root.is_defined)
            return Value(1 / product, z3.And(root.is_defined, base != 0))
        if is_integer(term.operands[1]):
            takes_negative = self._always
        elif fixed is not None:
            takes_negative = z3.Not(self._always)
        else:
            # A real exponent may happen to be an integer, so z3 must allow for either answer.
            takes_negative = z3.FreshBool(ctx=self.context)
        is_defined = z3.Or(base > 0, z3.And(base == 0, exponent >= 0), z3.And(base < 0, takes_negative))
        return self._stand_in(term, numbers, z3.And(inherited, is_defined))

    def _root(self, base: z3.ArithRef, degree: int) -> Value:
        root = self._new()
        self.constraints.append(z3.Implies(base >= 0, z3.And(root >= 0, facts.power(root, degree) == base)))
        return Value(root, base >= 0)

    def _stand_in(
        self, term: Operation | Unknown | Total, operands: list[z3.ArithRef], is_defined: z3.BoolRef
    ) -> Value:
        value = Value(self._new(is_integer(term)), is_defined)
        new = StandIn(term, operands, value)
        earlier = list(self.stand_ins)
        self.stand_ins.append(new)
        self.constraints += (z3.Implies(is_defined, fact) for fact in facts.about(new))
        for other in earlier:
            both_defined = z3.And(is_defined, other.value.is_defined)
            related = [*facts.relating(new, other), *self._sums_related(new, other)]
            self.constraints += (z3.Implies(both_defined, fact) for fact in related)
        return value

    def _total(self, term: Total) -> Value:
        first = self._value(term.first)
        last = self._value(term.last)
        limits_defined = self._all([first.is_defined, last.is_defined])
        count = facts.fixed_gap(first.number, last.number + 1)
        if count is not None and 0 <= count <= _LONGEST_SUM:
            added = self._added(term, term.first, count)
            return Value(added.number, self._all([limits_defined, added.is_defined]))
        # If some term is undefined, z3 is free to let this new index point at it.
        self._indices += 1
        index = Variable(f"index {self._indices} of a sum", is_integer=True)
        place = self._value(index).number
        inside = z3.And(first.number <= place, place <= last.number)
        terms_defined = z3.Implies(inside, self._value(term.term_at(index)).is_defined)
        in_order = last.number >= first.number - 1
        is_defined = z3.And(limits_defined, z3.If(in_order, terms_defined, z3.FreshBool(ctx=self.context)))
        value = self._stand_in(term, [first.number, last.number], z3.And(is_defined, in_order))
        for count in (0, 1):
            has_so_many = z3.And(is_defined, last.number == first.number + count - 1)
            self.constraints.append(
                z3.Implies(has_so_many, value.number == self._added(term, term.first, count).number)
            )
        return Value(value.number, is_defined)

    def _added(self, total: Total, start: Term, count: int) -> Value:
        """The sum of so many of the total's terms, from the index `start` on."""
        values = [self._value(total.term_at(shifted(start, offset))) for offset in range(count)]
        result = z3.Sum([self._number(0), *(value.number for value in values)])
        return Value(result, self._all([value.is_defined for value in values]))

    def _sums_related(self, one: StandIn, other: StandIn) -> list[z3.BoolRef]:
        """Two sums of the same summand, with limits a fixed distance apart, differ by a few terms."""
        total = one.term
        if not isinstance(total, Total) or not isinstance(other.term, Total):
            return []
        anywhere = Variable("any index")
        if total.term_at(anywhere) != other.term.term_at(anywhere):
            return []
        late_start = facts.fixed_gap(other.operands[0], one.operands[0])
        late_end = facts.fixed_gap(other.operands[1], one.operands[1])
        if late_start is None or late_end is None or max(abs(late_start), abs(late_end)) > _LONGEST_SUM:
            return []
        gained = self._between(total, shifted(other.term.last, 1), late_end)
        lost = self._between(total, other.term.first, late_start)
        return [one.value.number == other.value.number + gained - lost]

    def _between(self, total: Total, start: Term, count: int) -> z3.ArithRef:
        """The terms from `start` up to just before start + count, subtracted if that runs backwards."""
        if count >= 0:
            return self._added(total, start, count).number
        return -self._added(total, shifted(start, count), -count).number
