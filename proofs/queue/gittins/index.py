"""The library computes the Gittins index.

Result. At the age a, `gittins_index` gives the supremum over D of

    J(a, D) = P(S - a <= D | S > a) / E[min(S - a, D) | S > a],

and the largest D that attains it. Under a decreasing hazard rate these are the hazard rate at a, and 0.

Source. The definitions are those of Section 4.1 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic
Memory Footprints and Costly Preemption", arXiv:2610.33923v1.

Symbols.
- S: a job's service time, which includes its slowdown but no resume cost. Its hazard rate at a is its density
  there over P(S > a).
- a, D: the service that a job has had, and a quantum of further service.
- J(a, D): the chance of ending within that quantum, for each unit of service that it is expected to use.

For four discrete sizes, the machine compares the library with the definition, whose supremum is attained
where a size ends. For a mixture of two exponentials, it compares it with the hazard rate. For log-normal
sizes, it estimates J at the library's quantum from a sample. It proves nothing about other distributions.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

import mpmath as mp
import numpy as np
from numpy.typing import NDArray

from kvproof.evidence.toolkit import (
    Case,
    Claim,
    Mutant,
    Numeric,
    Origin,
    Prediction,
    Sample,
    Simulation,
    equal,
)
from kvproof.model.queue import Queue
from kvproof.queue import gittins_index
from kvproof.queue.construction import model
from kvproof.sim.queue.sampling import Streams
from kvproof.theory.queue.gittins import GittinsIndex

FOUR_SIZES = model({1: 0.5, 2: 0.1, 3: 0.3, 10: 0.1}, arrival_rate=0.18, slowdown_at=4, beta=0.75)
# The service times of FOUR_SIZES, with their shares in tenths. The size 10 is slowed to 12.
_SERVICE_TIMES = {1: 5, 2: 1, 3: 3, 12: 1}
DECREASING_HAZARD = model("hyperexponential:1=0.9,6=0.1", arrival_rate=0.3)
_HUMPED_HAZARD = model("lognormal:0,1", arrival_rate=0.25)

IndexFormula = Callable[[Queue, Fraction | float], GittinsIndex]


def _J(age: Fraction, D: Fraction) -> Fraction:
    """J(age, D) for FOUR_SIZES."""
    remaining = {time - age: share for time, share in _SERVICE_TIMES.items() if time > age}
    ending = sum(share for left, share in remaining.items() if left <= D)
    service = sum(share * min(left, D) for left, share in remaining.items())
    return Fraction(ending, service)


def matches_the_definition(formula: IndexFormula, effort: int) -> Iterator[Case]:
    yield from _with_four_sizes(formula)
    yield from _with_a_decreasing_hazard(formula)


def _with_four_sizes(formula: IndexFormula) -> Iterator[Case]:
    for age in map(Fraction, ("0", "1/2", "1", "5/2", "3", "7")):
        quanta = [time - age for time in _SERVICE_TIMES if time > age]
        index = max(_J(age, D) for D in quanta)
        quantum = max(D for D in quanta if _J(age, D) == index)
        found = formula(FOUR_SIZES, age)
        yield equal(f"four sizes at age {age}: the index", found.index, index)
        yield equal(f"four sizes at age {age}: the quantum", found.quantum, quantum)


def _with_a_decreasing_hazard(formula: IndexFormula) -> Iterator[Case]:
    for age in (0, 2, 9):
        short_left = 0.9 * mp.exp(-age)
        long_left = 0.1 * mp.exp(-mp.mpf(age) / 6)
        hazard = (short_left + long_left / 6) / (short_left + long_left)
        found = formula(DECREASING_HAZARD, age)
        yield equal(f"a decreasing hazard at age {age}: the index", found.index, hazard)
        yield equal(f"a decreasing hazard at age {age}: the quantum", found.quantum, 0)
    # Past the slowdown, the service age a is the work 1 + (a - 1) / 2, and jobs end half as fast.
    slowed = replace(DECREASING_HAZARD, slowdown_at=Fraction(1), beta=Fraction(1, 2))
    for age in (1, 5):
        unslowed_index = gittins_index(DECREASING_HAZARD, 1 + (age - 1) / 2).index
        label = f"a slowed decreasing hazard at age {age}: the index"
        yield equal(label, formula(slowed, age).index, unslowed_index / 2)


def _draw_sizes(seed: int, thorough: bool) -> NDArray[np.float64]:
    rows = []
    for replication in range(64):
        _, sizes = Streams(_HUMPED_HAZARD, seed).stream(replication)(40_000)
        rows.append(sizes)
    return np.array(rows)


def matches_the_sample(formula: IndexFormula, sizes: NDArray[np.float64]) -> Iterator[Prediction]:
    for age in (0, 0.2):
        found = formula(_HUMPED_HAZARD, age)
        remaining = np.maximum(sizes - age, 0)
        ended = ((remaining > 0) & (remaining <= found.quantum)).sum(axis=1)
        service = np.minimum(remaining, found.quantum).sum(axis=1)
        yield Prediction(
            f"completions for each unit of service, from age {age}", found.index, ended / service
        )


INDEX = Claim(
    id="queue.gittins.index",
    title="The Gittins index and its quantum",
    origin=Origin.PAPER,
    source="Section 4.1",
    statement=(
        "The library's Gittins index at age a is the supremum over D of J(a, D), and its quantum is the "
        "largest D that attains it. Here J(a, D) is the chance that a job of age a ends within D more "
        "service, over the mean service that it uses of that. Under a decreasing hazard rate, the index is "
        "that rate and the quantum is 0."
    ),
    formula=gittins_index,
    checks=[
        Numeric(
            "slowed discrete sizes and a hyperexponential, slowed and not, at several ages",
            matches_the_definition,
            1e-5,
        ),
        Simulation("log-normal sizes at two ages", Sample("gittins index", _draw_sizes), matches_the_sample),
    ],
    mutants=[
        Mutant(
            "runs each job far past its best quantum",
            lambda queue, age: replace(gittins_index(queue, age), quantum=1000.0),
        )
    ],
)

CLAIMS = (INDEX,)
