"""Keeps the numbers of a check that decides case by case. A case's left side counts as the prediction."""

import math
import numbers
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import SupportsFloat

import sympy
from flint import acb, arb, fmpq, fmpz

from kvproof.evidence.check import Case, Check, Finding
from kvproof.evidence.records import Evidence, Outcome, Reading, Relation
from kvproof.runtime.words import counted, shortened

# It also ends a check whose cases would go on for ever after the one that refutes.
MOST_POINTS = 10_000
# What each relation says of the right side.
_RELATIONS = {"==": Relation.EQUAL, "<": Relation.ABOVE, "<=": Relation.AT_LEAST}


def _fraction(side: object) -> Fraction | None:
    if isinstance(side, numbers.Rational | fmpq | fmpz) and not isinstance(side, bool):
        return Fraction(int(side.numerator), int(side.denominator))
    return None


def _real(side: object) -> float | None:
    """The side as a float, unless it is no real number or is too large for one."""
    if isinstance(side, acb):
        side = side.real if side.imag.contains(0) else None
    number = _fraction(side) or side
    if isinstance(number, bool) or not isinstance(number, numbers.Real | sympy.Expr | arb | fmpq | fmpz):
        return None
    try:
        return float(number) if isinstance(number, SupportsFloat) else None
    except (TypeError, ValueError, ArithmeticError):
        return None


def _error(side: object, rough: object) -> float:
    """A ball's radius, or else how far the side has moved from its `rough` value."""
    if isinstance(side, arb | acb):
        return float(side.rad())
    if rough is None:
        return 0.0
    moved = abs((_real(side) or 0) - (_real(rough) or 0))
    return moved if math.isfinite(moved) else 0.0


def reading(case: Case, outcome: Outcome, rough: Case | None = None) -> Reading:
    """The numbers of a case. `rough` is the same case, computed with less effort."""
    left = _fraction(case.left)
    right = _fraction(case.right)
    return Reading(
        str(case.label),
        outcome,
        _real(case.left),
        _real(case.right),
        parameters=case.parameters,
        quantity=case.quantity,
        relation=_RELATIONS[case.relation],
        errors=(
            _error(case.left, rough and rough.left),
            case.error + _error(case.right, rough and rough.right),
        ),
        exact=None if left is None or right is None else (left, right),
    )


def tabulated(
    check: Check, cases: Iterable[Case], decide: Callable[[Case], Finding], agreement: str
) -> Evidence:
    """What `check.conclude` finds, with a point for each case. There are none if no case has a number."""
    remaining = iter(cases)
    points: list[Reading] = []
    left_out = 0

    def findings() -> Iterator[Finding]:
        nonlocal left_out
        for case in remaining:
            outcome, detail = decide(case)
            if len(points) < MOST_POINTS or outcome is Outcome.REFUTES:
                points.append(reading(case, outcome))
            else:
                left_out += 1
            yield outcome, detail

    evidence = check.conclude(findings(), agreement)
    omissions = (
        [f"This leaves out {counted(left_out, 'case')} after the first {MOST_POINTS:,}."] if left_out else []
    )
    omissions += _after_refutation(remaining, decide, points)
    if all(point.predicted is None and point.measured is None and not point.exact for point in points):
        return evidence
    return replace(evidence, points=tuple(points), omission=" ".join(omissions) or None)


def _after_refutation(
    cases: Iterator[Case], decide: Callable[[Case], Finding], points: list[Reading]
) -> list[str]:
    """Adds the points of the cases that the verdict did not need, and says why if it cannot add them all."""
    try:
        for case in cases:
            if len(points) >= MOST_POINTS:
                return [f"The check stopped after {counted(len(points), 'listed case')}, and has more."]
            points.append(reading(case, decide(case)[0]))
    except Exception as error:
        # A wrong formula may well break a later case, and the refutation stands all the same.
        cause = shortened(f"{type(error).__name__}: {error}").rstrip(".")
        return [f"Later cases are missing, since the next one crashed with {cause}."]
    return []
