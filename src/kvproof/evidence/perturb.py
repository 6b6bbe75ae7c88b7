"""Slips made by machine, for a claim whose author gave no mutant."""

import numbers
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial

import numpy as np
import sympy

from kvproof.evidence.claim import Mutant
from kvproof.evidence.records import Formula

MADE = " (made by machine)"
# The gentlest come first. Later ones are for bounds, which a small change in one direction leaves true.
_CHANGES: dict[str, Callable[[Formula], Formula]] = {
    "is 10% too high": lambda x: x * 11 / 10,
    "is 10% too low": lambda x: x * 9 / 10,
    "is doubled": lambda x: x * 2,
    "is halved": lambda x: x / 2,
    "is 1 too high": lambda x: x + 1,
    "is 1 too low": lambda x: x - 1,
    "is 1,000 times too high": lambda x: x * 1000,
    "is 1,000 times too low": lambda x: x / 1000,
    "has the wrong sign": lambda x: -x,
}


def perturbations(formula: Formula) -> Iterator[Mutant]:
    """Nothing, unless the formula is a number, an expression, a function or a collection of those.

    >>> mutant = next(perturbations(lambda n: n * n))
    >>> mutant.description, mutant.formula(10)
    ('is 10% too high (made by machine)', 110)
    """
    for description, change in _CHANGES.items():
        try:
            yield Mutant(f"{description}{MADE}", _changed(change, formula))
        except TypeError:
            return


def far_too_high(formula: Formula) -> Iterator[Mutant]:
    """A last resort for a lower bound that is 0 or nearly so, which no factor makes false."""
    with suppress(TypeError):
        yield Mutant(f"is 1,000,000,000 too high{MADE}", _changed(lambda x: x + 10**9, formula))


def swapped(formula: Formula) -> Iterator[Mutant]:
    """The slip for a formula that is an ordered pair, or a function that gives one.

    >>> next(swapped(lambda n: (n, "other"))).formula(n=1)
    ('other', 1)
    """
    description = f"has the opposite order{MADE}"
    if callable(formula):
        yield Mutant(description, lambda *args, **named: formula(*args, **named)[::-1])
    else:
        yield Mutant(description, formula[::-1])


def _changed(change: Callable[[Formula], Formula], value: Formula) -> Formula:
    again = partial(_changed, change)
    if isinstance(value, bool | np.bool_):
        return not value
    if isinstance(value, sympy.Lambda):
        return sympy.Lambda(value.signature, again(value.expr))
    if isinstance(value, sympy.Rel):
        return value.func(value.lhs, again(value.rhs), evaluate=False)
    if isinstance(value, sympy.Tuple):
        return sympy.Tuple(*map(again, value))
    if isinstance(value, sympy.Basic):
        return change(value)
    if isinstance(value, numbers.Rational):
        result = change(Fraction(value))
        return int(result) if result.denominator == 1 and isinstance(value, numbers.Integral) else result
    if isinstance(value, dict):
        return {key: again(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        # A named tuple is built from an iterable by `_make`.
        build = getattr(value, "_make", type(value))
        return build(map(again, value))
    if callable(value) and not isinstance(value, type):
        return lambda *args, **named: again(value(*args, **named))
    if isinstance(value, str):
        raise TypeError("text cannot be perturbed")
    return change(value)
