"""Figure 9: MLPT against capped Gittins, by load.

Result. At low load all policies are within 10% of FCFS. At high load capped Gittins is worse than FCFS, while
MLPT stays better. With 3 levels that is so by the load 0.9, and with 2 by 0.95.

Source. Figure 9 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1. The paper gives no grid of ages and no rule for ties, so those in the claim's
assumptions are this project's.

The queue is the paper's: Poisson arrivals at rate 0.0036, and sizes L from LogNormal(5, 0.9^2). Work slows
from rate 1 to rate beta at age lC, and resuming a job of age a costs gamma a. Unless they are varied,
beta = 0.39 and gamma = 0.1. MLPT with k levels demotes a job after each quantum of service, at most k - 1
times. Here lC = 6 E[L], and the arrival rate is set to give each base load. Capped Gittins with k levels
follows the Gittins index, but preempts a job at most k - 1 times. A policy's gain is the share by which it
cuts the mean response time of FCFS.

The machine simulates capped Gittins and FCFS on the same jobs, at five pairs of a load and a cap. A case
holds only if the whole interval for the gain is on the stated side. MLPT's gains come from Theorem 4.5.
"""

from collections.abc import Iterator
from typing import NamedTuple

from kvproof.evidence.statistics import Interval, mean_interval
from kvproof.evidence.toolkit import Case, Claim, Observed, Origin, Sample, less
from kvproof.model.policy import fcfs, gittins
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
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
        mlpt_gain = best_gain(make_queue(6, load=point.load), 2)
        yield less(f"{label}: its gain against MLPT's with two levels", gain, mlpt_gain)
        if point.load >= 0.9:
            yield less(f"{label}: its gain against 0", gain, 0.0)
        else:
            yield less(f"{label}: 0 against its gain", 0.0, gain)
    yield less("the most that a policy gains at load 0.3", best_gain(make_queue(6, load=0.3), None), 0.1)


CAPPED_GITTINS = Claim(
    id="queue.figure-9.capped-gittins",
    title="MLPT against Gittins with a cap",
    origin=Origin.PAPER,
    source="Fig. 9",
    statement=(
        "At low load all policies are within 10% of FCFS. At high load, Gittins with a cap on preemptions "
        "is worse than FCFS (with 3 levels by the load 0.9, with 2 by 0.95), while MLPT stays better."
    ),
    assumptions=[
        "Ranks are taken at 400 ages and rechecked at each of them and at each arrival. A tie keeps the job "
        "in service.",
    ],
    uses=[MEAN_RESPONSE.id],
    formula=setup,
    checks=[
        Observed(
            "base loads 0.3 to 0.95, by paired intervals at error level 1e-5",
            ranks_the_policies,
            Sample("capped", _draw_gains),
        )
    ],
    mutants=[NO_SLOWDOWN],
)

CLAIMS = (CAPPED_GITTINS,)
