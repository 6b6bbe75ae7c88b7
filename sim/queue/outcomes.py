"""What the simulators return: each job's fate, or sums over independent replications."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from kvproof.model.policy import Policy
from kvproof.sim.queue import histogram

Floats = NDArray[np.float64]

TRACKED_LEVELS = 32
# After the last measured job has come, at least this many more may come before a run is abandoned.
_LEAST_COOL_DOWN = 2**22


def columns(policy: Policy) -> int:
    """One for each level at which a job can end. The last gathers all those past the tracked ones."""
    return min(policy.levels or TRACKED_LEVELS + 1, TRACKED_LEVELS + 1)


@dataclass(frozen=True)
class Jobs:
    """What happened to each job, in order of arrival."""

    response: Floats
    service: Floats
    overhead: Floats
    level: NDArray[np.int64]


class Abandoned(Exception):
    """A replication outgrew the limit on its backlog, or never finished its jobs."""


def most_jobs(needed: int) -> int:
    """The arrivals after which a run is abandoned, if it has not yet finished the first `needed` of them."""
    return needed + max(needed, _LEAST_COOL_DOWN)


@dataclass(frozen=True)
class Replications:
    """Sums over the measured jobs, with a row for each replication. If one was abandoned, there is no row.

    `jobs`, `response`, `service` and `overhead` have a column for each level at which jobs end.
    `span` is the time over which the measured jobs arrived, and `busy_periods` counts those that found a
    server idle. `quantiles` has a column for each share that was asked for. `companions`, if asked for, has
    the sum of the jobs' squared sizes and of their response times under FCFS. `pooled` counts the response
    times of all rows, and `peaks` the longest one in each busy period. `class_jobs` and `class_response` have
    a column for each job class, if there are any.
    """

    jobs: Floats
    response: Floats
    service: Floats
    overhead: Floats
    span: Floats
    busy_periods: Floats
    quantiles: Floats
    companions: Floats
    pooled: histogram.Sparse
    peaks: histogram.Sparse
    class_jobs: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    class_response: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    servers: int = 1

    @property
    def abandoned(self) -> bool:
        return not len(self.jobs)

    def per_job(self, sums: Floats) -> Floats:
        """The given columns' total for each measured job, in each replication."""
        means: Floats = sums.sum(axis=1) / self.jobs.sum(axis=1)
        return means

    @property
    def mean_response(self) -> Floats:
        return self.per_job(self.response)

    @property
    def wait(self) -> Floats:
        return self.response - self.service - self.overhead

    @property
    def load(self) -> Floats:
        """The time that the measured jobs took of a server, for each unit of time in which they arrived."""
        busy: Floats = (self.service + self.overhead).sum(axis=1)
        return busy / (self.span * self.servers)

    @property
    def diverging(self) -> bool:
        return self.abandoned or bool((self.service + self.overhead).sum() >= self.span.sum() * self.servers)


def joined(parts: Sequence[Replications]) -> Replications:
    """The rows of all the parts, in order."""
    return Replications(
        jobs=np.concatenate([part.jobs for part in parts]),
        response=np.concatenate([part.response for part in parts]),
        service=np.concatenate([part.service for part in parts]),
        overhead=np.concatenate([part.overhead for part in parts]),
        span=np.concatenate([part.span for part in parts]),
        busy_periods=np.concatenate([part.busy_periods for part in parts]),
        quantiles=np.concatenate([part.quantiles for part in parts]),
        companions=np.concatenate([part.companions for part in parts]),
        pooled=histogram.merged([part.pooled for part in parts]),
        peaks=histogram.merged([part.peaks for part in parts]),
        class_jobs=np.concatenate([part.class_jobs for part in parts]),
        class_response=np.concatenate([part.class_response for part in parts]),
        servers=parts[0].servers,
    )


def abandoned() -> Replications:
    """The result of a run that was given up, which has no rows."""
    table = np.zeros((0, 0))
    column = np.zeros(0)
    nothing = histogram.merged([])
    return Replications(table, table, table, table, column, column, table, table, nothing, nothing)
