"""The linear theory in sympy, derived from the one-step map.

a(t) is the mass admitted at step t, M is the memory and l0 is the common input length. F(z) is the
characteristic polynomial of the recurrence for a(t). A(z) is the limit of F / l0 for long inputs, and
alpha is a root of A. On the unit circle, z = exp(i theta) and c = cos(theta).
"""

from collections.abc import Sequence
from functools import cached_property

import sympy
from flint import fmpq, fmpq_mpoly_ctx

from kvproof.runtime.progress import Task
from kvproof.theory.batching.formulas import tokens

z = sympy.Symbol("z")
alpha = sympy.Symbol("alpha")
l0 = sympy.Symbol("l_0", nonnegative=True)
M = sympy.Symbol("M", positive=True)
t = sympy.Symbol("t", integer=True)
c = sympy.Symbol("c", real=True)
a = sympy.Function("a")

SYMBOLS = (z, alpha, l0, M, t, c)


def derive_recurrence(
    lengths: Sequence[int], inputs: Sequence[sympy.Expr], shares: Sequence[sympy.Expr]
) -> sympy.Eq:
    """The equation `tokens held = M` in the admissions a(t), a(t - 1), and so on.

    It comes from running the map without eviction, from any state, until that state has left.
    """
    state = [list(sympy.symbols(f"x:{length}", cls=sympy.Dummy)) for length in lengths]
    for time in range(1 - max(lengths), 1):
        # The last stage leaves and the rest move up. Then the admission enters, divided in the shares.
        state = [[share * a(t + time), *row[:-1]] for share, row in zip(shares, state, strict=True)]

    # Greedy admission is the amount that fills the memory.
    weight_of: dict[sympy.Expr, sympy.Expr] = {}
    task = Task("deriving the recurrence", len(lengths))
    for input_length, row in zip(inputs, state, strict=True):
        for stage, mass in enumerate(row):
            held = mass * tokens(input_length, stage)
            weight, admission = held.as_independent(a, sympy.Dummy, as_Add=False)
            weight_of[admission] = weight_of.get(admission, 0) + weight
        task.advance()
    total = sympy.Add(*(sympy.expand(weight) * admission for admission, weight in weight_of.items()))
    return sympy.Eq(total, M, evaluate=False)


def polynomial_of(recurrence: sympy.Eq, length: int) -> sympy.Expr:
    """F, from the recurrence of a mix whose longest decode length is `length`."""
    powers = recurrence.lhs.replace(a, lambda time: z ** (time - t + length - 1))
    return sympy.Poly(powers, z).as_expr()


def long_input_limit(polynomial: sympy.Expr) -> sympy.Expr:
    """A, from F."""
    terms = sympy.Poly(polynomial, z).terms()
    return sum(sympy.limit(weight / l0, l0, sympy.oo) * z**power for (power,), weight in terms)


def unit_factor(limit: sympy.Expr) -> sympy.Expr:
    """The factor of A whose roots lie on the unit circle.

    A has no root outside the circle, so these are the roots that it shares with its reverse.
    """
    forward = sympy.Poly(limit, z)
    reverse = sympy.Poly(forward.all_coeffs()[::-1], z)
    common = sympy.gcd(forward.as_expr(), reverse.as_expr())
    return sympy.factor(sympy.Poly(common, z).monic().as_expr())


def drift(polynomial: sympy.Expr, limit: sympy.Expr) -> sympy.Expr | None:
    """The root of F near a simple root alpha of A, to first order in 1 / l0. It is None if A is constant."""
    # Put l0 = 1 / epsilon and z = alpha + epsilon * slope in F / l0.
    epsilon = sympy.Dummy()
    slope = sympy.Dummy()
    moved = sympy.expand(epsilon * polynomial.subs(l0, 1 / epsilon)).subs(z, alpha + epsilon * slope)

    # The term of first order in epsilon must vanish, which gives slope = numerator / denominator.
    first_order = sympy.expand(moved.diff(epsilon).subs(epsilon, 0))
    denominator = first_order.coeff(slope)
    numerator = -first_order.coeff(slope, 0)
    if denominator == 0:
        return None

    # A(alpha) = 0, so any multiple of it may be subtracted. This one removes the numerator's constant term.
    at_root = sympy.expand(limit.subs(z, alpha))
    multiple = sympy.cancel(numerator.subs(alpha, 0) / at_root.subs(alpha, 0))
    return alpha + sympy.cancel((numerator - multiple * at_root) / denominator) / l0


class OnTheCircle:
    """F on the unit circle, and the crossings: the values of l0 at which F has a root there.

    `real` is Re F and `imaginary` is Im F / sin(theta). Both are polynomials in c, and linear in l0.
    """

    def __init__(self, polynomial: sympy.Expr) -> None:
        self.polynomial = polynomial
        real = sympy.Poly(0, c)
        imaginary = sympy.Poly(0, c)
        # Chebyshev's polynomials give cos(n theta) = T_n(c) and sin(n theta) = U_(n-1)(c) sin(theta).
        for (power,), weight in sympy.Poly(polynomial, z).terms():
            real += sympy.chebyshevt_poly(power, c, polys=True) * sympy.Poly(weight, c)
            if power:
                imaginary += sympy.chebyshevu_poly(power - 1, c, polys=True) * sympy.Poly(weight, c)
        self.real = sympy.expand(real.as_expr())
        self.imaginary = sympy.expand(imaginary.as_expr())

    @cached_property
    def angle_equation(self) -> sympy.Eq:
        """The equation in c that says that both parts vanish at the same l0."""
        real_slope, real_constant = _slope_and_constant(self.real)
        imaginary_slope, imaginary_constant = _slope_and_constant(self.imaginary)
        determinant = real_slope * imaginary_constant - real_constant * imaginary_slope
        _, primitive_part = sympy.Poly(determinant, c).primitive()
        return sympy.Eq(primitive_part.as_expr(), 0, evaluate=False)

    @cached_property
    def crossing_equation(self) -> sympy.Eq:
        """The equation in l0 that says that F(-1) = 0, or that both parts vanish at the same c.

        That c need not lie between -1 and 1, so not every solution is a crossing.
        """
        resultant = _resultant(self.real, self.imaginary) if self.imaginary != 0 else 1
        _, factors = sympy.factor_list(self.polynomial.subs(z, -1) * resultant)
        # Elimination also brings in powers of the leading coefficient, and factors without l0.
        leading = sympy.Poly(self.polynomial, z).LC()
        product = sympy.Mul(*(factor for factor, _ in factors if factor.has(l0) and factor != leading))
        return sympy.Eq(product, 0, evaluate=False)


def _resultant(first: sympy.Expr, second: sympy.Expr) -> sympy.Expr:
    """The resultant in c, by FLINT. sympy's takes minutes where the shares have many digits or symbols."""
    polynomials, options = sympy.parallel_poly_from_expr([first, second, c], domain="QQ")
    ring = fmpq_mpoly_ctx.get(("x", len(options.gens)))
    left, right = (
        ring.from_dict({powers: fmpq(value.p, value.q) for powers, value in polynomial.terms()})
        for polynomial in polynomials[:2]
    )
    terms = left.resultant(right, options.gens.index(c)).terms()
    by_powers = {
        tuple(map(int, powers)): sympy.Rational(int(value.p), int(value.q)) for powers, value in terms
    }
    return sympy.Poly.from_dict(by_powers, options.gens).as_expr()


def _slope_and_constant(part: sympy.Expr) -> tuple[sympy.Poly, sympy.Poly]:
    """The polynomials in c for which part = slope * l0 + constant."""
    return sympy.Poly(part.coeff(l0, 1), c), sympy.Poly(part.coeff(l0, 0), c)
