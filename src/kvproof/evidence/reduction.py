"""Has sympy show a case outright, from the form of its sides and the assumptions of its symbols."""

import sympy
from sympy.core.function import AppliedUndef


def evident(gap: sympy.Expr, relation: str) -> bool:
    """Whether `0 relation gap` shows once the gap is one expanded fraction."""
    top, bottom = sympy.fraction(sympy.together(gap.xreplace(_for_sums(gap))))
    top = sympy.expand(top)
    if top == 0:
        return relation != "<" and sympy.expand(bottom) != 0
    if relation == "==":
        return False
    # sympy's signs forget that a positive integer is at least 1.
    counts = (s for s in gap.free_symbols if s.is_integer and s.is_positive)
    shift = {s: 1 + sympy.Dummy(integer=True, nonnegative=True) for s in counts}
    top = sympy.expand(top.subs(shift))
    bottom = bottom.subs(shift)
    forms = (gap, top / sympy.expand(bottom), sympy.factor(top) / bottom)
    return any(form.is_positive if relation == "<" else form.is_nonnegative for form in forms)


def is_real(expression: sympy.Expr) -> bool:
    """Whether it is real, if the symbols and unknown functions that do not say otherwise are."""
    if isinstance(expression, sympy.Sum):
        indices = {
            index: sympy.Dummy(integer=True, positive=first.is_positive or None)
            for index, first, _ in expression.limits
        }
        return is_real(expression.function.xreplace(indices))
    leaves = expression.atoms(sympy.Symbol, AppliedUndef)
    plain = {leaf: sympy.Dummy(real=True) for leaf in leaves if not leaf.is_complex}
    value = expression.xreplace(plain | _for_sums(expression))
    return bool(value.is_extended_real or sympy.im(value) == 0)


def _for_sums(expression: sympy.Expr) -> dict[sympy.Sum, sympy.Dummy]:
    """A symbol to stand for each sum that is left unevaluated."""
    return {total: sympy.Dummy(real=is_real(total) or None) for total in expression.atoms(sympy.Sum)}
