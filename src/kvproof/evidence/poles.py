"""Where the sides of a symbolic case are undefined. sympy cancels a common factor without asking."""

from collections.abc import Iterator, Sequence
from enum import Enum

import sympy

from kvproof.evidence.check import Case
from kvproof.evidence.deciding.goal import Counterexample, Proof
from kvproof.evidence.proving import attempted
from kvproof.evidence.sample_points import Point, admissible, at


class Poles(Enum):
    NONE = "both sides are defined on the whole domain"
    SHARED = "the sides may be undefined, but no point was found at which only one is"


def poles_of(case: Case, suggested: Sequence[Point], where: Sequence[sympy.Basic]) -> Poles | str:
    """How the sides are undefined, or else a description of a point at which only one of them is."""
    left = set(_divisors(case.left))
    right = set(_divisors(case.right))
    if all(_never_vanishes(divisor, where) for divisor in left ^ right):
        is_defined = all(
            _never_vanishes(divisor, where) for divisor in sorted(left & right, key=sympy.count_ops)
        )
        return Poles.NONE if is_defined else Poles.SHARED
    same_poles = sympy.Equivalent(_none_vanishes(left), _none_vanishes(right), evaluate=False)
    answer = attempted(same_poles, where)
    if isinstance(answer, Counterexample) and not answer.is_undefined:
        return ", ".join(f"{name} = {value}" for name, value in answer.point.items())
    if isinstance(answer, Proof):
        return Poles.SHARED
    # The provers do not read every function, but the author's own points can still be tried.
    for point in admissible(sympy.Tuple(case.left, case.right), suggested, where) if suggested else ():
        if len({any(at(divisor, point) == 0 for divisor in side) for side in (left, right)}) > 1:
            return ", ".join(f"{key} = {value}" for key, value in point.items())
    return Poles.SHARED


def _never_vanishes(divisor: sympy.Expr, where: Sequence[sympy.Basic]) -> bool:
    return isinstance(attempted(sympy.Ne(divisor, 0, evaluate=False), where), Proof)


def _none_vanishes(divisors: set[sympy.Expr]) -> sympy.Basic:
    return sympy.And(*(sympy.Ne(divisor, 0, evaluate=False) for divisor in divisors))


def _divisors(side: sympy.Basic) -> Iterator[sympy.Expr]:
    """The expressions that make the side undefined where they are 0, except those that never are."""
    if isinstance(side, sympy.Piecewise | sympy.Sum | sympy.Product | sympy.Integral):
        return  # what is inside these is evaluated only under a condition, or for a bound variable
    if side.is_Pow and side.exp.is_negative:
        yield from _unless_nonzero(side.base)
    elif isinstance(side, sympy.log):
        yield from _unless_nonzero(side.args[0])
    elif isinstance(side, sympy.tan):
        yield from _unless_nonzero(sympy.cos(side.args[0]))
    for argument in side.args:
        yield from _divisors(argument)


def _unless_nonzero(divisor: sympy.Expr) -> Iterator[sympy.Expr]:
    """Its factors that may be 0, without constant multiples, so that 2 - 2 x and x - 1 are one divisor."""
    _, primitive = divisor.as_content_primitive()
    for factor in sympy.Mul.make_args(primitive):
        if factor.is_zero is not False:
            yield -factor if factor.could_extract_minus_sign() else factor
