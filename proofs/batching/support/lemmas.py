"""Notation for the formulas that the provers decide. It keeps sympy from evaluating them first."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import sympy
from sympy import Expr
from sympy.logic.boolalg import Boolean

from kvproof.evidence.toolkit import Case

# The statements that one `ForAll` check decides together.
Lemmas: TypeAlias = Iterator[Case | Boolean]


def whenever(condition: Boolean, case: Case) -> Boolean:
    """The statement that the case holds wherever the condition does."""
    conclusion = sympy.Rel(case.left, case.right, case.relation, evaluate=False)
    return sympy.Implies(condition, conclusion, evaluate=False)


def summed(term: Callable[[Expr], Expr], first: Expr | int, last: Expr | int, index: str = "j") -> Expr:
    """term(first) + ... + term(last). The provers treat a symbol in the limits by induction."""
    symbol = sympy.Symbol(index, integer=True)
    return sympy.Sum(term(symbol), (symbol, first, last))


def minimum(a: Expr, b: Expr) -> Expr:
    return sympy.Min(a, b, evaluate=False)


def maximum(a: Expr, b: Expr) -> Expr:
    return sympy.Max(a, b, evaluate=False)


def one_if(condition: Boolean | bool) -> Expr:
    """1 where the condition holds, and 0 elsewhere."""
    return sympy.Piecewise((1, condition), (0, True))
