"""Figure 9: MLPT against capped Gittins, by load.

Result. At the base load 0.3, MLPT and capped Gittins gain between 0 and 10%. Capped Gittins is worse than
FCFS with 3 levels at the load 0.9, and with 2 levels at 0.95. At each of these loads and at 0.8, MLPT at its
best quantum beats both FCFS and capped Gittins, with two levels or with infinitely many.

Source. Figure 9 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1. The paper gives no grid of ages and no rule for ties, so those in the claim's
assumptions are this project's.

The queue is the paper's: Poisson arrivals at rate 0.0036, and sizes L from LogNormal(5, 0.9^2). Work slows
from rate 1 to rate beta at age lC, and resuming a job of age a costs gamma a. Unless they are varied,
beta = 0.39 and gamma = 0.1. MLPT with k levels demotes a job after each quantum of service, at most k - 1
times. Here lC = 6 E[L], and the arrival rate is set to give each base load. Capped Gittins with k levels
follows the Gittins index, but preempts a job at most k - 1 times. A policy's gain is the share by which it
cuts the mean response time of FCFS.

The machine simulates capped Gittins and FCFS on the same jobs, at the five pairs of a load and a cap in
`_POINTS`, and checks no other pair. A case holds only if the whole interval for the gain is on the stated
side. MLPT's gains come from Theorem 4.5.
"""

from collections.abc import Iterator
from typing import NamedTuple

from kvproof.evidence.statistics import Interval, mean_interval
from kvproof.evidence.toolkit import Case, Claim, Observed, Origin, Sample, less
from kvproof.model.policy import fcfs, gittins
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.solver.infinite_levels import INFINITE_LEVELS
from kvproof.proofs.queue.support.figure_checks import NO_SLOWDOWN, QueueMaker, best_gain
from kvproof.proofs.queue.support.paper import setup
from kvproof.proofs.queue.support.workloads import Scenario
from kvproof.queue.comparison import paired_gains
from kvproof.runtime.backends import preferring


class Point(NamedTuple):
    load: float
    levels: int
    jobs: int  # in each replication


_POINTS = (
    Point(0.3, 2, 10_000),
    Point(0.3, 3, 10_000),
    Point(0.8, 2, 20_000),
    Point(0.9, 3, 20_000),
    Point(0.95, 2, 120_000),
)


def _draw_gains(seed: int, thorough: bool) -> list[Interval]:
    intervals = []
    for point in _POINTS:
        queue = setup(6, load=point.load)
        # Gittins runs only on numba, and FCFS must meet the same jobs.
        with preferring("numba"):
            capped = Scenario("capped Gittins", queue, gittins(point.levels), point.jobs).run(seed, thorough)
            baseline = Scenario("FCFS", queue, fcfs(), point.jobs).run(seed, thorough)
        intervals.append(mean_interval(paired_gains(capped.mean_response, baseline.mean_response), 1e-5))
    return intervals


def ranks_the_policies(make_queue: QueueMaker, gains: list[Interval]) -> Iterator[Case]:
    for point, gain in zip(_POINTS, gains, strict=True):
        label = f"load {point.load}, capped Gittins ({point.levels})"
        for levels in (2, None):
            mlpt_gain = best_gain(make_queue(6, load=point.load), levels)
            name = f"MLPT with k = {levels or 'inf'}"
            yield less(f"{label}: its gain against that of {name}", gain, mlpt_gain)
            yield less(f"load {point.load}: 0 against the gain of {name}", 0.0, mlpt_gain)
            if point.load == 0.3:
                yield less(f"load 0.3: the gain of {name} against 10%", mlpt_gain, 0.1)
        if point.load >= 0.9:
            yield less(f"{label}: its gain against 0", gain, 0.0)
        else:
            yield less(f"{label}: 0 against its gain", 0.0, gain)


CAPPED_GITTINS = Claim(
    id="queue.figure-9.capped-gittins",
    title="MLPT against Gittins with a cap",
    origin=Origin.PAPER,
    source="Fig. 9",
    statement=(
        "On the paper's queue with the slowdown at 6 mean sizes, Gittins capped at 2 or 3 levels beats FCFS "
        "at the base load 0.3, and so it does with 2 levels at 0.8. It is worse than FCFS with 3 levels at "
        "0.9, and with 2 at 0.95. In all these cases MLPT at its best quantum, with two or infinitely many "
        "levels, beats both. At the load 0.3, none of them gains 10% over FCFS."
    ),
    assumptions=[
        "Ranks are taken at 400 ages and rechecked at each of them and at each arrival. A tie keeps the job "
        "in service.",
    ],
    uses=[MEAN_RESPONSE.id, INFINITE_LEVELS.id],
    formula=setup,
    checks=[
        Observed(
            "five pairs of a load and a cap, by paired intervals at error level 1e-5",
            ranks_the_policies,
            Sample("capped", _draw_gains),
        )
    ],
    mutants=[NO_SLOWDOWN],
)

CLAIMS = (CAPPED_GITTINS,)
