"""What the claims about the paper's Figures 3 to 10 share.

Their formula under test is the queue itself, `paper.setup`, so a mutant sets up the wrong queue.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Protocol

import numpy as np

from kvproof.evidence.toolkit import Case, Mutant, less
from kvproof.model.queue import Queue
from kvproof.proofs.queue.support.paper import best_quantum, setup
from kvproof.queue.construction import resolved
from kvproof.queue.formulas import solve


class QueueMaker(Protocol):
    """Builds the queue that is slowed from `memory` mean sizes, with another beta, gamma or load if given."""

    def __call__(self, memory: float, **changes: float) -> Queue: ...


def _hardly_slowed(memory: float, **changes: float) -> Queue:
    return setup(memory, **changes | {"beta": 0.999})


NO_SLOWDOWN = Mutant("ignores the slowdown", _hardly_slowed)


def lC(queue: Queue) -> float:
    """The age at which the slowdown begins."""
    age = resolved(queue).slowdown_at
    assert isinstance(age, Fraction)
    return float(age)


def best_gain(queue: Queue, levels: int | None) -> float:
    """The share by which the best quantum cuts the mean response time of FCFS."""
    fcfs_mean = solve(queue).mean_response or np.nan
    return 1 - best_quantum(queue, levels).mean_response / fcfs_mean


def best_is_lC(label: str, queue: Queue, levels: int | None) -> Case:
    distance = abs(best_quantum(queue, levels).theta / lC(queue) - 1)
    return less(f"{label}: the best quantum's relative distance from lC", distance, 1e-6)


def raises_the_quantum(
    make_queue: QueueMaker, memory: float, levels: int | None, parameter: str, values: Sequence[float]
) -> Iterator[Case]:
    """The best quantum rises from each of these values of the parameter to the next."""
    name = f"lC = {memory} E[L], k = {levels or 'inf'}"
    quanta = {value: best_quantum(make_queue(memory, **{parameter: value}), levels).theta for value in values}
    for before, after in pairwise(values):
        label = f"{name}: the best quanta at {parameter} = {before} and {after}"
        yield less(label, quanta[before], quanta[after])


def raises_the_quantum_only_with_large_memory(
    make_queue: QueueMaker, parameter: str, values: Sequence[float]
) -> Iterator[Case]:
    """With two levels, the best quantum stays at lC if that is 3 E[L], and rises if it is 8 E[L]."""
    for value in values:
        yield best_is_lC(f"lC = 3 E[L], {parameter} = {value}, k = 2", make_queue(3, **{parameter: value}), 2)
    yield from raises_the_quantum(make_queue, 8, 2, parameter, values)
