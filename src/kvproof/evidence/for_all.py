"""A statement decided on its whole domain, as a claim's check."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

import sympy
from sympy.logic.boolalg import BooleanAtom

from kvproof.evidence.check import WHOLE, Check, RunContext
from kvproof.evidence.deciding import wording
from kvproof.evidence.deciding.goal import Counterexample, Goal, Proof
from kvproof.evidence.deciding.terms import TRUE, Unsupported
from kvproof.evidence.proving import Statements, decided, methods, read_goal, statements, witness
from kvproof.evidence.records import Evidence, Formula, Kind, Outcome
from kvproof.runtime.errors import InputError, kind_of


@dataclass(frozen=True, init=False)
class ForAll(Check):
    """Decides `goal(formula)` for all values that meet the hypotheses in `given`, as `prove` does.

    The goal is a sympy relation, a logical combination of relations, or a list of those. `equal`, `less` and
    `at_most` may stand for a relation, and sympy then cannot evaluate it early. The goal may hold unknown
    functions, and sums or powers that an integer symbol counts, which are proved by induction.

    The check proves the whole claim, or the parts that `proves` names. Its scope is its domain.
    """

    kind: ClassVar[Kind] = Kind.SYMBOLIC
    goal: Callable[[Formula], Statements]
    given: tuple[sympy.Basic | str, ...]

    def __init__(
        self,
        goal: Callable[[Formula], Statements],
        given: Statements = (),
        *,
        proves: tuple[str, ...] | str = WHOLE,
    ) -> None:
        if isinstance(goal, sympy.Basic) or not callable(goal):
            raise InputError(
                f"`goal` must be a function of the formula, such as lambda f: f > 1, not {kind_of(goal)}."
            )
        parts = (proves,) if isinstance(proves, str) else proves
        super().__init__("all values that meet its hypotheses", proves=parts)
        vars(self).update(goal=goal, given=tuple(statements(given, "`given`")))

    def run(self, formula: object, run: RunContext) -> Evidence:
        try:
            goal = self._read(formula)
        except Unsupported as error:
            return Evidence(self.kind, Outcome.UNDECIDED, self.scope, str(error))
        scope = wording.domain(goal)
        # If sympy has left only "True", there is no formula to show, and so the proof counts as argued.
        statement = None if goal.conclusion == TRUE else wording.statement(goal)
        match answer := decided(goal):
            case Proof():
                detail = f"decided by {methods(answer)}"
                return Evidence(self.kind, Outcome.AGREES, scope, detail, self.proves, statement=statement)
            case Counterexample():
                return Evidence(self.kind, Outcome.REFUTES, scope, witness(goal, answer), statement=statement)
        return Evidence(self.kind, Outcome.UNDECIDED, scope, answer.reason, statement=statement)

    def _read(self, formula: Formula) -> Goal:
        """sympy reduces a relation such as Eq(1/x, 1/x) to True, which hides it. So that is built again."""
        relations = statements(self.goal(formula), "The goal")
        if any(isinstance(relation, BooleanAtom) for relation in relations):
            # Not every computation works without evaluation, and then the first result stands.
            with suppress(Exception):
                with sympy.evaluate(False):
                    whole = statements(self.goal(formula), "The goal")
                pairs = zip(relations, whole, strict=True)
                restored = [again if isinstance(first, BooleanAtom) else first for first, again in pairs]
                return read_goal(restored, self.given)
        return read_goal(relations, self.given)
