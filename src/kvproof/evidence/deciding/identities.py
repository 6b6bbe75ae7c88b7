"""The rule that has sympy recognise an identity. What is left to prove is that its sides are defined.

Only steps that hold wherever the sides have real values are used: a common denominator, expansion, the
rules for logarithms and powers, and division by the hypotheses that are equations. sympy's `simplify` is
not among them.
"""

from collections.abc import Iterator

import sympy

from kvproof.evidence.deciding.algebra import Algebra
from kvproof.evidence.deciding.goal import Counterexample, Decider, Goal, Point, Proof
from kvproof.evidence.deciding.terms import Operation, Operator, Term


def by_identity(decide: Decider, goal: Goal) -> Iterator[Proof | Point]:
    if not _sides(goal.conclusion):
        return
    equations = [sides for sides in map(_sides, (goal.conclusion, *goal.given)) if sides]
    gap, *known_gaps = Algebra().gaps(equations)
    if not _vanishes(gap, known_gaps):
        return
    every_side = tuple(side for sides in equations for side in sides)
    answer = decide(goal.concluding(Operation(Operator.DEFINED, every_side)))
    if isinstance(answer, Proof):
        yield Proof.joining(Proof((f"sympy {sympy.__version__}",)), answer)
    elif isinstance(answer, Counterexample):
        yield answer.point


def _sides(statement: Term) -> tuple[Term, ...]:
    """Those of an equation. Any other statement has none."""
    is_equation = isinstance(statement, Operation) and statement.operator is Operator.EQUAL
    return statement.operands if isinstance(statement, Operation) and is_equation else ()


def _vanishes(gap: sympy.Expr, known_gaps: list[sympy.Expr]) -> bool:
    top = sympy.expand(sympy.numer(sympy.together(gap)))
    if top != 0 and top.has(sympy.sin, sympy.cos, sympy.erfc):
        top = sympy.expand(top.rewrite([sympy.sin, sympy.cos], sympy.exp).rewrite([sympy.erfc], sympy.erf))
    if top == 0 or sympy.powsimp(top) == 0:
        return True
    if sympy.Tuple(top, *known_gaps).has(sympy.nan, sympy.zoo):
        return False
    zeros = [zero for zero in (sympy.numer(sympy.cancel(known)) for known in known_gaps) if zero.free_symbols]
    return bool(zeros) and sympy.reduced(top, zeros, field=True)[1] == 0
