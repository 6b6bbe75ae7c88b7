"""For checks that give a simulator its jobs, and do not draw them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

from kvproof.evidence.toolkit import Mutant
from kvproof.model.policy import Policy
from kvproof.model.queue import Queue
from kvproof.queue.construction import changed, model
from kvproof.sim.queue.reference import Time

Result = TypeVar("Result")

# Runs a queue and a policy on given arrival times and sizes. The jobs' factors and classes may follow.
Simulator = Callable[..., Result]

# Given jobs need no size distribution and no arrival rate, so these two are never read.
_PLAIN = model("exponential:1", arrival_rate=1)


def queue_with(**parameters: object) -> Queue:
    """A queue for given jobs, with these arguments of `model`."""
    return changed(_PLAIN, parameters)


def two_classes(queue: Queue) -> Queue:
    return replace(queue, size=model(job_classes=[(1, _PLAIN.size), (1, _PLAIN.size)]).size)


def loses_ties(simulator: Simulator[Result]) -> Mutant:
    """Delays each arrival a little, so that it comes after anything that happens at the same instant."""

    def delayed(queue: Queue, policy: Policy, arrivals: Sequence[Time], *jobs: object) -> Result:
        later = [time + Fraction(position, 10**11) for position, time in enumerate(arrivals)]
        return simulator(queue, policy, later, *jobs)

    return Mutant("lets an arrival lose a tie", delayed)
