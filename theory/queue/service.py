"""A queue's parameters in one number system, and the service time that slowdown implies."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from kvproof.model.queue import Load, MeanSizes, MemoryFunction, Queue, memory_values
from kvproof.runtime.errors import InputError
from kvproof.runtime.precision import arb_precision
from kvproof.theory.numbers.systems import Arithmetic, Balls, Floats, Value
from kvproof.theory.queue.tails import Tails, tails

_AMPLE_BITS = 2048
# With that many bits, only a size at the slowdown leaves a probability less sure than this.
_AMPLE_WIDTH = 1e-200


@dataclass(frozen=True)
class Server:
    """What the formulas read, in the paper's symbols.

    A job's size L is the work that it needs, and its service time S is the time that this work takes. Its
    work age is the work done so far, and its service age the time spent on that.
    """

    ar: Arithmetic  # the number system of all the rest
    size: Tails  # of L
    lam: Value  # the arrival rate
    lC: Value  # the work age at which a job slows down, or None without slowdown
    beta: Value  # the rate of work from then on
    gamma: Value  # the time to resume a job, for each unit of its memory
    g: Callable[[Value], Value]  # a job's memory at an age
    counts_work: bool  # whether the queue's clock, for thresholds and g, is the work age or the service age

    def service_age(self, work: Value) -> Value:
        """The time that this much work takes: x + (1/beta - 1)(x - lC)+, equation (3)."""
        return work if self.lC is None else work + (1 / self.beta - 1) * self._past_slowdown(work)

    def work_age(self, service: Value) -> Value:
        """The inverse of `service_age`."""
        if self.lC is None:
            return service
        return self.ar.minimum(service, self.lC) + self.beta * self._past_slowdown(service)

    def _past_slowdown(self, age: Value) -> Value:
        return self.ar.maximum(age - self.lC, self.ar.number(0))

    def service_tails(self, work: Value, highest: int) -> list[Value]:
        """E[S^n; L > work] for n = 0..highest. Past lC, S = L / beta + lC (1 - 1/beta)."""
        orders = range(highest + 1)
        size_tails = [self.size.beyond(n, work) for n in orders]
        if self.lC is None:
            return size_tails
        slowed_tails = [self.size.beyond(n, self.ar.maximum(work, self.lC)) for n in orders]
        slope = 1 / self.beta
        shift = self.lC * (1 - 1 / self.beta)

        def added_by_slowdown(n: int) -> Value:
            """E[S^n - L^n; L > work], by the binomial theorem."""
            terms = (
                math.comb(n, i) * math.prod([slope] * i + [shift] * (n - i)) * slowed_tails[i]
                for i in range(n + 1)
            )
            return sum(terms) - slowed_tails[n]

        return [size_tails[0], *(size_tails[n] + added_by_slowdown(n) for n in orders[1:])]

    def cancelling(self, n: int) -> Value:
        """The size of the terms that add up to E[S^n], n = 1 or 2. Floats are accurate relative to this."""
        moment = abs(self.size.moment(n))
        if self.lC is None:
            return moment
        return moment + 4 * abs(self.size.beyond(n, self.lC)) / self.beta**n

    def service_moment(self, n: int) -> Value:
        """E[S^n] for n >= 1; equation (5) at n = 1."""
        return self.service_tails(self.ar.number(0), n)[n]


def server(queue: Queue, ar: Arithmetic, given: Mapping[str, Value] | None = None) -> Server:
    """The queue in one number system. `given` replaces parameters by arrays or symbols.

    >>> from kvproof.queue import model
    >>> from kvproof.theory.numbers.systems import Rationals
    >>> s = server(model({1: 0.5, 3: 0.5}, load=0.5, slowdown_at="1x", beta=0.5), Rationals())
    >>> s.lC, s.service_moment(1), s.lam
    (2, 5/2, 1/5)
    """
    given = given or {}
    size = given.get("size") or tails(queue.size, ar)

    def read(name: str) -> Value:
        return given[name] if name in given else ar.number(getattr(queue, name))

    def require_mean(what: str) -> None:
        if size.order <= 1:
            raise InputError(f"{what} needs a finite mean size, and {queue.size} has none.")

    if "slowdown_at" in given:
        lC = given["slowdown_at"]
    elif queue.slowdown_at is None or (queue.beta == 1 and "beta" not in given):
        lC = None
    elif isinstance(queue.slowdown_at, MeanSizes):
        require_mean("`slowdown_at` in mean sizes")
        lC = ar.number(queue.slowdown_at.value) * size.moment(1)
    else:
        lC = read("slowdown_at")

    base = read("base_memory")
    alpha = read("alpha")
    g = (lambda age: base + alpha * age) if queue.memory is None else _mapped(queue.memory, ar)
    # A load gives the arrival rate only through the mean service time, so the rate is filled in last.
    result = Server(
        ar,
        size,
        lam=None,
        lC=lC,
        beta=read("beta"),
        gamma=read("gamma"),
        g=g,
        counts_work=queue.clock == "work",
    )

    if "arrival_rate" in given:
        return replace(result, lam=given["arrival_rate"])
    if "load" in given:
        load = given["load"]
    elif isinstance(queue.arrivals, Load):
        load = ar.number(queue.arrivals.value)
    else:
        return replace(result, lam=ar.number(queue.arrivals))
    require_mean("`load`")
    return replace(result, lam=load * queue.servers / result.service_moment(1))


@contextmanager
def most_precise(queue: Queue) -> Iterator[Arithmetic]:
    """The number system for a few moments of this queue, with bits to spare for any cancellation."""
    with arb_precision(_AMPLE_BITS), np.errstate(all="ignore"):
        yield Floats() if queue.floats_only or _slows_at_an_atom(queue) else Balls()


def _slows_at_an_atom(queue: Queue) -> bool:
    """Whether balls lose the moments of S, as they cannot tell on which side of the slowdown a size lies."""
    if queue.slowdown_at is None or queue.beta == 1:
        return False
    numbers = server(queue, Balls())
    return bool(numbers.size.beyond(0, numbers.lC).rad() > _AMPLE_WIDTH)


def _mapped(memory: MemoryFunction, ar: Arithmetic) -> Callable[[Value], Value]:
    """A user's function of one age, applied to an array of ages."""
    if not isinstance(ar, Floats):
        return lambda age: np.frompyfunc(memory, 1, 1)(age)

    def g(age: Value) -> Value:
        ages, inverse = np.unique(age, return_inverse=True)
        return np.array(memory_values(memory, ages.tolist()))[inverse].reshape(np.shape(age))

    return g
