"""Symbolic identities and signs: evidence for all values of the symbols."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import ClassVar

import sympy
from sympy.core.function import AppliedUndef

from kvproof.evidence.check import Case, Check, Finding, RunContext, each
from kvproof.evidence.deciding.goal import Counterexample, Proof
from kvproof.evidence.names import are_alike
from kvproof.evidence.poles import Poles, poles_of
from kvproof.evidence.proving import attempted
from kvproof.evidence.records import Evidence, Formula, Kind, Outcome
from kvproof.evidence.reduction import evident, is_real
from kvproof.evidence.sample_points import Point, admissible, witness
from kvproof.runtime.errors import InputError

_BY_SYMPY = "reduced by sympy"
_BY_PROVERS = "decided by the provers"


@dataclass(frozen=True)
class Symbolic(Check):
    """Decides `cases(formula)` under the assumptions that their symbols carry, and the relations in `where`.

    What sympy does not reduce goes to the provers of `prove`. Refutation needs an admissible point at
    which the gap is certainly wrong: one of `points`, which may also give unknown functions a meaning, or
    else one that is found. If the sides of a case can both be undefined, the scope says "wherever defined".
    """

    kind: ClassVar[Kind] = Kind.SYMBOLIC
    cases: Callable[[Formula], Iterable[Case]]
    points: Sequence[Point] = ()
    where: Sequence[sympy.Basic] = ()

    def run(self, formula: object, run: RunContext) -> Evidence:
        methods: set[str] = set()
        agreed: list[Case] = []

        def decide(given: Case) -> Finding:
            case = self._in_sympy(given)
            outcome, detail = self._decide(case)
            if outcome is Outcome.AGREES:
                methods.add(detail)
                agreed.append(case)
            return _unless_misnamed(case, detail) if outcome is Outcome.REFUTES else (outcome, detail)

        evidence = self.conclude(map(decide, each(self.cases(formula))), "each")
        if evidence.outcome is not Outcome.AGREES:
            return evidence
        how = " or ".join(sorted(methods, reverse=True))
        return self._minding_poles(replace(evidence, detail=f"{evidence.detail} {how}"), agreed)

    def _in_sympy(self, case: Case) -> Case:
        left = sympy.sympify(case.left, strict=True)
        right = sympy.sympify(case.right, strict=True)
        if left.has(sympy.Float) or right.has(sympy.Float):
            raise TypeError(f"{case.label} holds a float; write it as a sympy.Rational")
        symbols = sympy.Tuple(left, right, *self.where).free_symbols
        for name, count in sorted(Counter(map(str, symbols)).items()):
            if count > 1:
                raise InputError(
                    f"Two symbols are named {name}, with different assumptions. Use one of them."
                )
        return replace(case, left=left, right=right)

    def _decide(self, case: Case) -> Finding:
        """If the case holds, the finding's text says how that was shown."""
        sides = sympy.Tuple(case.left, case.right)
        if sides.has(sympy.nan, sympy.zoo):
            return Outcome.UNDECIDED, f"{case.label}: a side is undefined"
        if case.relation != "==" and any(side.has(sympy.I) and not is_real(side) for side in sides):
            return Outcome.UNDECIDED, f"{case.label}: a side may not be real, and so has no order"
        gap = case.right - case.left
        if evident(gap, case.relation):
            return Outcome.AGREES, _BY_SYMPY
        for point in admissible(sides, self.points, self.where):
            if failure := witness(case, point):
                return Outcome.REFUTES, failure
        if evident(sympy.simplify(gap), case.relation):
            return Outcome.AGREES, _BY_SYMPY
        match answer := attempted(case, self.where):
            case Proof():
                return Outcome.AGREES, _BY_PROVERS
            case Counterexample(is_undefined=True):
                return Outcome.UNDECIDED, f"{case.label}: {answer.sentence}; exclude that with where="
            # Only the author knows which meanings an unknown function may have.
            case Counterexample() if not sides.atoms(AppliedUndef):
                return Outcome.REFUTES, case.sentence or f"{case.label}: {answer.sentence}"
        return Outcome.UNDECIDED, f"{case.label}: not reduced, and no point refutes it"

    def _minding_poles(self, evidence: Evidence, agreed: Sequence[Case]) -> Evidence:
        is_qualified = False
        for case in agreed:
            found = poles_of(case, self.points, self.where)
            if isinstance(found, str):
                detail = f"{case.label}: at {found}, only one side is defined; exclude that with where="
                return Evidence(self.kind, Outcome.UNDECIDED, self.scope, detail)
            is_qualified |= found is Poles.SHARED
        return replace(evidence, scope=f"{self.scope}, wherever defined") if is_qualified else evidence


def _unless_misnamed(case: Case, failure: str) -> Finding:
    """A refutation, unless it comes from spelling one name in two ways."""
    only_left = sorted(case.left.free_symbols - case.right.free_symbols, key=str)
    only_right = sorted(case.right.free_symbols - case.left.free_symbols, key=str)
    left_names, right_names = (", ".join(map(str, symbols)) for symbols in (only_left, only_right))
    hint = f"only the left side has {left_names}, and only the right side has {right_names}"
    renamed = {one: other for one, other in product(only_left, only_right) if are_alike(str(one), str(other))}
    if renamed and evident(case.right - case.left.xreplace(renamed), case.relation):
        remedy = "it holds if these are the same, so use the same symbols on both sides"
        return Outcome.UNDECIDED, f"{case.label}: {hint}; {remedy}"
    if only_left and only_right and not case.left.free_symbols & case.right.free_symbols:
        return Outcome.REFUTES, f"{failure}. The sides share no symbol: {hint}"
    return Outcome.REFUTES, failure
