"""Whether the rare largest jobs can spend all their time on resuming, which no run of a fixed length shows.

A resume that takes the time c is wasted if a job of lower rank arrives meanwhile. At the arrival rate lam, a
job then needs up to exp(lam c) resumes to get any service. The cost c grows with the job's age, so the mean
response time is finite only if the tail of the service times falls faster than exp(-2 lam c). Even
then, a rare size can decide the mean, if its share of the jobs is above exp(-2 lam c).
"""

import math
from dataclasses import replace

import numpy as np

from kvproof.model import sizes
from kvproof.model.policy import ByAge, Mlpt, Policy
from kvproof.model.queue import Queue, memory_values
from kvproof.model.ranked import ByClass
from kvproof.theory.numbers.systems import Floats
from kvproof.theory.queue.grids import size_quantiles
from kvproof.theory.queue.service import Server, server

WASTED_RESUMES = "a rare large job can lose the server after each resume, and may never finish."
# A user's memory function is taken to grow for ever as it does at this many mean service times.
_FAR = 1e6
# The shares of jobs that count as rare.
_RARITIES = np.geomspace(1e-4, 1e-30, 53)


def may_waste_resumes(queue: Queue, policy: Policy) -> bool:
    if not queue.gamma or not _always_preempts_old_jobs(policy):
        return False
    classes = sizes.as_classes(queue.size)
    exposed = list(zip(classes.sizes, classes.shares, strict=True))
    if isinstance(policy, ByClass):
        # Nothing preempts the first class.
        exposed = exposed[1:]
    numbers = server(queue, Floats())
    return any(
        _has_too_long_a_tail(queue, numbers, size)
        or _has_costly_rare_jobs(queue, numbers, size, float(share))
        for size, share in exposed
    )


def _has_costly_rare_jobs(queue: Queue, numbers: Server, size: sizes.PlainSize, share: float) -> bool:
    """Whether some sizes are rare, and yet need so many resumes that they may decide the mean."""
    work = size_quantiles(replace(queue, size=size), np.minimum(_RARITIES / share, 0.5))
    with np.errstate(all="ignore"):
        costs = numbers.gamma * numbers.g(work if numbers.counts_work else numbers.service_age(work))
    return bool((2 * numbers.lam * costs > -np.log(_RARITIES)).any())


def _has_too_long_a_tail(queue: Queue, numbers: Server, size: sizes.PlainSize) -> bool:
    decay = _decay(size)
    if decay == math.inf:
        return False
    slope = float(queue.alpha)
    if queue.memory is not None:
        age = _FAR * float(numbers.service_moment(1))
        near, far = memory_values(queue.memory, [age, 2 * age])
        slope = math.inf if math.isinf(far) else (far - near) / age
    # The decay is for each unit of work, so the cost must be too.
    if queue.clock == "service" and queue.slowdown_at is not None:
        slope /= float(queue.beta)
    return slope > 0 and 2 * float(numbers.lam * queue.gamma) * slope >= decay


def _always_preempts_old_jobs(policy: Policy) -> bool:
    """Whether new jobs may preempt one job without limit, however old it is."""
    if isinstance(policy, Mlpt) or policy.levels is not None:
        return False
    if isinstance(policy, ByAge):
        new, old = policy.ranks[0], policy.ranks[-1]
        return old > new or (old == new and policy.ties == "latest")
    return True


def _decay(size: sizes.PlainSize) -> float:
    """The rate d at which the tail P(L > x) falls like exp(-d x). It is 0 where that is not known."""
    match size:
        case sizes.Uniform() | sizes.Discrete():
            return math.inf
        case sizes.Exponential():
            return float(1 / size.mean)
        case sizes.HyperExponential():
            return float(1 / max(size.means))
        case sizes.Gamma():
            return float(1 / size.scale)
        case sizes.Weibull() if size.shape >= 1:
            return float(1 / size.scale) if size.shape == 1 else math.inf
        case sizes.Continuous() if size.distribution.support()[1] < math.inf:
            return math.inf
    return 0.0
