"""Has sympy show a case outright, from the form of its sides and the assumptions of its symbols."""

import sympy
from sympy.core.function import AppliedUndef


def evident(gap: sympy.Expr, relation: str) -> bool:
    """Whether `0 relation gap` shows once the gap is one expanded fraction."""
    # Sums that are left unevaluated stand for themselves.
    opaque = {term: sympy.Dummy(real=_is_real(term) or None) for term in gap.atoms(sympy.Sum)}
    top, bottom = sympy.fraction(sympy.together(gap.xreplace(opaque)))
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


def _is_real(total: sympy.Sum) -> bool:
    """Whether each term is real, if the symbols and unknown functions that do not say otherwise are."""
    leaves = total.function.atoms(sympy.Symbol, AppliedUndef)
    plain = {leaf: sympy.Dummy(real=True) for leaf in leaves if not leaf.is_complex}
    indices = {
        index: sympy.Dummy(integer=True, positive=first.is_positive) for index, first, _ in total.limits
    }
    inner = {term: sympy.Dummy(real=_is_real(term) or None) for term in total.function.atoms(sympy.Sum)}
    term = total.function.xreplace(plain | indices | inner)
    return bool(term.is_extended_real or sympy.im(term) == 0)
