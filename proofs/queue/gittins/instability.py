"""Lemma 4.1: the Gittins policy is unstable when preemption has a cost.

Result. Under a strictly decreasing hazard rate, and if gamma g(a) > 0, the overhead of Gittins grows without
bound as its quantum shrinks, and the queue is unstable. Without that condition the statement is false.

Source. Lemma 4.1 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1. Its proof takes the cost to be positive, although the model allows gamma = 0.

Symbols.
- g(a), gamma: the memory of a job of age a, and the resume cost for each unit of memory.
- c = gamma g(a): the cost of resuming at the age a, which is the least cost from then on.
- The quantum is the service between two looks at the index. The exact policy is its limit at 0.
- s: the further service that each of two jobs of age a gets.
- B: any bound on the overhead, which is the time spent on resuming.

Argument.
1. Under a strictly decreasing hazard rate the younger job always has priority. So two jobs of one age change
   places each time that the one in service gets a quantum ahead, and pay at least c (s / quantum - 1).
2. That exceeds B at the quantum c s / (B + 2 c).
3. Such ties arise with positive probability, so the queue is unstable in the limit.

The machine proves step 2. For steps 1 and 3 it simulates one queue at four quanta. Two tied jobs pay at least
the amount of step 1, and the load rises from below 1 to above 10. With gamma = 0 it finds no overhead.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np
import sympy

from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, Symbolic, Verdict, at_most, less
from kvproof.model.policy import ByAge, Policy
from kvproof.model.queue import Queue
from kvproof.proofs.queue.gittins.index import DECREASING_HAZARD, INDEX
from kvproof.queue.given_jobs import replay
from kvproof.sim.queue.sampling import Streams
from kvproof.theory.numbers.systems import Value
from kvproof.theory.queue.gittins import ranks, with_a_mean

c, s, B = sympy.symbols("c s B", positive=True)

GROWS = "the least overhead grows without bound"
SWITCHES = "tied jobs change places that often, and the queue is then unstable"

_COSTLY = replace(DECREASING_HAZARD, gamma=Fraction(1, 10))

Overhead = Callable[[Value, Value, Value], Value]


def least_overhead(cost: Value, service: Value, quantum: Value) -> Value:
    """What two jobs of one age pay, at least, to get this much more service each."""
    return cost * (service / quantum - 1)


def exceeds_any_bound(formula: Overhead) -> Iterator[Case]:
    quantum = c * s / (B + 2 * c)
    yield less("any bound, against the overhead at a small enough quantum", B, formula(c, s, quantum))


def _gittins_in_quanta(queue: Queue, quantum: float) -> Policy:
    """Gittins, looking at the index once in each quantum."""
    edges = np.arange(0, 12, quantum)
    ages = edges[:-1]
    return ByAge(None, tuple(ages), tuple(ranks(with_a_mean(queue), ages, edges)))


def _overhead_of_tied_jobs(queue: Queue, quantum: float) -> float:
    """The overhead of two jobs of size 3, the second of which arrives when the first has age 1."""
    jobs = replay(queue, _gittins_in_quanta(queue, quantum), arrivals=[0, 1], sizes=[3, 3])
    return float(jobs.overhead.sum())


def diverges(formula: Overhead) -> Iterator[Case]:
    gaps, sizes = Streams(_COSTLY, 0).stream(0)(3000)
    loads = []
    for quantum in (1, 0.1, 0.01, 0.001):
        # The two jobs tie at age 1, where resuming costs 0.1, and each then needs 2 more.
        label = f"two jobs at the quantum {quantum}: the least overhead against the simulated one"
        yield at_most(label, formula(0.1, 2, quantum), _overhead_of_tied_jobs(_COSTLY, quantum))
        jobs = replay(_COSTLY, _gittins_in_quanta(_COSTLY, quantum), arrivals=gaps.cumsum(), sizes=sizes)
        loads.append(float((jobs.service + jobs.overhead).sum() / gaps.sum()))
    for before, after in pairwise(loads):
        yield less("the load rises as the quantum shrinks", before, after)
    yield less("the load at the quantum 1", loads[0], 1)
    yield less("the load at the quantum 0.001", 10, loads[-1])


INSTABILITY = Claim(
    id="queue.gittins.instability",
    title="Resume costs make Gittins unstable",
    origin=Origin.PAPER,
    source="Lemma 4.1",
    statement=(
        "Under a strictly decreasing hazard rate, Gittins's overhead grows without bound as its quantum "
        "shrinks, and the queue is unstable."
    ),
    assumptions=[
        "The cost gamma g(a) of resuming at age a is positive, as the paper's proof takes it to be."
    ],
    uses=[INDEX.id],
    parts=[GROWS, SWITCHES],
    formula=least_overhead,
    checks=[
        Symbolic("every positive cost", exceeds_any_bound, proves=(GROWS,)),
        Observed("hyperexponential sizes at base load 0.45, with quanta from 1 to 0.001", diverges),
    ],
    mutants=[
        Mutant("pays for one preemption only", lambda cost, service, quantum: cost),
        # This overhead grows without bound too. It is a slip in step 1, which only the simulation checks.
        Mutant(
            "counts four times the switches",
            lambda cost, service, quantum: 4 * least_overhead(cost, service, quantum),
        ),
    ],
)


def grows_without_a_cost(_: None) -> Iterator[Case]:
    coarse = _overhead_of_tied_jobs(DECREASING_HAZARD, 1)
    fine = _overhead_of_tied_jobs(DECREASING_HAZARD, 0.001)
    yield less("two tied jobs", coarse, fine).otherwise(
        f"With gamma = 0, two jobs that tie in age spend {coarse:g} on resuming at the quantum 1, and still "
        f"{fine:g} at the quantum 0.001."
    )


WITHOUT_COST = Claim(
    id="queue.gittins.instability-at-any-cost",
    title="Gittins is unstable, even at no cost",
    origin=Origin.READING,
    source="Lemma 4.1, if read with the model's gamma >= 0",
    statement=(
        "Under a strictly decreasing hazard rate, Gittins's overhead grows as its quantum shrinks, even if "
        "the cost gamma g(a) of resuming at age a is 0."
    ),
    expected=Verdict.REFUTED,
    checks=[Observed("two jobs with gamma = 0", grows_without_a_cost)],
)

CLAIMS = (INSTABILITY, WITHOUT_COST)
