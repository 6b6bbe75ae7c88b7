"""Checks at points: exact, certified by balls, or in high precision."""

import math
import numbers
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, ClassVar

import mpmath
import numpy as np
from flint import fmpq, fmpz

from kvproof.evidence.balls import ball, holds, shown
from kvproof.evidence.check import Case, Check, Finding, RunContext, each
from kvproof.evidence.readings import reading, tabulated
from kvproof.evidence.records import Evidence, Formula, Kind, Outcome
from kvproof.runtime.precision import arb_precision, mpmath_precision

_RELATIONS = {"==": operator.eq, "<": operator.lt, "<=": operator.le}


def exact(value: object) -> object:
    """One type for each kind of value, so that equal values compare equal."""
    if isinstance(value, tuple | list):
        return tuple(map(exact, value))
    if isinstance(value, set | frozenset):
        return frozenset(map(exact, value))
    if value is None or isinstance(value, bool | np.bool_ | str):
        return value
    if isinstance(value, numbers.Rational | fmpq | fmpz):
        return Fraction(int(value.numerator), int(value.denominator))
    raise TypeError(f"{value!r} is not exact")


def is_exact(value: object) -> bool:
    try:
        exact(value)
    except TypeError:
        return False
    return True


def decide(case: Case, left: Any, right: Any) -> Finding:
    """Compares plain values. Between sets, less means a subset."""
    ordered = all(isinstance(side, numbers.Real | frozenset) for side in (left, right))
    if case.relation != "==" and not ordered:
        raise TypeError(f"{case.label}: only numbers and sets have an order")
    if _RELATIONS[case.relation](left, right):
        return _missing(case) if _holds_none(left) else (Outcome.AGREES, "")
    return Outcome.REFUTES, case.witness(_plain(left), _plain(right))


def _missing(case: Case) -> Finding:
    return (
        Outcome.UNDECIDED,
        f"{case.label}: a side is None, which is no value, as when a solution has no `exact` mean; "
        "to state that something is missing, compare `x is None` with True",
    )


def _holds_none(value: object) -> bool:
    return value is None or (isinstance(value, tuple | frozenset) and any(map(_holds_none, value)))


def may_be_rounding(left: float, right: float) -> bool:
    """Whether two floats that differ are so close that rounding errors could explain their order."""
    # What is left of a subtraction has no scale of its own, so against 0 the test is absolute.
    against_zero = 1e-12 if left == 0 or right == 0 else 0
    return math.isclose(left, right, rel_tol=1e-9, abs_tol=against_zero)


def _plain(value: object) -> str:
    if isinstance(value, frozenset):
        return f"{{{', '.join(sorted(map(_plain, value)))}}}"
    return f"({', '.join(map(_plain, value))})" if isinstance(value, tuple) else str(value)


@dataclass(frozen=True)
class Exact(Check):
    """Decides `cases(formula)` on integers and fractions, or collections of them."""

    kind: ClassVar[Kind] = Kind.EXACT
    cases: Callable[[Formula], Iterable[Case]]

    def run(self, formula: object, run: RunContext) -> Evidence:
        cases = each(self.cases(formula))
        if run.tabulates(formula):
            return tabulated(self, cases, self._decide, "in exact arithmetic")
        return self.conclude(map(self._decide, cases), "in exact arithmetic")

    @staticmethod
    def _decide(case: Case) -> Finding:
        left = exact(case.left)
        right = exact(case.right)
        # That a simulator saw no period is an observation. That a solver gave no fraction refutes nothing.
        return _missing(case) if _holds_none((left, right)) else decide(case, left, right)


@dataclass(frozen=True)
class Certified(Check):
    """Decides `cases(formula)` on Arb balls, with more precision while any is undecided.

    Balls can refute an equation but hardly prove one: state a bound on the gap instead.
    """

    kind: ClassVar[Kind] = Kind.CERTIFIED
    cases: Callable[[Formula], Iterable[Case]]

    def run(self, formula: object, run: RunContext) -> Evidence:
        for bits in (128, 512, 2048):
            with arb_precision(bits):
                cases = each(self.cases(formula))
                agreement = f"in {bits}-bit balls"
                if run.tabulates(formula):
                    evidence = tabulated(self, cases, self._decide, agreement)
                else:
                    evidence = self.conclude(map(self._decide, cases), agreement)
            if evidence.outcome is not Outcome.UNDECIDED:
                break
        return evidence

    @staticmethod
    def _decide(case: Case) -> Finding:
        left = ball(case.left)
        right = ball(case.right)
        truth = holds(right - left, case.relation)
        if truth is None:
            hint = "; to show an equation, bound its gap" if case.relation == "==" else ""
            return Outcome.UNDECIDED, f"{case.label}: the balls near {shown(left)} cannot be told apart{hint}"
        return (Outcome.AGREES, "") if truth else (Outcome.REFUTES, case.witness(shown(left), shown(right)))


@dataclass(frozen=True)
class Numeric(Check):
    """Decides equations to a relative `tolerance`, from `cases(formula, effort)` at efforts 1 and 2.

    mpmath works at `digits` digits times the effort, and a case with a truncation of its own should
    refine it too. A gap refutes only if it stays when the effort doubles. Against 0, the gap is absolute.
    """

    kind: ClassVar[Kind] = Kind.NUMERIC
    cases: Callable[[Formula, int], Iterable[Case]]
    tolerance: float
    digits: int = 30

    def run(self, formula: object, run: RunContext) -> Evidence:
        coarse = self._gaps(formula, 1)
        fine = self._gaps(formula, 2)
        findings = []
        points = []
        for (rough, before), (case, gap) in zip(coarse, fine, strict=True):
            outcome, detail = self._decide(case, before, gap)
            findings.append((outcome, detail))
            points.append(reading(case, outcome, rough))
        largest = max((abs(gap) for _, gap in fine), default=0)
        agreement = f"largest relative gap {largest:.1e}, tolerance {self.tolerance:g}"
        return replace(self.conclude(findings, agreement), points=tuple(points), margin=self.tolerance)

    def _gaps(self, formula: object, effort: int) -> list[tuple[Case, complex]]:
        gaps = []
        with mpmath_precision(mpmath.libmp.dps_to_prec(self.digits * effort)):
            for case in self.cases(formula, effort):
                if case.relation != "==":
                    raise TypeError(f"{case.label}: a numeric check decides equations only")
                left = mpmath.mpmathify(case.left)
                right = mpmath.mpmathify(case.right)
                gaps.append((case, complex((left - right) / (abs(right) if left and right else 1))))
        return gaps

    def _decide(self, case: Case, before: complex, gap: complex) -> Finding:
        if abs(gap) <= self.tolerance:
            return Outcome.AGREES, ""
        if abs(gap) - 100 * abs(gap - before) > self.tolerance:
            left, right = (mpmath.nstr(mpmath.mpmathify(side), 15) for side in (case.left, case.right))
            return Outcome.REFUTES, case.witness(left, right)
        return Outcome.UNDECIDED, f"{case.label}: the gap moved from {abs(before):.1e} to {abs(gap):.1e}"


@dataclass(frozen=True)
class Ordered(Check):
    """Decides inequalities between floats. Two that are within 1e-9 of each other are not told apart."""

    kind: ClassVar[Kind] = Kind.NUMERIC
    cases: Callable[[Formula], Iterable[Case]]

    def run(self, formula: object, run: RunContext) -> Evidence:
        return self.conclude(map(self._decide, each(self.cases(formula))), "in floating point")

    @staticmethod
    def _decide(case: Case) -> Finding:
        if case.relation == "==":
            raise TypeError(f"{case.label}: floats can only be ordered")
        left = float(case.left)
        right = float(case.right)
        if math.isnan(left - right) or may_be_rounding(left, right):
            return Outcome.UNDECIDED, f"{case.label}: {left:.12g} and {right:.12g} are too close to order"
        if left < right:
            return Outcome.AGREES, ""
        return Outcome.REFUTES, case.witness(f"{left:.6g}", f"{right:.6g}")
