"""Sums whose limits may be symbols.

`plain_total` is for the provers, which form their own inductions. `total` is for an induction that an author
forms, whose step must cancel in sympy.
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeAlias

import sympy

from kvproof.theory.numbers.systems import Value

Index: TypeAlias = int | sympy.Expr
# The sum of a term from a first index to a last.
Summation: TypeAlias = Callable[[Callable[[Index], Value], Index, Index], Value]

# How deeply the sum that is being built is nested. Each depth has its own index symbol.
_depth: ContextVar[int] = ContextVar("kvproof_sum_depth", default=0)
_PLAIN_INDICES = "rimn"


def plain_total(term: Callable[[Index], Value], first: Index, last: Index) -> sympy.Sum:
    """The sum of term(r) for r from `first` to `last`, unevaluated. Nested sums count by r, i, m and n.

    >>> k, f = sympy.Symbol("k"), sympy.Function("f")
    >>> plain_total(lambda r: plain_total(f, 1, r), 1, k - 1)
    Sum(f(i), (i, 1, r), (r, 1, k - 1))
    """
    return _unevaluated(term, _PLAIN_INDICES[_depth.get()], first, last)


def total(term: Callable[[Index], Value], first: Index, last: Index) -> Value:
    """The sum of term(r) for r from `first` to `last`, where last >= first - 1.

    A limit such as k + 1 is split into an unevaluated sum from 1 to k - 2 and the terms that remain.
    Two sums of the same terms to k and to k + 1 then differ by one explicit term. The split lies
    below k so that a sum to k - 1 never involves term(k), which may take a special form.

    >>> k, f = sympy.Symbol("k"), sympy.Function("f")
    >>> total(f, 2, k + 1) - total(f, 1, k - 1)
    -f(1) + f(k) + f(k + 1)
    """
    if isinstance(first, int) and isinstance(last, int):
        return sum(term(r) for r in range(first, last + 1))
    return _up_to(term, last) - _up_to(term, first - 1)


def _up_to(term: Callable[[Index], Value], limit: Index) -> Value:
    """The sum from 1 to `limit`. A limit below the split subtracts the terms between the two."""
    _, symbolic_part = sympy.sympify(limit).as_coeff_Add()
    if symbolic_part == 0:
        split = sympy.S.Zero
        head = sympy.S.Zero
    else:
        split = symbolic_part - 2
        head = _unevaluated(term, f"r{_depth.get()}", 1, split)
    remaining = limit - split
    added = sum(term(split + i) for i in range(1, remaining + 1))
    removed = sum(term(split + i) for i in range(remaining + 1, 1))
    return head + added - removed


def _unevaluated(term: Callable[[Index], Value], name: str, first: Index, last: Index) -> sympy.Sum:
    index = sympy.Symbol(name, integer=True)
    token = _depth.set(_depth.get() + 1)
    try:
        return sympy.Sum(term(index), (index, first, last))
    finally:
        _depth.reset(token)
