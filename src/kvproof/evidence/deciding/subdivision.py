"""The prover that cuts a bounded domain into boxes, until Arb's balls settle the goal on each.

It suits statements with exp and log that hold with some room to spare. It cannot prove one whose two sides
touch, since no ball around that point lies on one side of 0.
"""

import math
from collections import deque
from collections.abc import Iterator
from fractions import Fraction

import flint
import sympy

from kvproof.evidence.deciding.bounds import lower_bound, upper_bound
from kvproof.evidence.deciding.enclosure import Box, Enclosures
from kvproof.evidence.deciding.goal import Goal, Point, Proof
from kvproof.evidence.deciding.terms import Total, Unknown, Variable, all_of, parts
from kvproof.runtime.precision import arb_precision

# The number of boxes, times the number of terms in the goal.
_WORK = 150_000
_BITS = 128
# Where the sides touch, a narrower box would have a gap too small for those bits to see.
_MOST_HALVINGS = 55


def subdivide(goal: Goal) -> Iterator[Proof | Point]:
    whole = _bounding_box(goal)
    if whole is None:
        return
    domain = all_of(goal.given)
    # The widest boxes go first, so that a hard spot cannot hide a plain counterexample elsewhere.
    waiting = deque([whole])
    for _ in range(_WORK // len(list(parts(goal.whole)))):
        box = waiting.popleft()
        centre = {variable: _middle(variable, *ends) for variable, ends in box.items()}
        with arb_precision(_BITS):
            on_box = Enclosures(box)
            is_settled = on_box.truth(domain) is False or on_box.truth(goal.conclusion) is True
            at_centre = Enclosures({variable: (value, value) for variable, value in centre.items()})
            is_suspect = not is_settled and at_centre.truth(goal.conclusion) is False
            is_suspect = is_suspect and at_centre.truth(domain) is True
        if is_suspect:
            yield {variable.name: sympy.Rational(value) for variable, value in centre.items()}
        if not is_settled:
            halves = _halves(box, whole)
            if not halves:
                return
            waiting += halves
        if not waiting:
            yield Proof((f"subdivision in Arb (python-flint {flint.__version__})",))
            return


def _bounding_box(goal: Goal) -> Box | None:
    if any(isinstance(part, Total | Unknown) for part in parts(goal.conclusion)):
        return None
    box = {}
    for variable in goal.variables:
        low = lower_bound(goal, variable)
        high = None if low is None else upper_bound(goal, variable)
        if low is None or high is None or low > high:
            return None
        box[variable] = (low, high)
    return box


def _middle(variable: Variable, low: Fraction, high: Fraction) -> Fraction:
    middle = (low + high) / 2
    return Fraction(math.floor(middle)) if variable.is_integer else middle


def _halves(box: Box, whole: Box) -> list[Box]:
    """The box cut across the variable that has been cut least, or nothing if none can be cut further."""

    def share_left(variable: Variable) -> Fraction:
        low, high = box[variable]
        return (high - low) / (whole[variable][1] - whole[variable][0] or 1)

    variable = max(box, key=share_left, default=None)
    if variable is None or share_left(variable) * 2**_MOST_HALVINGS < 1:
        return []
    low, high = box[variable]
    middle = _middle(variable, low, high)
    above = middle + 1 if variable.is_integer else middle
    return [{**box, variable: (low, middle)}, {**box, variable: (above, high)}]
