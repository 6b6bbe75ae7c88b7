"""Each fast simulator matches the reference loop, job by job.

Result. The compiled kernel for MLPT, the compiled kernel for policies that rank jobs, and the array
simulator each give every job the reference loop's response time, service, overhead and level.

Source. This is a property of kvproof's own code.

The machine checks this on random runs, and proves nothing. All times are in tenths, so that ties are common
and floats are inexact, while the reference loop runs in fractions.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, product
from typing import NamedTuple

import numpy as np

from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, Sample, at_most
from kvproof.model.policy import ByAge, Mlpt, Policy, fcfs, mlpt, steps
from kvproof.model.queue import CLOCKS, Queue
from kvproof.model.ranked import Sharing, fb, plcfs, priority, ps, psjf, pspjf, sprpt, srpt
from kvproof.proofs.queue.simulator.reference_loop import REFERENCE
from kvproof.proofs.queue.support.given_jobs import Simulator, loses_ties, queue_with, two_classes
from kvproof.runtime.backends import numpy_library
from kvproof.sim.queue.kernels import by_definition
from kvproof.sim.queue.lane_runs import run_lanes
from kvproof.sim.queue.outcomes import Jobs
from kvproof.sim.queue.reference import Job, Time

_JOBS = 40


class ReferenceRun(NamedTuple):
    """Some given jobs, and what the reference loop made of them."""

    queue: Queue
    policy: Policy
    arrivals: list[Fraction]
    sizes: list[Fraction]
    factors: list[Fraction]
    classes: list[int]
    expected: list[Job]


def _tenths(rng: random.Random, low: int, high: int) -> Fraction:
    return Fraction(rng.randint(low, high), 10)


def _distinct_tenths(rng: random.Random, choices: range, count: int) -> list[Fraction]:
    return [Fraction(n, 10) for n in sorted(rng.sample(choices, count))]


def _mlpt_policies(rng: random.Random) -> list[Policy]:
    eager = [
        mlpt(_tenths(rng, 1, 9), 2),
        mlpt(_tenths(rng, 4, 9), "inf"),
        mlpt(thresholds=_distinct_tenths(rng, range(30), 4)),
    ]
    lazy = [replace(policy, lazy=True) for policy in eager]
    return [fcfs(), *eager, *lazy]


def _ranked_policies(rng: random.Random) -> list[Policy]:
    policies: list[Policy] = []
    for levels in (2, 3, None, None):
        later_ages = _distinct_tenths(rng, range(1, 30), 5)
        later_ranks = [rng.randint(0, 4) for _ in later_ages]
        policies.append(ByAge(levels, (Fraction(0), *later_ages), (1, *later_ranks)))
    soap = steps(_distinct_tenths(rng, range(1, 30), 5), [rng.randint(0, 4) for _ in range(6)])
    by_size = [make(share) for make in (srpt, sprpt) for share in (0, 0.5, 1)]
    return [
        *policies,
        soap,
        *by_size,
        psjf(),
        pspjf(),
        fcfs(),
        plcfs(),
        priority(),
        priority(True),
        ps(),
        fb(),
    ]


def _for_ranking(rng: random.Random, queue: Queue, policy: Policy) -> Queue:
    if isinstance(policy, Sharing):
        return replace(queue, gamma=Fraction(0))
    return replace(two_classes(queue), servers=rng.choice([1, 1, 3]))


def _random_run(
    rng: random.Random, policy: Policy, clock: str, slowed: bool, longest_gap: int, is_ranked: bool
) -> ReferenceRun:
    queue = queue_with(
        slowdown_at=_tenths(rng, 0, 20) if slowed else None,
        beta=rng.choice([0.5, 0.25]) if slowed else 1,
        gamma=rng.choice([0, 0.5, 1]),
        base_memory=rng.choice([0, 1]),
        alpha=rng.choice([1, 2]),
        clock=clock,
    )
    arrivals = list(accumulate(_tenths(rng, 0, longest_gap) for _ in range(_JOBS)))
    sizes = [_tenths(rng, 0, 30) for _ in arrivals]
    factors = [Fraction(rng.randint(1, 4), 2) for _ in arrivals]
    classes = [rng.randint(0, 1) for _ in arrivals]
    if is_ranked:
        queue = _for_ranking(rng, queue, policy)
    expected = by_definition(queue, policy, arrivals, sizes, factors, classes)
    return ReferenceRun(queue, policy, arrivals, sizes, factors, classes, expected)


def _reference_runs(name: str, policies: Callable[[random.Random], list[Policy]], is_ranked: bool) -> Sample:
    def draw(seed: int, thorough: bool) -> list[ReferenceRun]:
        rng = random.Random(seed)
        repeats = 5 if thorough else 1
        runs = []
        for clock, slowed, longest_gap, _ in product(CLOCKS, (False, True), (15, 80), range(repeats)):
            for policy in policies(rng):
                runs.append(_random_run(rng, policy, clock, slowed, longest_gap, is_ranked))
        return runs

    return Sample(name, draw)


def matches_job_by_job(simulator: Simulator[Jobs], runs: list[ReferenceRun]) -> Iterator[Case]:
    for run in runs:
        found = simulator(run.queue, run.policy, run.arrivals, run.sizes, run.factors, run.classes)
        for field in ("response", "service", "overhead", "level"):
            expected = [float(getattr(job, field)) for job in run.expected]
            errors = np.abs(getattr(found, field) - expected)
            label = f"{run.policy}; {run.queue}: the error in the {field} of job {errors.argmax() + 1}"
            yield at_most(label, float(errors.max()), 1e-7)


def by_kernel(queue: Queue, policy: Policy, *columns: Sequence[Time]) -> Jobs:
    from kvproof.sim.queue.driver import run_jobs

    return run_jobs(queue, policy, *map(np.array, columns))


def by_arrays(
    queue: Queue, policy: Policy, arrivals: Sequence[Time], sizes: Sequence[Time], *unread: object
) -> Jobs:
    """Runs the jobs in the second of two lanes. The first, with the sizes reversed, must not disturb it."""
    assert isinstance(policy, Mlpt)
    arrival_rows = np.array([arrivals, arrivals], dtype=float)
    size_rows = np.array([sizes[::-1], sizes], dtype=float)
    return run_lanes(queue, policy, arrival_rows, size_rows, numpy_library())[1]


def _claim(id: str, subject: str, simulator: Simulator[Jobs], policies: str, sample: Sample) -> Claim:
    scope = f"random runs of {_JOBS} jobs, to 1e-7: {policies} on both clocks, with many ties"
    return Claim(
        id=id,
        origin=Origin.SELF_CHECK,
        source="kvproof",
        statement=(
            f"{subject} gives each job the reference loop's response time, service, overhead and level."
        ),
        uses=[REFERENCE.id],
        formula=simulator,
        checks=[Observed(scope, matches_job_by_job, sample)],
        mutants=[
            loses_ties(simulator),
            Mutant(
                "drops the base memory",
                lambda queue, *rest: simulator(replace(queue, base_memory=Fraction(0)), *rest),
            ),
        ],
    )


_MLPT_RUNS = _reference_runs("tied ladders", _mlpt_policies, is_ranked=False)
_RANKED_RUNS = _reference_runs("tied ranks", _ranked_policies, is_ranked=True)

MLPT_KERNEL = _claim(
    id="queue.simulator.kernel",
    subject="The MLPT kernel",
    simulator=by_kernel,
    policies="FCFS, MLPT and lazy MLPT",
    sample=_MLPT_RUNS,
)
RANKED_KERNEL = _claim(
    id="queue.simulator.ranked-kernel",
    subject="The kernel for ranks",
    simulator=by_kernel,
    policies="ranks by age, size, prediction and class",
    sample=_RANKED_RUNS,
)
ARRAY_SIMULATOR = _claim(
    id="queue.simulator.lanes",
    subject="The array simulator, on numpy,",
    simulator=by_arrays,
    policies="FCFS, MLPT and lazy MLPT",
    sample=_MLPT_RUNS,
)

CLAIMS = (MLPT_KERNEL, RANKED_KERNEL, ARRAY_SIMULATOR)
