"""Asks each prover in turn about a goal."""

from collections.abc import Iterator, Sequence
from functools import partial

import sympy

from kvproof.evidence.deciding.coefficients import by_coefficients
from kvproof.evidence.deciding.exact import counterexample, with_definitions
from kvproof.evidence.deciding.goal import (
    Answer,
    Counterexample,
    Decider,
    Goal,
    Point,
    Proof,
    Prover,
    Unsettled,
)
from kvproof.evidence.deciding.identities import by_identity
from kvproof.evidence.deciding.induction import by_induction
from kvproof.evidence.deciding.smt import ask_z3
from kvproof.evidence.deciding.subdivision import subdivide
from kvproof.evidence.deciding.terms import FALSE, Operation, Operator, conjuncts
from kvproof.evidence.deciding.trials import try_more_points, try_plain_points
from kvproof.evidence.deciding.wording import written
from kvproof.runtime.words import shortened


def settle(goal: Goal) -> Answer | None:
    """The answer on a goal, or None if no point meets its hypotheses, so that it says nothing."""
    answer = _decide(goal)
    if isinstance(answer, Counterexample):
        return answer
    # A point that meets the hypotheses is a counterexample to "they imply falsehood".
    instance = _decide(_unfolded(goal).concluding(FALSE))
    if isinstance(instance, Proof):
        return None
    if isinstance(answer, Proof) and isinstance(instance, Unsettled):
        return Unsettled("it follows from its hypotheses, but no point was found that meets them")
    return answer


def _unfolded(goal: Goal) -> Goal:
    """The goal with the premise of its implication, if it is one, among its hypotheses."""
    match goal.conclusion:
        case Operation(Operator.IMPLIES, (premise, conclusion)):
            return _unfolded(goal.assuming(premise).concluding(conclusion))
    return goal


def _decide(goal: Goal) -> Answer:
    provers: list[Prover] = [
        # This goes first because it is quick, and its counterexamples are the easiest to read.
        try_plain_points,
        partial(_each_part, _decide),
        _by_premise,
        partial(by_identity, _decide),
        partial(by_induction, _decide, _decide_step),
        by_coefficients,
        ask_z3,
        try_more_points,
        subdivide,
    ]
    return _first_answer(provers, goal)


def _decide_step(goal: Goal) -> Answer:
    """A counterexample to a step of an induction refutes nothing, so none is looked for."""
    return _first_answer(
        [partial(_each_part, _decide_step), partial(by_identity, _decide_step), ask_z3], goal
    )


def _first_answer(provers: Sequence[Prover], goal: Goal) -> Answer:
    for prover in provers:
        for found in prover(goal):
            if isinstance(found, Proof):
                return found
            # A point from a smaller goal lacks the variables that play no part in it.
            point = {**{variable.name: sympy.S.One for variable in goal.variables}, **found}
            confirmed = counterexample(goal, point)
            if not confirmed and (adjusted := with_definitions(goal, point)) != point:
                confirmed = counterexample(goal, adjusted)
            if confirmed:
                return confirmed
    return Unsettled(f"no prover settled {shortened(written(goal.conclusion))}")


def _each_part(decide: Decider, goal: Goal) -> Iterator[Proof | Point]:
    """Decides the parts of a conjunction one by one, which is far easier than all at once."""
    parts = list(conjuncts(goal.conclusion))
    if len(parts) < 2:
        return
    proofs = []
    for part in parts:
        answer = decide(goal.concluding(part))
        if isinstance(answer, Counterexample):
            yield answer.point
        if isinstance(answer, Proof):
            proofs.append(answer)
    if len(proofs) == len(parts):
        yield Proof.joining(*proofs)


def _by_premise(goal: Goal) -> Iterator[Proof | Point]:
    """Decides "a implies b" as: a is defined, and b holds where a does. Then a's bounds can be used."""
    match goal.conclusion:
        case Operation(Operator.IMPLIES, (premise, conclusion)):
            is_defined = Operation(Operator.IMPLIES, (premise, premise))
            answers = [
                _first_answer([ask_z3, subdivide], goal.concluding(is_defined)),
                _decide(goal.assuming(premise).concluding(conclusion)),
            ]
            yield from (answer.point for answer in answers if isinstance(answer, Counterexample))
            proofs = [answer for answer in answers if isinstance(answer, Proof)]
            if len(proofs) == len(answers):
                yield Proof.joining(*proofs)
