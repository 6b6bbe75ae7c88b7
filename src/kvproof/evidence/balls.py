"""Rigorous evaluation of constant sympy expressions, and three-valued comparison of balls."""

import math
from fractions import Fraction

import sympy
from flint import acb, arb, ctx, fmpq

_FUNCTIONS = {"exp", "log", "sin", "cos", "tan", "erf", "erfc", "gamma"}


def ball(value: sympy.Expr | acb | arb | fmpq | Fraction | int) -> acb:
    """A complex ball that holds an exact number or a constant expression.

    The tree is walked here because `lambdify` would divide in floats.

    >>> ball(sympy.exp(sympy.Rational(1, 3)) ** 3 - sympy.E).contains(0)
    True
    """
    if isinstance(value, acb | arb | fmpq | int):
        return acb(value)
    if isinstance(value, Fraction | sympy.Rational):
        return acb(fmpq(int(value.numerator), int(value.denominator)))
    if not isinstance(value, sympy.Basic) or value.is_Float:
        raise TypeError(f"{value!r} is not exact; write it as a fraction")
    constants = {sympy.pi: acb.pi(), sympy.E: acb(1).exp(), sympy.I: acb(0, 1)}
    if value in constants:
        return constants[value]
    if isinstance(value, sympy.CRootOf) and value.is_real:
        radius = sympy.Rational(1, 2**ctx.prec)
        return ball(value.eval_rational(radius)) + acb(arb(0, 1)) * ball(radius)
    parts = [ball(argument) for argument in value.args]
    name = type(value).__name__
    if value.is_Add:
        return sum(parts, acb(0))
    if value.is_Mul:
        return math.prod(parts, start=acb(1))
    if value.is_Pow:
        return parts[0] ** (int(value.exp) if value.exp.is_Integer else parts[1])
    if name == "Abs":
        return acb(abs(parts[0]))
    if name == "uppergamma":
        return parts[1].gamma_upper(parts[0])
    if name in _FUNCTIONS:
        return getattr(parts[0], name)()  # type: ignore[no-any-return]
    raise NotImplementedError(f"cannot enclose {name}")


def holds(gap: acb, relation: str) -> bool | None:
    """Whether `0 relation gap`, or None if the ball cannot tell."""
    if not gap.is_finite():
        return None
    if relation == "==":
        if gap.is_zero():
            return True
        return None if gap.contains(0) else False
    if not gap.imag.is_zero():
        return None
    if gap.real > 0 or (relation == "<=" and gap.real >= 0):
        return True
    if gap.real < 0 or (relation == "<" and gap.real <= 0):
        return False
    return None


def shown(value: acb, digits: int = 12) -> str:
    return str((value.real if value.imag.is_zero() else value).str(digits, radius=False))
