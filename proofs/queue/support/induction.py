"""Inductions on the number of levels k, whose base and step an author forms.

They serve where the provers' own induction does not: where a summand holds k, or where the step needs the
thresholds to rise. A claim that rests on one has the basis `argued`.
"""

from collections.abc import Callable, Iterator

import sympy

from kvproof.evidence.toolkit import Case, equal
from kvproof.proofs.queue.support.notation import MlptSystem, S, SystemFormula, general_system, k, passes
from kvproof.proofs.support.sums import Index
from kvproof.theory.numbers.systems import Value

EVERY_K = "every k, by induction, with any thresholds and costs"

# The time for which one job holds the server, from its service time S and the function r -> 1{S > t_r}.
JobFormula = Callable[[MlptSystem, Value, Callable[[Index], Value]], Value]


def equal_by_induction(name: str, left: SystemFormula, right: SystemFormula) -> Iterator[Case]:
    """Two formulas agree with one level and with two, and change alike from k levels to k + 1."""
    for levels in (1, 2):
        system = general_system(levels)
        yield equal(f"{name}, k = {levels}", left(system), right(system))
    before = general_system(k)
    after = general_system(k + 1)
    yield equal(f"{name}, from k to k + 1", left(after) - left(before), right(after) - right(before))


def is_moment_by_induction(moment: SystemFormula, S_eff: JobFormula, power: int) -> Iterator[Case]:
    """`moment` is E[S_eff^power].

    With one level S_eff = S. One more level changes S_eff^power only if S > t_k, and then by a polynomial
    in S. Taking the expectation of that change turns each S^n into E[S^n; S > t_k].
    """
    one_level = general_system(1)
    before = general_system(k)
    after = general_system(k + 1)

    def change(has_passed: Callable[[Index], Value]) -> Value:
        return S_eff(after, S, has_passed) ** power - S_eff(before, S, has_passed) ** power

    yield equal("k = 1", moment(one_level), one_level.moment(power))
    yield equal("a job with S <= t(k) is unaffected", change(passes).subs(passes(k), 0), 0)
    # A job with S > t_k has passed every earlier threshold too.
    coefficients = _coefficients_in_S(change(lambda r: 1))
    expected = sum(coefficient * after.tail(n, k) for n, coefficient in coefficients.items())
    yield equal("from k to k + 1", moment(after) - moment(before), expected)


def _coefficients_in_S(polynomial: sympy.Expr) -> dict[int, sympy.Expr]:
    """The coefficient of each power of S. Unevaluated sums are hidden meanwhile, so that they stay whole."""
    hide = {term: sympy.Dummy() for term in polynomial.atoms(sympy.Sum)}
    restore = {dummy: term for term, dummy in hide.items()}
    terms = sympy.Poly(sympy.expand(polynomial.xreplace(hide)), S).terms()
    return {n: coefficient.xreplace(restore) for (n,), coefficient in terms}
