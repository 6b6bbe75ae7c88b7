"""The prover that only tries points: small numbers, large ones, and those near the domain's ends."""

import random
from collections.abc import Iterator
from fractions import Fraction

import sympy

from kvproof.evidence.deciding.bounds import stated_bounds
from kvproof.evidence.deciding.enclosure import Enclosures
from kvproof.evidence.deciding.goal import Goal, Point, Proof
from kvproof.evidence.deciding.terms import Variable, all_of, parts
from kvproof.runtime.precision import arb_precision

_DISTANCES = [Fraction(text) for text in "1 2 0 3 1/2 5 2/7 10 1/10 30 100 1/1000 1000 1e-6 1e6".split()]  # noqa: SIM905
_SHARES = [Fraction(text) for text in "1/2 0 1 1/3 3/4 1/10 9/10 1/1000 999/1000 1e-6 0.999999".split()]  # noqa: SIM905
# The number of points, times the number of terms in the goal.
_WORK = 10_000
_PLAIN_POINTS = 18
_MOST_POINTS = 200


def try_plain_points(goal: Goal) -> Iterator[Proof | Point]:
    return _suspects(goal, range(_PLAIN_POINTS))


def try_more_points(goal: Goal) -> Iterator[Proof | Point]:
    return _suspects(goal, range(_PLAIN_POINTS, min(_MOST_POINTS, _WORK // len(list(parts(goal.whole))))))


def _suspects(goal: Goal, trials: range) -> Iterator[Point]:
    choices = {variable: _values(goal, variable) for variable in goal.variables}
    if not all(choices.values()):
        return
    rng = random.Random(trials.start)
    # Early trials draw on the plainest values only, so that a witness is easy to read.
    drawn = (tuple(rng.choice(values[: 1 + trial // 3]) for values in choices.values()) for trial in trials)
    for values in dict.fromkeys(drawn):
        point = dict(zip(choices, values, strict=True))
        # Balls dismiss most points far sooner than exact arithmetic would.
        with arb_precision(128):
            at_point = Enclosures({variable: (value, value) for variable, value in point.items()})
            is_harmless = at_point.truth(all_of(goal.given)) is False or at_point.truth(goal.conclusion)
        if not is_harmless:
            yield {variable.name: sympy.Rational(value) for variable, value in point.items()}


def _values(goal: Goal, variable: Variable) -> list[Fraction]:
    low, high = stated_bounds(goal, variable)
    if low is not None and high is not None:
        values = [low + share * (high - low) for share in _SHARES]
    elif low is not None:
        values = [low + distance for distance in _DISTANCES]
    elif high is not None:
        values = [high - distance for distance in _DISTANCES]
    else:
        values = [sign * distance for distance in _DISTANCES for sign in (1, -1)]
    if variable.is_integer:
        values = [Fraction(round(value)) for value in values]
    return list(dict.fromkeys(values))
