"""The prover that asks z3. It is complete for polynomial and rational statements, given enough work."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import sympy
import z3

from kvproof.evidence.deciding.encoding import Question
from kvproof.evidence.deciding.exact import Undefined, Values
from kvproof.evidence.deciding.goal import Goal, Point, Proof
from kvproof.evidence.deciding.terms import Unknown, Unsupported

# z3 counts its own steps, so that an answer does not depend on the machine's speed.
_STEPS = 2_000_000
# It fails to count some of its work, such as that on algebraic numbers.
_MILLISECONDS = 3_000


def ask_z3(goal: Goal) -> Iterator[Proof | Point]:
    over_reals = Question(goal, relaxed=True)
    yield from _answer(over_reals, "qfnra-nlsat")
    # z3's general solver knows integers, and its other methods settle some goals with many variables.
    yield from _answer(Question(goal, relaxed=False) if over_reals.has_integers else over_reals, "smt")


def _answer(question: Question, method: str) -> Iterator[Proof | Point]:
    solver = z3.Then("simplify", "solve-eqs", method, ctx=question.context).solver()
    solver.set(rlimit=_STEPS, timeout=_MILLISECONDS)
    solver.add(question.constraints)
    answer = solver.check()
    if answer == z3.unsat:
        yield Proof((f"z3 {z3.get_version_string()}",))
    elif answer == z3.sat:
        # A reader prefers simple fractions, and those near z3's point often serve as well.
        for largest_denominator in (10, 1000, 10**9, None):
            yield _point(question, solver.model(), largest_denominator)


def _point(question: Question, model: z3.ModelRef, largest_denominator: int | None) -> Point:
    def value_of(number: z3.ArithRef) -> sympy.Expr:
        return _exact(model.eval(number, model_completion=True), largest_denominator)

    values = Values({variable.name: value_of(number) for variable, number in question.variables.items()})
    for stand_in in question.stand_ins:
        if isinstance(stand_in.term, Unknown):
            # Inside a sum that z3 did not write out, the argument holds an index that the point lacks.
            with suppress(Undefined, Unsupported, KeyError):
                values.point.setdefault(values.name_of(stand_in.term), value_of(stand_in.value.number))
    return values.point


def _exact(value: z3.ArithRef, largest_denominator: int | None) -> sympy.Expr:
    if z3.is_algebraic_value(value):
        if largest_denominator is None:
            coefficients = [sympy.Rational(coefficient.as_string()) for coefficient in reversed(value.poly())]
            # z3 counts the real roots from 1.
            return sympy.Poly(coefficients, sympy.Symbol("x")).real_roots()[value.index() - 1]
        value = value.approx(30)
    fraction: Fraction = value.as_fraction()
    return sympy.Rational(fraction.limit_denominator(largest_denominator or fraction.denominator))
