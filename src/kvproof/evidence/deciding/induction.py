"""The rule of induction on an integer. It forms the base and the step itself, so no author can misstate them.

Let P(n) say that the goal holds at n, with the other variables fixed. The rule proves P(n) for the least few
n one by one, and then that P(n) implies P(n + 1) from the last of those on.
"""

from collections.abc import Iterator

import sympy

from kvproof.evidence.deciding.bounds import lower_bound, stated_bounds
from kvproof.evidence.deciding.goal import Answer, Counterexample, Decider, Goal, Point, Proof
from kvproof.evidence.deciding.terms import (
    Operation,
    Operator,
    Total,
    Variable,
    all_of,
    number,
    operation,
    parts,
    shifted,
    variables,
)

_MOST_BASE_CASES = 12
# The step is tried after each of these numbers of base cases, since it may hold only from some n on.
_STEP_AFTER = (1, _MOST_BASE_CASES)


def by_induction(decide: Decider, decide_step: Decider, goal: Goal) -> Iterator[Proof | Point]:
    for variable in _counters(goal):
        low = lower_bound(goal, variable)
        if low is not None:
            yield from _on(variable, int(low), decide, decide_step, goal)


def _counters(goal: Goal) -> list[Variable]:
    """The integers that count the terms of a sum or the factors of a power, which z3 cannot follow.

    Those of sums come first, since an exponent is often only a parameter.
    """
    of_sums: set[Variable] = set()
    of_powers: set[Variable] = set()
    for part in parts(goal.whole):
        match part:
            case Total():
                of_sums |= variables(part.last) | variables(part.first)
            case Operation(Operator.POWER, (_, exponent)):
                of_powers |= variables(exponent)
    counters = [
        variable for variable in goal.variables if variable.is_integer and variable in of_sums | of_powers
    ]
    return sorted(counters, key=lambda variable: variable not in of_sums)


def _on(n: Variable, low: int, decide: Decider, decide_step: Decider, goal: Goal) -> Iterator[Proof | Point]:
    _, high = stated_bounds(goal, n)
    proofs: list[Proof] = []
    for value in range(low, low + _MOST_BASE_CASES):
        base = decide(goal.at(n, number(value)))
        if isinstance(base, Counterexample):
            yield {n.name: sympy.Integer(value), **base.point}
        if not isinstance(base, Proof):
            return
        proofs.append(base)
        if high is not None and value >= high:
            yield Proof.joining(Proof((f"cases of {n.name}",)), *proofs)
        elif len(proofs) in _STEP_AFTER:
            step = _step(goal, n, value, decide_step)
            if isinstance(step, Proof):
                yield Proof.joining(Proof((f"induction on {n.name}",)), *proofs, step)


def _step(goal: Goal, n: Variable, start: int, decide: Decider) -> Answer:
    """Decides the goal at n + 1, for n >= start, given that it holds at n if n is in the domain."""
    after = goal.at(n, shifted(n, 1)).assuming(operation(Operator.AT_LEAST, n, number(start)))
    in_domain = operation(Operator.HOLDS, all_of(goal.given))
    # Usually it is, and the provers can do more with a plain hypothesis than with an implication.
    if isinstance(decide(after.concluding(in_domain)), Proof):
        return decide(after.assuming(*goal.given, goal.conclusion))
    return decide(after.assuming(operation(Operator.IMPLIES, in_domain, goal.conclusion)))
