"""Where the sides of a symbolic case are undefined. sympy cancels a common factor without asking."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import Enum
from itertools import islice

import sympy
from sympy.core.function import AppliedUndef

from kvproof.evidence.check import Case
from kvproof.evidence.deciding.goal import Counterexample, Proof
from kvproof.evidence.proving import attempted
from kvproof.evidence.sample_points import Point, admissible, at

# These are finite at every real argument, or else `_divisors` knows where they are not.
_UNDERSTOOD = (
    *(sympy.exp, sympy.log, sympy.sin, sympy.cos, sympy.tan, sympy.erf, sympy.erfc, sympy.re, sympy.im),
    *(sympy.Abs, sympy.floor, sympy.ceiling, sympy.Piecewise, AppliedUndef),
)
# sympy's solver can take very long on a divisor with more operations than this.
_MOST_OPERATIONS = 12


class Poles(Enum):
    NONE = "both sides are defined on the whole domain"
    SHARED = "the sides may be undefined, but no point was found at which only one is"


def poles_of(case: Case, suggested: Sequence[Point], where: Sequence[sympy.Basic]) -> Poles | str:
    """How the sides are undefined, or else a description of a point at which only one of them is."""
    left = set(_divisors(case.left))
    right = set(_divisors(case.right))
    unshared = [divisor for divisor in sympy.ordered(left ^ right) if not _never_vanishes(divisor, where)]
    if not unshared:
        is_defined = all(_never_vanishes(divisor, where) for divisor in sympy.ordered(left & right))
        return Poles.NONE if is_defined and not _has_other_gaps(case) else Poles.SHARED
    same_poles = sympy.Equivalent(_none_vanishes(left), _none_vanishes(right), evaluate=False)
    answer = attempted(same_poles, where)
    if isinstance(answer, Counterexample) and not answer.is_undefined:
        return _described(answer.point)
    if isinstance(answer, Proof):
        return Poles.SHARED
    # The provers do not read every function or hypothesis, but sympy may still find such a point.
    sides = sympy.Tuple(case.left, case.right)
    for point in admissible(sides, [*suggested, *_zeros(unshared, sides, suggested, where)], where):
        if len({any(at(divisor, point) == 0 for divisor in side) for side in (left, right)}) > 1:
            return _described(point)
    return Poles.SHARED


def _described(point: Point) -> str:
    return ", ".join(f"{key} = {value}" for key, value in point.items())


def _never_vanishes(divisor: sympy.Expr, where: Sequence[sympy.Basic]) -> bool:
    return isinstance(attempted(sympy.Ne(divisor, 0, evaluate=False), where), Proof)


def _none_vanishes(divisors: set[sympy.Expr]) -> sympy.Basic:
    return sympy.And(*(sympy.Ne(divisor, 0, evaluate=False) for divisor in divisors))


def _zeros(
    divisors: Sequence[sympy.Expr],
    sides: sympy.Tuple,
    suggested: Sequence[Point],
    where: Sequence[sympy.Basic],
) -> Iterator[Point]:
    """Points at which a divisor is 0. Each differs from an admissible point in one symbol."""
    simple = [divisor for divisor in divisors if sympy.count_ops(divisor) <= _MOST_OPERATIONS]
    for point in islice(admissible(sides, suggested, where), 2 if simple else 0):
        for divisor in simple:
            for symbol in sympy.ordered(divisor.free_symbols):
                others = {key: value for key, value in point.items() if key != symbol}
                with suppress(NotImplementedError, TypeError, ValueError):
                    yield from ({**others, symbol: zero} for zero in sympy.solve(at(divisor, others), symbol))


def _has_other_gaps(case: Case) -> bool:
    """Whether a side may lack a value for a reason other than a divisor, such as a pole of gamma."""
    sides = sympy.Tuple(case.left, case.right)
    if any(not isinstance(call, _UNDERSTOOD) and not call.is_finite for call in sides.atoms(sympy.Function)):
        return True
    # An equation can hold between complex numbers, but only real ones have an order.
    roots = (power for power in sides.atoms(sympy.Pow) if not power.exp.is_integer)
    return case.relation != "==" and any(not root.base.is_nonnegative for root in roots)


def _divisors(side: sympy.Basic) -> Iterator[sympy.Expr]:
    """The expressions that make the side undefined where they are 0, except those that never are."""
    if isinstance(side, sympy.Piecewise):
        for place, (piece, condition) in enumerate(side.args):
            earlier = [(1, before) for _, before in side.args[:place]]
            yield from (
                sympy.Piecewise(*earlier, (inner, condition), (1, True)) for inner in _divisors(piece)
            )
        return
    if isinstance(side, sympy.Sum | sympy.Product):
        yield from _of_terms(side)
        return
    if isinstance(side, sympy.Integral):
        return  # an integral need not notice a single point
    if side.is_Pow and side.exp.is_negative:
        yield from _unless_nonzero(side.base)
    elif isinstance(side, sympy.log):
        yield from _unless_nonzero(side.args[0])
    elif isinstance(side, sympy.tan):
        yield from _unless_nonzero(sympy.cos(side.args[0]))
    for argument in side.args:
        yield from _divisors(argument)


def _of_terms(total: sympy.Sum | sympy.Product) -> Iterator[sympy.Expr]:
    """The divisors of a sum's terms. One that depends on the index is multiplied over its range."""
    from_first = {
        index: first + sympy.Dummy(integer=True, nonnegative=True) for index, first, _ in total.limits
    }
    for divisor in _divisors(total.function):
        if not divisor.has(*total.variables):
            yield divisor
        elif divisor.xreplace(from_first).is_zero is not False:
            yield sympy.Product(divisor, *total.limits)


def _unless_nonzero(divisor: sympy.Expr) -> Iterator[sympy.Expr]:
    """Its factors that may be 0, without constant multiples, so that 2 - 2 x and x - 1 are one divisor."""
    _, primitive = divisor.as_content_primitive()
    for factor in sympy.Mul.make_args(primitive):
        if factor.is_zero is not False:
            yield -factor if factor.could_extract_minus_sign() else factor
