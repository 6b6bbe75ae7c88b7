"""A statement decided on its whole domain, as a claim's check."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from inspect import isfunction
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

_REDUCED = "sympy reduced the goal to True; to have it decided, state it with equal, less or at_most"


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
                detail = f"decided by {methods(answer)}" if statement else _REDUCED
                return Evidence(self.kind, Outcome.AGREES, scope, detail, self.proves, statement=statement)
            case Counterexample():
                return Evidence(self.kind, Outcome.REFUTES, scope, witness(goal, answer), statement=statement)
        return Evidence(self.kind, Outcome.UNDECIDED, scope, answer.reason, statement=statement)

    def _read(self, formula: Formula) -> Goal:
        """sympy simplifies as it builds: it turns Eq(1/x, 1/x) into True, and x * (1/x) into 1.

        That hides the formula, and where it is undefined. So the goal is built once more around placeholders,
        and that version is used if sympy simplifies it to the first.
        """
        relations = statements(self.goal(formula), "The goal")
        is_lost = any(isinstance(relation, BooleanAtom) for relation in relations)
        # Whoever calls a function picks its arguments, often so that they cancel, and that is left alone.
        if isinstance(formula, sympy.Expr) or (isfunction(formula) and is_lost):
            hidden: dict[sympy.Basic, sympy.Basic] = {}
            # Many goals cannot work with a placeholder, such as one that takes the formula apart.
            with suppress(Exception):
                whole = statements(self.goal(_hiding(formula, hidden)), "The goal")
                if [_evaluated(item, hidden) for item in whole] == [
                    _evaluated(item, {}) for item in relations
                ]:
                    return read_goal(whole, self.given, hidden=hidden)
        return read_goal(relations, self.given)


def _hiding(formula: Formula, hidden: dict[sympy.Basic, sympy.Basic]) -> Formula:
    """A placeholder for an expression, or a function that returns those. `hidden` gets their meanings."""
    if isfunction(formula):
        return lambda *args, **named: _hiding(formula(*args, **named), hidden)
    if not isinstance(formula, sympy.Expr) or formula.has(*hidden):
        return formula
    # It depends on the same symbols, so that a derivative or a substitution cannot pass unnoticed.
    placeholder = sympy.Function(f"formula {len(hidden)}")(*sorted(formula.free_symbols, key=str))
    hidden[placeholder] = formula
    return placeholder


def _evaluated(relation: sympy.Basic | str, hidden: dict[sympy.Basic, sympy.Basic]) -> sympy.Basic | str:
    if isinstance(relation, str):
        return relation
    restored = relation.xreplace(hidden)
    return restored.func(*restored.args) if isinstance(restored, sympy.Rel) else restored
