"""`prove`: decides one statement on its domain."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import sympy

from kvproof.evidence.check import Case
from kvproof.evidence.deciding import process, wording
from kvproof.evidence.deciding.from_sympy import SympyReader
from kvproof.evidence.deciding.from_text import read_text
from kvproof.evidence.deciding.goal import Answer, Counterexample, Goal, Proof
from kvproof.evidence.deciding.terms import FALSE, TRUE, Unsupported, Variable, all_of, conjuncts
from kvproof.evidence.names import misspelling
from kvproof.evidence.records import Basis, Verdict
from kvproof.model.numbers import listed
from kvproof.runtime.display import Displayed
from kvproof.runtime.errors import InputError, kind_of, quoted
from kvproof.runtime.words import shortened

# A sympy relation, text such as "0 < rho < 1", or the result of `equal`, `less` or `at_most`.
Statement: TypeAlias = sympy.Basic | str | Case
Statements: TypeAlias = Statement | Iterable[Statement]


@dataclass(frozen=True)
class Decision(Displayed):
    """The verdict on one statement. `statement` is what the provers were given, with its domain.

    A refuted statement has a `witness`: exact values at which it is false or undefined.
    """

    statement: str
    verdict: Verdict
    basis: Basis | None
    scope: str
    witness: dict[str, sympy.Expr] | None = None


def prove(goal: Statements, given: Statements = (), *, integers: Iterable[str] | str = ()) -> Decision:
    """Decide whether `goal` is defined and true for all values that meet the hypotheses in `given`.

    Each is a sympy relation, a logical combination of relations, or text. A symbol is real unless its
    assumptions say otherwise, and a name in text is real unless it is among `integers`.

    >>> prove("1/(1 - rho) > 1", given="0 < rho < 1").verdict
    <Verdict.PROVED: 'proved'>
    >>> prove("1/(1 - rho) > 1", given="0 <= rho < 1").witness
    {'rho': 0}
    """
    try:
        read = read_goal(goal, given, integers)
    except Unsupported as error:
        typed = " and ".join(map(str, statements(goal, "The goal")))
        return Decision(typed, Verdict.UNDECIDED, None, f"Not settled: {error}.")
    statement = wording.statement(read)
    domain = wording.domain(read)
    match answer := decided(read):
        case Proof():
            scope = f"Decided for {domain}, by {methods(answer)}."
            if read.conclusion == TRUE:
                scope += " sympy had already reduced the goal to True. To keep it whole, give it as text."
            return Decision(statement, Verdict.PROVED, Basis.DECIDED, scope)
        case Counterexample():
            scope = f"Fails on {domain}. Witness: {witness(read, answer)}."
            return Decision(statement, Verdict.REFUTED, None, scope, dict(answer.point))
    return Decision(statement, Verdict.UNDECIDED, None, f"Not settled on {domain}: {answer.reason}.")


def decided(goal: Goal) -> Answer:
    answer = process.answer(goal)
    if answer is None:
        raise InputError(
            "No values meet the hypotheses, so this statement says nothing. Check their directions in: "
            f"{shortened(wording.statement(goal))}"
        )
    return answer


def attempted(goal: Statement, given: Statements) -> Answer | None:
    """The provers' answer, or None if they cannot read the statement or no values meet its hypotheses."""
    try:
        return process.answer(read_goal(goal, given))
    except (Unsupported, InputError):
        return None


def methods(proof: Proof) -> str:
    *others, last = proof.methods
    return f"{', '.join(others)} and {last}" if others else last


def witness(goal: Goal, found: Counterexample) -> str:
    """The counterexample in words, with any reason to think that the goal is not the one that was meant."""
    if goal.conclusion == FALSE:
        return "sympy had already reduced the goal to False"
    sentences = [found.sentence]
    if pair := misspelling([variable.name for variable in goal.variables]):
        sentences.append(f"Note that {pair[0]} and {pair[1]} are different symbols")
    if len(found.point) > len(goal.variables):
        sentences.append("An unknown function can take any values that the hypotheses allow")
    return ". ".join(sentences)


def read_goal(
    goal: Statements,
    given: Statements,
    integers: Iterable[str] | str = (),
    hidden: Mapping[sympy.Basic, sympy.Basic] | None = None,
) -> Goal:
    conclusions = statements(goal, "The goal")
    hypotheses = statements(given, "`given`")
    if not conclusions:
        raise InputError("The goal is empty, so there is nothing to decide.")
    try:
        reader = SympyReader(
            (item for item in (*conclusions, *hypotheses) if not isinstance(item, str)), hidden or {}
        )
        names = [str(name).strip() for name in listed(integers, "`integers`")]
        declared = {name: Variable(name, is_integer=True) for name in names} | reader.variables
        read = [
            read_text(item, declared) if isinstance(item, str) else reader.statement(item)
            for item in (*conclusions, *hypotheses)
        ]
        stated = [part for item in read[len(conclusions) :] for part in conjuncts(item)]
        result = Goal(all_of(read[: len(conclusions)]), tuple(dict.fromkeys([*reader.assumed, *stated])))
        used = result.variables
    except RecursionError:
        raise InputError("The statement is nested too deeply. Split it into parts.") from None
    for name in names:
        if Variable(name, is_integer=True) not in used:
            raise InputError(f"{quoted(name)} is among `integers`, but is no name in the statement's text.")
    return result


def statements(given: object, what: str) -> list[sympy.Basic | str]:
    """One statement or several, as a list of sympy objects and texts."""
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes | sympy.Basic)
    return [_statement(item, what) for item in (given if several else [given])]  # type: ignore[attr-defined]


def _statement(item: object, what: str) -> sympy.Basic | str:
    if isinstance(item, Case):
        left, right = (sympy.sympify(side, strict=True) for side in (item.left, item.right))
        return sympy.Rel(left, right, item.relation, evaluate=False)
    if isinstance(item, sympy.Basic | str):
        return item
    if isinstance(item, bool):
        raise InputError(
            f"{what} is already {item} in Python. Between sympy expressions, == and != compare their form, "
            "so write sympy.Eq(a, b) or sympy.Ne(a, b)."
        )
    raise InputError(f"{what} must be a sympy relation or text such as 'x < 1', not {kind_of(item)}.")
