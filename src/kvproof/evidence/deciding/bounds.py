"""The bounds that a goal's hypotheses put on each variable."""

import math
from fractions import Fraction

from kvproof.evidence.deciding.goal import Goal, Proof
from kvproof.evidence.deciding.smt import ask_z3
from kvproof.evidence.deciding.terms import (
    COMPARISONS,
    Operation,
    Operator,
    Variable,
    constant_value,
    number,
    operation,
)

# The lower bounds that z3 is asked about, where no hypothesis states one outright.
_GUESSES = (1, 0, -1, -10, -1_000, -1_000_000)


def stated_bounds(goal: Goal, variable: Variable) -> tuple[Fraction | None, Fraction | None]:
    """From the hypotheses that compare the variable itself with a number. None means no bound."""
    lows = []
    highs = []
    for hypothesis in goal.given:
        if not isinstance(hypothesis, Operation) or hypothesis.operator not in COMPARISONS:
            continue
        left, right = hypothesis.operands
        for near, far, direction in ((left, right, 1), (right, left, -1)):
            value = constant_value(far)
            if near != variable or value is None:
                continue
            # The signs that variable - value may have.
            signs = {direction * sign for sign in COMPARISONS[hypothesis.operator]}
            if -1 not in signs:
                lows.append(_tightened(value, variable, 0 in signs))
            if 1 not in signs:
                highs.append(-_tightened(-value, variable, 0 in signs))
    return max(lows, default=None), min(highs, default=None)


def _tightened(low: Fraction, variable: Variable, is_included: bool) -> Fraction:
    if not variable.is_integer:
        return low
    return Fraction(math.ceil(low) if is_included else math.floor(low) + 1)


def lower_bound(goal: Goal, variable: Variable) -> Fraction | None:
    stated, _ = stated_bounds(goal, variable)
    return stated if stated is not None else _proved_bound(goal, variable, Operator.AT_LEAST, 1)


def upper_bound(goal: Goal, variable: Variable) -> Fraction | None:
    _, stated = stated_bounds(goal, variable)
    return stated if stated is not None else _proved_bound(goal, variable, Operator.AT_MOST, -1)


def _proved_bound(goal: Goal, variable: Variable, comparison: Operator, direction: int) -> Fraction | None:
    """The tightest of the guesses that z3 proves."""
    proved = None
    for guess in reversed(_GUESSES):
        bound = operation(comparison, variable, number(direction * guess))
        if not any(isinstance(answer, Proof) for answer in ask_z3(goal.concluding(bound))):
            break
        proved = Fraction(direction * guess)
    return proved
