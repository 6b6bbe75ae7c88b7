"""The definition of every policy that ranks jobs, as a plain loop in exact fractions.

The jobs of least rank run, one on each server, and the policy's tie rule orders equal ranks. Under PS and FB,
all the jobs of least rank share the server instead. The choice is made again at each arrival, departure and
end of a resume, and at each age at which a rank can jump. A job pays to resume when it next runs after being
preempted, and that resume is not interrupted. A job that has been preempted levels - 1 times runs to its end
once it is chosen.
"""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import SupportsFloat, assert_never

from kvproof.model.policy import ByAge, Mlpt, Ranked
from kvproof.model.queue import Queue
from kvproof.model.ranked import ByClass, ByRank, LastCome, Sharing, ShortestRemaining, ShortestSize
from kvproof.sim.queue.reference import Job, Time, memory_at, serve

# A user's rank may jump at the ages that she lists, so it is read just past them.
_JUST_PAST = 1 + 2.0**-40


@dataclass(eq=False)
class _Present:
    """A job with what a rank may know of it. `needs` is its whole service time."""

    job: Job
    number: int
    needs: Time
    prediction: Time
    job_class: int
    resuming: Time = 0  # what is left of its present resume


def run(
    queue: Queue,
    policy: Ranked | Mlpt,
    arrivals: Sequence[Time],
    sizes: Sequence[Time],
    factors: Sequence[Time] | None = None,
    classes: Sequence[int] | None = None,
) -> list[Job]:
    """Serve the given jobs, which are in order of arrival, until all have left. An `Mlpt` must be FCFS.

    A job's prediction is its service time multiplied by its factor. The classes count from 0.

    >>> from kvproof.queue import model, srpt
    >>> queue = model("exponential:1", arrival_rate=1, gamma=0.5)
    >>> [str(job.departure) for job in run(queue, srpt(), arrivals=[0, 1], sizes=[5, 1])]
    ['13/2', '2']
    """
    jobs = [Job(Fraction(arrival), Fraction(size)) for arrival, size in zip(arrivals, sizes, strict=True)]
    coming: deque[_Present] = deque()
    for number, job in enumerate(jobs):
        needs = _time_for(queue, job.size)
        factor = Fraction(factors[number]) if factors else 1
        coming.append(_Present(job, number, needs, needs * factor, classes[number] if classes else 0))
    present: list[_Present] = []
    running: list[_Present] = []
    now: Time = 0
    while coming or present:
        if not present:
            now = coming[0].job.arrival
        while coming and coming[0].job.arrival <= now:
            present.append(coming.popleft())
        if isinstance(policy, Sharing):
            least = min(_rank(queue, policy, item) for item in present)
            running = [item for item in present if _rank(queue, policy, item) == least]
            speed = Fraction(1, len(running))
        else:
            running = _reassigned(queue, policy, present, running)
            speed = Fraction(1)

        time = min(
            item.resuming or _until_next_stop(queue, policy, item, present) / speed for item in running
        )
        if coming:
            time = min(time, coming[0].job.arrival - now)
        now += time
        for item in list(running):
            if item.resuming:
                item.resuming -= time
                continue
            serve(queue, item.job, work=math.inf, time=time * speed)
            if item.job.work == item.job.size:
                item.job.departure = now
                present.remove(item)
                running.remove(item)
    return jobs


def _time_for(queue: Queue, work: Time) -> Time:
    """The service time that this much work takes."""
    return serve(queue, Job(0, Fraction(work)), work=math.inf, time=math.inf)


def _step(queue: Queue, policy: ByAge, job: Job) -> int:
    """The number of the policy's step that holds the job's age."""
    age = job.service if policy.on_clock and queue.clock == "service" else job.work
    return bisect_right(policy.ages, age) - 1


def _rank(queue: Queue, policy: Ranked | Mlpt, item: _Present) -> tuple[Time, ...]:
    age = item.job.service
    match policy:
        case Mlpt() | LastCome():
            return (0,)
        case Sharing():
            return (age if policy.youngest else 0,)
        case ShortestRemaining():
            return ((item.prediction if policy.predicted else item.needs) - age,)
        case ShortestSize():
            return (item.prediction if policy.predicted else item.needs,)
        case ByClass():
            return (item.job_class,)
        case ByAge():
            return (policy.ranks[_step(queue, policy, item.job)],)
        case ByRank():
            facts = {
                "age": float(age) * (_JUST_PAST if policy.ages or policy.every else 1),
                "size": float(item.needs),
                "prediction": float(item.prediction),
                "job_class": item.job_class + 1,
            }
            value = policy.rank(**{name: facts[name] for name in policy.facts})
            parts: tuple[SupportsFloat, ...] = value if isinstance(value, tuple) else (value, 0)
            return tuple(map(float, parts))
    assert_never(policy)


def _can_be_preempted(policy: Ranked | Mlpt, item: _Present) -> bool:
    if item.resuming or item.job.level == policy.levels:
        return False
    if isinstance(policy, ShortestRemaining):
        length = item.prediction if policy.predicted else item.needs
        return item.job.service < policy.preempt_until * length
    return True


def _reassigned(
    queue: Queue, policy: Ranked | Mlpt, present: list[_Present], running: list[_Present]
) -> list[_Present]:
    """The jobs that run next. Those that lose their server go down a level, and those that return pay."""
    ties = policy.ties if isinstance(policy, ByAge | ByRank) else "earliest"
    latest_wins = ties == "latest" or isinstance(policy, LastCome)

    def order(item: _Present) -> tuple[tuple[Time, ...], bool, int]:
        loses_to_running = ties == "running" and item not in running
        return _rank(queue, policy, item), loses_to_running, -item.number if latest_wins else item.number

    staying = [item for item in running if not _can_be_preempted(policy, item)]
    others = sorted((item for item in present if item not in staying), key=order)
    chosen = staying + others[: queue.servers - len(staying)]
    for item in running:
        if item not in chosen:
            item.job.level += 1
    for item in chosen:
        if item not in running and item.job.level > 1:
            age = item.job.work if queue.clock == "work" else item.job.service
            item.resuming = queue.gamma * Fraction(memory_at(queue, age))
            item.job.overhead += item.resuming
    return chosen


def _until_next_stop(queue: Queue, policy: Ranked | Mlpt, item: _Present, present: list[_Present]) -> Time:
    """The service that the job gets before it ends, or before the ranks must be compared again."""
    age = item.job.service
    stops: list[Time] = []
    if isinstance(policy, ByAge):
        following = _step(queue, policy, item.job) + 1
        stops = [Fraction(start) for start in policy.ages[following : following + 1]]
        if not policy.on_clock or queue.clock == "work":
            stops = [_time_for(queue, work) for work in stops]
    elif isinstance(policy, ByRank):
        stops = [*policy.ages, (age // policy.every + 1) * policy.every if policy.every else 0]
    elif isinstance(policy, Sharing) and policy.youngest:
        stops = [other.job.service for other in present]
    return min([item.needs, *(stop for stop in stops if stop > age)]) - age
