"""A replication measures the right jobs.

Result. A replication's sums and quantiles are those of the reference loop on the same stream of jobs. The
compiled kernels measure a fixed number of jobs after a warm-up. The array simulator measures whole busy
periods from the start, until it has at least that many jobs.

Source. This is a property of kvproof's own code.

A window that is off by one job is far inside any statistical margin, so the machine compares short
replications sum by sum. It proves nothing about other runs.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, at_most
from kvproof.model.policy import ByAge, Policy, mlpt
from kvproof.proofs.queue.simulator.reference_loop import REFERENCE
from kvproof.proofs.queue.simulator.streams import STREAM_SEED, STREAMS
from kvproof.queue.construction import model
from kvproof.sim.queue.kernels import by_definition
from kvproof.sim.queue.outcomes import Replications
from kvproof.sim.queue.reference import Job, Time
from kvproof.sim.queue.replicate import replicate
from kvproof.sim.queue.sampling import Streams

_QUEUE = model("exponential:1", arrival_rate=0.5, slowdown_at=2, beta=0.5, gamma=0.1)
_JOBS = 100
_WARMUP = 30
_REPLICATIONS = 8
_LEVELS = 3
_SHARES = (0.255, 0.505, 0.955)
_BACKENDS_AND_POLICIES = (
    ("numba", mlpt(1, _LEVELS)),
    ("numba", ByAge(_LEVELS, (0, 1, 2), (0, 2, 1))),
    ("numpy", mlpt(1, _LEVELS)),
)


def replicated(backend: str, policy: Policy, seed: int, warmup: int = _WARMUP) -> Replications:
    return replicate(
        _QUEUE,
        policy,
        jobs=_JOBS,
        warmup=warmup,
        replications=_REPLICATIONS,
        seed=seed,
        workers=1,
        quantiles=_SHARES,
        backend=backend,
    )


def _opens_a_busy_period(jobs: list[Job]) -> list[bool]:
    opens = []
    idle_from = 0.0
    for job in jobs:
        opens.append(job.arrival > idle_from)
        idle_from = max(idle_from, float(job.departure))
    return opens


def _by_reference(
    backend: str, policy: Policy, seed: int, replication: int
) -> dict[str, NDArray[np.float64]]:
    """What each field of `Replications` should hold for one replication."""
    first = _WARMUP if backend == "numba" else 0
    # Later arrivals can delay the measured jobs, so the run must go on until a new busy period opens.
    count = _JOBS
    next_opener = None
    while next_opener is None:
        count *= 2
        gaps, sizes = Streams(_QUEUE, seed, compiled=False).stream(replication)(count)
        jobs = by_definition(_QUEUE, policy, gaps.cumsum().tolist(), sizes.tolist())
        opens = _opens_a_busy_period(jobs)
        next_opener = next((n for n in range(first + _JOBS, count) if opens[n]), None)

    window = slice(first, first + _JOBS if backend == "numba" else next_opener)
    measured = jobs[window]
    responses = [job.response for job in measured]

    def sums_by_level(values: Sequence[Time]) -> NDArray[np.float64]:
        columns = [job.level - 1 for job in measured]
        return np.asarray(np.bincount(columns, np.array(values, float), _LEVELS), float)

    return {
        "response": sums_by_level(responses),
        "service": sums_by_level([job.service for job in measured]),
        "overhead": sums_by_level([job.overhead for job in measured]),
        "jobs": sums_by_level([1 for _ in measured]),
        "span": np.array(gaps[window].sum()),
        "busy_periods": np.array(sum(opens[window]), float),
        "quantiles": np.quantile(np.array(responses), _SHARES, method="inverted_cdf"),
    }


def matches_sum_by_sum(run: Callable[[str, Policy, int], Replications], seed: int) -> Iterator[Case]:
    for backend, policy in _BACKENDS_AND_POLICIES:
        found = run(backend, policy, seed)
        for row in range(_REPLICATIONS):
            for field, expected in _by_reference(backend, policy, seed, row).items():
                errors = np.abs(getattr(found, field)[row] - expected) / np.maximum(expected, 1e-3)
                label = f"{policy} on {backend}, replication {row}: the relative error in `{field}`"
                yield at_most(label, float(errors.max()), 5e-4 if field == "quantiles" else 1e-7)


SUMS = Claim(
    id="queue.simulator.replications",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement=(
        "A replication's sums and quantiles are the reference loop's on the same stream: over the jobs "
        "after the warm-up in the kernels, and over whole busy periods in the array simulator."
    ),
    uses=[REFERENCE.id, STREAMS.id],
    formula=replicated,
    checks=[
        Observed(
            f"{_REPLICATIONS} replications of {_JOBS} jobs on each kernel and on numpy, sums to 1e-7 and "
            "quantiles to 0.05%",
            matches_sum_by_sum,
            STREAM_SEED,
        )
    ],
    mutants=[Mutant("ends the warm-up one job early", partial(replicated, warmup=_WARMUP - 1))],
)

CLAIMS = (SUMS,)
