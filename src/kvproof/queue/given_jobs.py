"""Serves the jobs that a user gives."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kvproof.model.policy import Policy
from kvproof.model.queue import Queue, admissible, checked
from kvproof.model.ranked import uses_classes, uses_predictions
from kvproof.queue.construction import resolved
from kvproof.queue.formulas import for_simulator
from kvproof.queue.log_replay import check_slices
from kvproof.runtime.errors import InputError
from kvproof.sim.queue.outcomes import Jobs


def replay(
    queue: Queue,
    policy: Policy | None = None,
    *,
    arrivals: ArrayLike,
    sizes: ArrayLike,
    predictions: ArrayLike | None = None,
    job_classes: ArrayLike | None = None,
) -> Jobs:
    """Serve the given jobs, in order of arrival, on the queue's servers until all have left.

    `predictions` are of the sizes, and are exact by default. `job_classes` count from 1.
    Returns arrays with each job's `response`, `service` and `overhead` time and its last `level`.

    >>> from kvproof.queue import model, spjf
    >>> queue = model("exponential:1", load=0.5)
    >>> replay(queue, spjf(), arrivals=[0, 0], sizes=[1, 4], predictions=[3, 2]).response
    array([5., 4.])
    """
    from kvproof.sim.queue.driver import run_jobs

    policy = checked(queue, policy)
    times = admissible("arrivals", arrivals)
    work = admissible("sizes", sizes)
    if predictions is None and queue.noise is not None and uses_predictions(policy):
        raise InputError("A replay draws nothing from `noise`. Give each job's prediction in `predictions`.")
    if job_classes is None and queue.classes and uses_classes(policy):
        raise InputError("This policy ranks by class. Give each job's class in `job_classes`.")
    check_slices(queue, policy, work)
    return run_jobs(
        resolved(queue),
        for_simulator(queue, policy),
        times,
        work,
        classes=None if job_classes is None else _class_numbers(queue, job_classes) - 1,
        predictions=None if predictions is None else admissible("predictions", predictions),
    )


def _class_numbers(queue: Queue, job_classes: ArrayLike) -> NDArray[np.float64]:
    numbers = admissible("job_classes", job_classes)
    if not queue.classes:
        raise InputError("The queue has no classes. Give `job_classes` to `model` too.")
    unknown = ~np.isin(numbers, np.arange(1, queue.classes + 1))
    if unknown.any():
        raise InputError(
            f"Each of `job_classes` must be from 1 to {queue.classes}, not {numbers[unknown].flat[0]:g}."
        )
    return numbers
