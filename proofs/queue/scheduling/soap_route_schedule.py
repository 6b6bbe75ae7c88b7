"""MLPT is a SOAP policy: a rank that depends on age alone gives the same schedule.

Result. Count a job's age in time at the server, resume costs included, and make preemption free. Give the job
the rank r at the age where its slice r begins, and the rank 0 at every other age. Let the job of least rank
run, with ties to the earliest arrival. Then every job leaves at the same time as under MLPT.

Source. Derived here, for Algorithm 1 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory
Footprints and Costly Preemption", arXiv:2610.33923v1.

Symbols.
- t_r, c_r: the r-th threshold, in service time, and the cost of resuming a job that was stopped there. By
  convention t_0 = c_0 = 0. The thresholds are positive and increase.
- Slice r: a job's turn at level r, which is the cost c_(r-1) and then service until it ends or has had t_r.

Argument. Within a slice the rank is 0 and every waiting job has a rank of at least 1, so no slice is
interrupted. Between slices a job's rank is its level, so the lowest level goes first. Within a level, MLPT
serves in the order of joining. No job overtakes another on the way to a level, so that is the order of
arrival, which is the tie rule.

The machine does not check this argument. It serves the same random jobs by the two reference loops, in exact
fractions. A step function cannot hold a rank at one age only. So all times are multiples of 1/40, and the
rank r holds for 1/100, during which nothing else can happen.
"""

import random
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import accumulate, product
from typing import NamedTuple

from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, Sample, equal
from kvproof.model.policy import ByAge, Mlpt, mlpt, steps
from kvproof.model.queue import CLOCKS, Queue
from kvproof.proofs.queue.simulator.reference_loop import REFERENCE
from kvproof.proofs.queue.support.given_jobs import queue_with
from kvproof.sim.queue.kernels import by_definition
from kvproof.sim.queue.reference import Time

_JOBS = 20
_MOMENT = Fraction(1, 100)


class SliceRanks(NamedTuple):
    """A job's rank at the age where a slice begins, and in the rest of that slice."""

    at_start: int
    within: int


# The ranks of each slice, by its level.
Ranking = Callable[[int], SliceRanks]


def mlpt_ranks(level: int) -> SliceRanks:
    return SliceRanks(at_start=level, within=0)


class _Run(NamedTuple):
    queue: Queue
    policy: Mlpt
    arrivals: list[Fraction]
    sizes: list[Fraction]


def _random_runs(seed: int, thorough: bool) -> list[_Run]:
    rng = random.Random(seed)
    runs = []
    for clock, levels, longest_gap, _ in product(CLOCKS, (2, 3, 5), (20, 60), range(5 if thorough else 1)):
        slowdown = Fraction(rng.randint(0, 20), 10)
        queue = queue_with(slowdown_at=slowdown, beta=0.5, gamma=0.5, base_memory=1, clock=clock)
        thresholds = [Fraction(age, 10) for age in sorted(rng.sample(range(1, 25), levels - 1))]
        arrivals = list(accumulate(Fraction(rng.randint(0, longest_gap), 10) for _ in range(_JOBS)))
        sizes = [Fraction(rng.randint(0, 30), 10) for _ in arrivals]
        runs.append(_Run(queue, mlpt(thresholds=thresholds), arrivals, sizes))
    return runs


def _time_alone(queue: Queue, policy: Mlpt, size: Time) -> Fraction:
    """The time for which a job of this size holds the server."""
    return Fraction(by_definition(queue, policy, [0], [size])[0].departure)


def _slice_starts(queue: Queue, policy: Mlpt) -> list[Fraction]:
    """The ages, in time at the server, at which the slices begin."""
    slowdown = queue.slowdown_at
    assert isinstance(slowdown, Fraction)
    work = list(policy.thresholds)
    if queue.clock == "service":
        work = [min(age, slowdown) + queue.beta * max(age - slowdown, Fraction(0)) for age in work]
    return [_time_alone(queue, policy, size) for size in (Fraction(0), *work)]


def _as_steps(ranking: Ranking, starts: list[Fraction]) -> ByAge:
    ages = [age for start in starts for age in (start, start + _MOMENT)]
    ranks = [rank for level in range(1, len(starts) + 1) for rank in ranking(level)]
    return steps(ages[1:], ranks)


def gives_the_same_departures(ranking: Ranking, runs: list[_Run]) -> Iterator[Case]:
    for queue, policy, arrivals, sizes in runs:
        by_levels = by_definition(queue, policy, arrivals, sizes)
        times = [_time_alone(queue, policy, size) for size in sizes]
        by_ranks = by_definition(
            queue_with(), _as_steps(ranking, _slice_starts(queue, policy)), arrivals, times
        )
        for number, (ranked, levelled) in enumerate(zip(by_ranks, by_levels, strict=True), 1):
            label = f"{policy}; {queue}: the departure of job {number}"
            yield equal(label, ranked.departure, levelled.departure)


SAME_SCHEDULE = Claim(
    id="queue.mlpt.is-soap",
    origin=Origin.NEW,
    source="kvproof, for Algorithm 1",
    statement=(
        "Count age in time at the server, resume costs included. Give a job the rank r at the age where its "
        "slice at level r begins, and the rank 0 at every other age. If the least rank runs and ties go to "
        "the earliest arrival, every job leaves at the same time as under MLPT."
    ),
    assumptions=["The thresholds are positive."],
    uses=[REFERENCE.id],
    formula=mlpt_ranks,
    checks=[
        Observed(
            f"random runs of {_JOBS} slowed jobs, exactly: 2, 3 and 5 levels on both clocks, with many ties",
            gives_the_same_departures,
            Sample("MLPT as ranks", _random_runs),
        )
    ],
    mutants=[
        Mutant("keeps the rank r throughout slice r", lambda level: SliceRanks(level, level)),
        Mutant("gives all levels past the first one rank", lambda level: SliceRanks(min(level, 2), 0)),
    ],
)

CLAIMS = (SAME_SCHEDULE,)
