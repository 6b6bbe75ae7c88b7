"""Feeds arrays of arrivals and sizes to the kernel, and owns the kernel's state."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kvproof.model.numbers import floats
from kvproof.model.policy import Policy
from kvproof.model.queue import Queue
from kvproof.runtime.errors import InputError
from kvproof.runtime.progress import Task
from kvproof.sim.queue import histogram, records
from kvproof.sim.queue.kernels import Outputs, kernel_for
from kvproof.sim.queue.outcomes import Jobs, columns
from kvproof.sim.queue.rules import TIE, rate_rule
from kvproof.sim.queue.sampling import Arrivals

Floats = NDArray[np.float64]

# Resumed slices between two returns to Python, which is where Ctrl-C is seen.
_SLICES_PER_CALL = 10_000_000
_JOBS_PER_BLOCK = 2**16


class Driver:
    """One queue. Jobs with numbers in `measured` are added to `totals` by last level, and to `class_totals`.

    If `fates` is not 0, it is the number of jobs that will come, and the fate of each is kept. The
    measured response times are added to the `tally`, if there is one.
    """

    def __init__(
        self,
        queue: Queue,
        policy: Policy,
        measured: range,
        fates: int = 0,
        tally: histogram.Tally | None = None,
    ) -> None:
        states = np.zeros(1, records.STATE)
        self._kernel = kernel_for(queue, policy, states)
        self.totals = np.zeros(columns(policy), records.TOTAL)
        self.class_totals = np.zeros(queue.classes, records.TOTAL)
        self.fates = np.zeros(fates, records.FATE)
        self._tally = tally or histogram.Tally(False)
        rate = rate_rule(queue)
        self.state = states[0]
        self.state["slowdown_age"] = rate.slowdown_age
        self.state["stretch"] = rate.stretch
        self.state["first_measured"] = measured.start
        self.state["end_measured"] = measured.stop

    @property
    def backlog(self) -> int:
        """The jobs that the kernel has stored. Under MLPT, those are the demoted ones."""
        return int(self.state["stored"])

    def feed(self, arrivals: Arrivals, tick: Callable[[float], None], drain: bool = False) -> None:
        """Let these jobs arrive. With `drain`, no more will.

        `tick` is told how many more of them have been taken in.
        """
        self._kernel.prepare(arrivals, self.backlog)
        outputs = Outputs(self.totals, self.class_totals, self.fates, self._tally.jobs, self._tally.peaks)
        position = 0
        while position < len(arrivals.sizes) or (drain and self.backlog):
            reached = self._kernel.advance(arrivals, position, drain, _SLICES_PER_CALL, outputs)
            tick(reached - position)
            position = reached


def run_arrivals(queue: Queue, policy: Policy, arrivals: Arrivals) -> Jobs:
    """Serve these jobs until all have left. Times are relative to each busy period, so gaps may be huge."""
    return _served(Driver(queue, policy, range(0), len(arrivals.sizes)), arrivals, lambda _: None)


def run_jobs(
    queue: Queue,
    policy: Policy,
    arrivals: ArrayLike,
    sizes: ArrayLike,
    factors: ArrayLike | None = None,
    classes: ArrayLike | None = None,
    predictions: ArrayLike | None = None,
) -> Jobs:
    """Serve the given jobs until all have left. The queue's own sizes, noise and rate are not used.

    `factors` and `classes` are as in `Arrivals`. `predictions` of the sizes can replace the factors.

    >>> from kvproof.queue import mlpt, model
    >>> queue = model("exponential:1", arrival_rate=1, gamma=0.5)
    >>> run_jobs(queue, mlpt(2, 2), arrivals=[0, 1], sizes=[5, 1]).response
    array([7., 2.])
    """
    times = _column(arrivals, "arrivals")
    sizes = _column(sizes, "sizes", len(times))
    gaps = np.diff(times, prepend=times[:1])
    if (gaps < 0).any():
        raise InputError(
            f"`arrivals` must be in order, but item {np.argmax(gaps < 0)} is early. Sort the jobs."
        )
    driver = Driver(queue, policy, range(0), len(sizes))
    # Arrival times are rounded, so one that is within its last few bits of a slice's end ties with it.
    driver.state["tie"] = 2 * np.spacing(times[:1].sum())
    driver.state["blur"] = 2 * TIE
    driver.state["given_predictions"] = predictions is not None
    jobs = Arrivals.plain(gaps, sizes)
    if (given := factors if predictions is None else predictions) is not None:
        jobs = jobs._replace(factors=_column(given, "predictions", len(times)))
    if classes is not None:
        jobs = jobs._replace(classes=_column(classes, "job_classes", len(times)).astype(np.int64))
    return _served(driver, jobs, Task("replaying", len(sizes)).advance)


def _served(driver: Driver, arrivals: Arrivals, tick: Callable[[float], None]) -> Jobs:
    count = len(arrivals.sizes)
    for start in range(0, count, _JOBS_PER_BLOCK):
        stop = start + _JOBS_PER_BLOCK
        driver.feed(arrivals.part(slice(start, stop)), tick, drain=stop >= count)
    return Jobs(*(driver.fates[name].copy() for name in ("response", "service", "overhead", "level")))


def _column(values: ArrayLike, name: str, jobs: int | None = None) -> Floats:
    array: Floats = floats(values, f"`{name}`")
    if array.ndim != 1 or not (np.isfinite(array) & (array >= 0)).all():
        raise InputError(f"`{name}` must be one list of finite numbers, none of them negative.")
    if jobs is not None and len(array) != jobs:
        raise InputError(f"There are {jobs} `arrivals` but {len(array)} `{name}`.")
    return array
