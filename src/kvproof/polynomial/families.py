"""The values of a parameter at which a polynomial is stable."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import sympy
from flint import fmpq_poly

from kvproof.polynomial.expansion import Expansion
from kvproof.polynomial.reading import expression_of, names_of, powers_in
from kvproof.polynomial.spectrum import within_limits
from kvproof.runtime import limits
from kvproof.runtime.errors import InputError, kind_of
from kvproof.theory.polynomial.family import Family, Verdicts, verdicts

# A factor's degree in the variable times its degree in the parameter.
BOUNDARY_DEGREE = 128
# That product, times the bits of the factor's longest coefficient.
BOUNDARY_BITS = 16_384


def stable_set(p: object, z: sympy.Symbol, parameter: sympy.Symbol) -> sympy.Set:
    """The exact set of real `parameter` values at which every root of `p` in `z` is inside the unit circle.

    The coefficients are ratios of rational polynomials in the parameter. A value is in the set exactly if
    `stability` calls `p` stable there. So where the leading coefficient vanishes, the roots that remain
    decide, and a value at which `p` is undefined or is the zero polynomial is left out. The set keeps to the
    parameter's assumptions on its sign and on being an integer.

    >>> z, k = sympy.symbols("z k")
    >>> stable_set(z**3 - z**2 + k, z, k)
    Interval.open(0, -1/2 + sqrt(5)/2)
    """
    for symbol, name in ((z, "`z`"), (parameter, "`parameter`")):
        if not isinstance(symbol, sympy.Symbol):
            raise InputError(f"{name} must be a sympy Symbol, not {kind_of(symbol)}.")
    if z == parameter:
        raise InputError("`z` and `parameter` are the same symbol. Give two different ones.")
    if parameter.is_real is False:
        raise InputError("`parameter` is assumed not to be real. Use a symbol without that assumption.")
    expression = expression_of(p, z)
    if not expression.free_symbols <= {z, parameter}:
        raise InputError(
            "`p` may hold no symbol but `z` and `parameter`, and together they are "
            f"{names_of(expression.free_symbols | {z, parameter})}. Put numbers in place of the others."
        )
    expansion = Expansion(z, {parameter: fmpq_poly([0, 1])})
    factors = [expansion.coefficients(base) for base, _ in powers_in(expression)]
    if not all(factors):
        raise InputError(
            "`p` is the zero polynomial for every `parameter`. Give a coefficient that is not 0."
        )
    families = [Family([c.numer() for c in coefficients]) for coefficients in factors]
    _check_size(families, expansion.denominators)
    with within_limits():
        found = verdicts(families, expansion.denominators, _signs_of(parameter))
    pieces = list(_pieces(found))
    points = [point for piece in pieces if piece.is_FiniteSet for point in piece]
    intervals = [piece for piece in pieces if not piece.is_FiniteSet]
    # The pieces are proved disjoint. sympy would compare their ends again, and only numerically.
    parts = [*intervals, sympy.FiniteSet(*points)] if points else intervals
    values = sympy.Union(*parts, evaluate=len(parts) < 2)
    return values & sympy.S.Integers if parameter.is_integer else values


def _check_size(families: Sequence[Family], denominators: Sequence[fmpq_poly]) -> None:
    remedy = "Give `p` as a product of smaller factors, or use `stability` at single values."
    for family in families:
        degree = max(family.degree, 1) * family.degree_in_parameter
        what = "The degree of `p` in `z` times its degree in `parameter`"
        limits.at_most(degree, BOUNDARY_DEGREE, what, remedy)
        limits.at_most(degree * family.bits, BOUNDARY_BITS, f"{what} and its bits", "Write fewer digits.")
    for denominator in denominators:
        limits.at_most(denominator.degree(), BOUNDARY_DEGREE, "The degree of a denominator in `p`", remedy)


def _pieces(found: Verdicts) -> Iterator[sympy.Set]:
    """Each longest stretch of the line that is stable."""
    # Place 2 i is interval i, and place 2 i + 1 is the cut at its upper end.
    last = 2 * len(found.cuts)

    def is_stable(place: int) -> bool:
        return (found.at_cuts if place % 2 else found.on_intervals)[place // 2]

    for stable, run in groupby(range(last + 1), is_stable):
        if stable:
            places = list(run)
            low = -sympy.oo if places[0] == 0 else found.cuts[(places[0] - 1) // 2].exact()
            high = sympy.oo if places[-1] == last else found.cuts[places[-1] // 2].exact()
            yield sympy.Interval(low, high, left_open=places[0] % 2 == 0, right_open=places[-1] % 2 == 0)


def _signs_of(parameter: sympy.Symbol) -> set[int]:
    """The signs that the parameter's assumptions allow."""
    known = {-1: parameter.is_negative, 0: parameter.is_zero, 1: parameter.is_positive}
    return {sign for sign, has_it in known.items() if has_it is not False}
