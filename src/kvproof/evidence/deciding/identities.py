"""The rule that has sympy recognise an identity. What is left to prove is that its sides are defined.

Only steps that hold wherever the sides have real values are used: a common denominator, expansion, the
rules for logarithms and powers, and division by the hypotheses that are equations. sympy's `simplify` is
not among them.
"""

from collections.abc import Iterator

import sympy

from kvproof.evidence.deciding.algebra import Algebra
from kvproof.evidence.deciding.goal import Counterexample, Decider, Goal, Point, Proof
from kvproof.evidence.deciding.terms import Operation, Operator, Total, parts

_ALLOWING_EQUALITY = (Operator.EQUAL, Operator.AT_MOST, Operator.AT_LEAST)


def by_identity(decide: Decider, goal: Goal) -> Iterator[Proof | Point]:
    conclusion = goal.conclusion
    if not isinstance(conclusion, Operation) or conclusion.operator not in _ALLOWING_EQUALITY:
        return
    known = [item for item in goal.given if isinstance(item, Operation) and item.operator is Operator.EQUAL]
    equations = [conclusion, *known]
    algebra = Algebra()
    gap, *known_gaps = algebra.gaps(equation.operands for equation in equations)
    top = sympy.expand(sympy.numer(sympy.together(gap)))
    if not _vanishes(algebra.with_powers(top)) and not _follows(top, known_gaps):
        return
    # A hypothesis about a sum does not show that its limits are in order, which the algebra needs.
    about_sums = [item for item in known if any(isinstance(part, Total) for part in parts(item))]
    others = tuple(item for item in goal.given if item not in about_sums)
    every_side = tuple(side for equation in equations for side in equation.operands)
    answer = decide(Goal(Operation(Operator.DEFINED, every_side), others))
    if isinstance(answer, Proof):
        yield Proof.joining(Proof((f"sympy {sympy.__version__}",)), answer)
    elif isinstance(answer, Counterexample):
        yield answer.point


def _vanishes(expression: sympy.Expr) -> bool:
    if expression.has(sympy.sin, sympy.cos, sympy.erfc):
        in_fewer = expression.rewrite([sympy.sin, sympy.cos], sympy.exp).rewrite([sympy.erfc], sympy.erf)
        expression = sympy.expand(in_fewer)
    return bool(expression == 0 or sympy.powsimp(expression, combine="exp") == 0)


def _follows(top: sympy.Expr, known_gaps: list[sympy.Expr]) -> bool:
    """Whether `top` is a sum of multiples of the numerators of gaps that are known to be 0."""
    if sympy.Tuple(top, *known_gaps).has(sympy.nan, sympy.zoo):
        return False
    zeros = [zero for zero in (sympy.numer(sympy.cancel(known)) for known in known_gaps) if zero.free_symbols]
    return bool(zeros) and sympy.reduced(top, zeros, field=True)[1] == 0
