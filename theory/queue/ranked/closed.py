"""The means that are closed in the tail moments, in any number system.

Under each policy here, a job of service time x in a given class takes wait + stretch * x on average.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from kvproof.model import sizes
from kvproof.model.policy import ByAge, Mlpt
from kvproof.model.queue import MeanSizes, Queue
from kvproof.model.ranked import ByClass, LastCome, Sharing
from kvproof.theory.numbers.systems import Arithmetic, Value
from kvproof.theory.queue.ranked.steps import Steps
from kvproof.theory.queue.service import Server, server
from kvproof.theory.queue.tails import tails

# MLPT is here only as FCFS, and sharing only as PS.
Linear = Mlpt | ByClass | LastCome | Sharing
Closed = Linear | ByAge


@dataclass(frozen=True)
class Line:
    """The mean response time of a job in one class, as a function of its service time."""

    wait: Value
    stretch: Value

    def at(self, service: Value) -> Value:
        return self.wait + self.stretch * service


def class_servers(
    queue: Queue, ar: Arithmetic, given: Mapping[str, Value] | None = None
) -> tuple[Server, list[Server]]:
    """The numbers of all the jobs together, and of each class with its own sizes and arrival rate."""
    whole = server(queue, ar, given)
    if not isinstance(queue.size, sizes.Classes):
        return whole, [whole]
    pairs = zip(queue.size.sizes, queue.size.shares, strict=True)
    return whole, [
        replace(whole, size=tails(size, ar), lam=whole.lam * ar.number(share)) for size, share in pairs
    ]


def class_means(
    queue: Queue, policy: Closed, ar: Arithmetic, given: Mapping[str, Value] | None = None
) -> list[Value | None]:
    """The mean response time of each class in a stable queue, or None where it is infinite."""
    whole, classes = class_servers(queue, ar, given)
    if isinstance(policy, ByAge):
        steps = Steps(whole, policy)
        return [steps.mean(numbers) for numbers in classes]
    found = zip(lines(queue, policy, whole, classes), classes, strict=True)
    return [line and line.at(numbers.service_moment(1)) for line, numbers in found]


def overall(queue: Queue, means: list[Value | None], ar: Arithmetic) -> Value | None:
    """The mean over all jobs, from those of the classes."""
    total = ar.number(0)
    for share, mean in zip(sizes.as_classes(queue.size).shares, means, strict=True):
        if mean is None:
            return None
        total = total + ar.number(share) * mean
    return total


def lines(queue: Queue, policy: Linear, whole: Server, classes: list[Server]) -> list[Line | None]:
    """Each class's line, or None if its wait is infinite."""
    load = whole.lam * whole.service_moment(1)
    if isinstance(policy, LastCome | Sharing):
        return [Line(0, 1 / (1 - load))] * len(classes)
    if isinstance(policy, ByClass):
        return _priority(classes, policy.preemptive)
    if queue.servers > 1:
        wait = erlang_c(queue.servers, load) * whole.service_moment(1) / (queue.servers - load)
        return [Line(wait, 1)] * len(classes)
    return _priority([whole], preemptive=False) * len(classes)


def _priority(classes: list[Server], preemptive: bool) -> list[Line | None]:
    # The mean work that an arrival finds left of the service in progress, from the first so many classes.
    residuals: list[Value | None] = []
    residual = 0
    for numbers in classes:
        if numbers.size.order <= 2:
            break
        residual = residual + numbers.lam * numbers.service_moment(2) / 2
        residuals.append(residual)
    residuals += [None] * (len(classes) - len(residuals))

    result: list[Line | None] = []
    idle_above = 1
    for numbers, own_residual in zip(classes, residuals, strict=True):
        idle = idle_above - numbers.lam * numbers.service_moment(1)
        found = own_residual if preemptive else residuals[-1]
        stretch = 1 / idle_above if preemptive and result else 1
        result.append(None if found is None else Line(found / (idle_above * idle), stretch))
        idle_above = idle
    return result


def is_memoryless(queue: Queue) -> bool:
    """Whether the service times of all classes have one exponential distribution, as Erlang C needs."""
    slowdown = queue.slowdown_at.value if isinstance(queue.slowdown_at, MeanSizes) else queue.slowdown_at
    means = {_exponential_mean(size) for size in sizes.as_classes(queue.size).sizes}
    return len(means) == 1 and None not in means and (queue.beta == 1 or not slowdown)


def _exponential_mean(size: sizes.PlainSize) -> Fraction | None:
    match size:
        case sizes.Exponential():
            return size.mean
        case sizes.Gamma() | sizes.Weibull() if size.shape == 1:
            return size.scale
        case sizes.HyperExponential() if len(set(size.means)) == 1:
            return size.means[0]
        case sizes.Continuous(frozen) if frozen.dist.name == "expon" and frozen.support()[0] == 0:
            return Fraction(repr(float(frozen.mean())))
    return None


def erlang_c(servers: int, offered: Value) -> Value:
    """The probability that a job waits in an M/M/k queue, where `offered` servers are busy on average.

    It comes from Erlang's loss probability B, whose reciprocal has a recursion with only positive terms.

    >>> from fractions import Fraction
    >>> erlang_c(2, Fraction(8, 5))
    Fraction(32, 45)
    """
    reciprocal = 1
    for count in range(1, servers + 1):
        reciprocal = 1 + reciprocal * count / offered
    load = offered / servers
    return 1 / (load + (1 - load) * reciprocal)
