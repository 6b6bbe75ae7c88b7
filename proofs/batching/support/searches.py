"""What the searches for counterexamples share."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from kvproof.evidence.toolkit import Case, Searched, asserted

# From a claim's formula and a point, a sentence that says what fails there, or None if nothing does.
Fault = Callable[..., str | None]


def coprime_pairs(longest: int) -> list[tuple[int, int]]:
    return [pair for pair in combinations(range(1, longest + 1), 2) if math.gcd(*pair) == 1]


def rough_radius(lengths: Sequence[int], shares: Sequence[float], input_length: float) -> float:
    """The spectral radius in floats, which is quick enough to steer a search but decides nothing.

    >>> round(rough_radius((1, 2), (0.5, 0.5), 1), 9)
    0.75
    """
    stages = np.arange(max(lengths))
    present = np.array(shares, dtype=float) @ (stages < np.array(lengths)[:, None])
    return float(np.abs(np.roots(present * (input_length + 1 + stages))).max(initial=0))


def trials(scope: str, fault: Fault, over: Mapping[str, object], evaluations: int) -> Searched:
    """A search for a statement that holds or fails outright, with no measure of how nearly it fails.

    Nothing steers such a search. It tries every point if `evaluations` allows, and otherwise random ones.
    Each name in `over` must have a range or a list of exact values, since `fault` has the last word.
    """

    def slack(formula: object, **point: object) -> int:
        return -1 if fault(formula, **point) else 0

    def confirm(formula: object, **point: object) -> Iterator[Case]:
        if sentence := fault(formula, **point):
            yield asserted(False, otherwise=sentence)

    return Searched(slack, over, confirm=confirm, evaluations=evaluations, scope=scope)
