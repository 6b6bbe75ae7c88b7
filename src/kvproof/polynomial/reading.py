"""A user's polynomial as a list of exact factors. A product is kept apart, which makes its roots easier."""

from collections.abc import Sequence
from fractions import Fraction

import sympy

from kvproof.polynomial.coefficients import check_bits, coefficients_of, common_denominator, exact
from kvproof.polynomial.expansion import Expansion
from kvproof.polynomial.fields import field_of, irrationals_in
from kvproof.runtime import limits
from kvproof.runtime.errors import InputError, quoted
from kvproof.theory.polynomial.algebraic import AlgebraicFactor, factor_over
from kvproof.theory.polynomial.factors import Factor, IntegerFactor

# The degree of a factor, times that of the field of its coefficients if they are not all rational.
NORM_DEGREE = 256

_ZERO = "`p` is the zero polynomial, so every number is a root. Give a coefficient that is not 0."


def factors_of(p: object) -> list[tuple[Factor, int]]:
    """The factors of a polynomial in one variable, as it is written, each with its exponent."""
    if _is_formula(p):
        expression = _expression(p)
        symbols = expression.free_symbols | (set(p.gens[:1]) if isinstance(p, sympy.Poly) else set())
        symbols = {symbol for symbol in symbols if symbol.is_symbol}
        if len(symbols) > 1:
            raise InputError(
                f"`p` must hold one symbol, but it holds {names_of(symbols)}. "
                "Put numbers in place of the others, or use `stable_set` for one parameter."
            )
        variable = symbols.pop() if symbols else sympy.Dummy()
    else:
        coefficients = coefficients_of(p)
        if all(isinstance(c, Fraction) for c in coefficients):
            return [(_from_fractions(coefficients), 1)]
        variable = sympy.Dummy()
        expression = _from_coefficients(coefficients, variable)
        if symbols := expression.free_symbols - {variable}:
            raise InputError(
                f"The coefficients in `p` must be numbers, but they hold {names_of(symbols)}. "
                "`stable_set` takes one parameter."
            )
    return [(_factor(base, variable), exponent) for base, exponent in powers_in(expression)]


def expression_of(p: object, variable: sympy.Symbol) -> sympy.Expr:
    """The polynomial as a sympy expression without floats. A list gives its coefficients in this variable."""
    return _expression(p) if _is_formula(p) else _from_coefficients(coefficients_of(p), variable)


def powers_in(expression: sympy.Expr) -> list[tuple[sympy.Expr, int]]:
    """The parts of a product, each as a base and a positive whole exponent."""
    return [
        (part.base, int(part.exp)) if part.is_Pow and part.exp.is_Integer and part.exp > 0 else (part, 1)
        for part in sympy.Mul.make_args(expression)
    ]


def names_of(symbols: set[sympy.Symbol]) -> str:
    names = sorted(map(str, symbols))
    alike = " (symbols differ if their assumptions do)" if len(set(names)) < len(names) else ""
    return quoted(", ".join(names)) + alike


def _is_formula(p: object) -> bool:
    return isinstance(p, sympy.Expr | sympy.Poly) and not isinstance(p, sympy.MatrixBase)


def _expression(formula: sympy.Expr | sympy.Poly) -> sympy.Expr:
    if isinstance(formula, sympy.Poly) and formula.domain.characteristic():
        raise InputError("`p` has coefficients modulo a prime, so it has no complex roots. Drop the modulus.")
    expression = formula.as_expr()
    if not expression.is_commutative:
        raise InputError("`p` must be a polynomial in a number. Use symbols that commute.")
    return expression.xreplace(
        {value: sympy.Rational(exact(value)) for value in expression.atoms(sympy.Float)}
    )


def _from_coefficients(coefficients: Sequence[Fraction | sympy.Expr], variable: sympy.Symbol) -> sympy.Expr:
    terms = {power: _expression(sympy.S(c)) for power, c in enumerate(coefficients) if c != 0}
    if any(variable in c.free_symbols for c in terms.values()):
        raise InputError(f"The coefficients in `p` must not hold {variable}. Give `p` as one expression.")
    return sympy.Add(*(c * variable**power for power, c in terms.items()))


def _from_fractions(coefficients: Sequence[Fraction]) -> Factor:
    nonzero = [c for c in coefficients if c]
    if not nonzero:
        raise InputError(_ZERO)
    scale = common_denominator([c.denominator for c in nonzero])
    g = [c.numerator * (scale // c.denominator) for c in coefficients]
    check_bits(max(c.bit_length() for c in g), len(nonzero))
    return IntegerFactor(g)


def _factor(expression: sympy.Expr, variable: sympy.Symbol) -> Factor:
    if not expression.free_symbols and expression.is_zero is False and expression.is_finite:
        # A constant factor such as pi moves no root, so it need not be algebraic.
        return IntegerFactor([1])
    generator, meanings = field_of(sorted(set(irrationals_in(expression)), key=sympy.default_sort_key))
    expansion = Expansion(variable, meanings, generator.minimal if meanings else None)
    factor = factor_over(expansion.coefficients(expression), generator)
    if factor is None:
        raise InputError(_ZERO)
    if isinstance(factor, AlgebraicFactor):
        what = "The degree of `p` times that of the algebraic numbers in it"
        limits.at_most(factor.degree * generator.minimal.degree(), NORM_DEGREE, what, "Use fractions.")
    return factor
