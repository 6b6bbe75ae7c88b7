"""The SOAP formula for a rank that is a step function of age, in any number system.

A job's slice of a step is the service that it gets there. A job that ends in step j waits as one of its worst
rank R0 over the steps up to j. Its slice of each step i is then stretched by 1 / (1 - lam E[New(R)]), where R
is its worst rank over the steps from i to j. A job whose size is the age at which a step begins never enters
that step, and a job of size 0 ends in the first.
"""

import math
from bisect import bisect_left, bisect_right
from fractions import Fraction
from itertools import accumulate

import numpy as np

from kvproof.model.policy import ByAge
from kvproof.theory.numbers.systems import TIE, Value
from kvproof.theory.queue.grids import Array
from kvproof.theory.queue.service import Server


def _as_typed(age: float | Fraction) -> Fraction:
    """The simple fraction or the decimal that a float stands for, so that it can meet a size exactly."""
    if isinstance(age, Fraction):
        return age
    simple = Fraction(age).limit_denominator(10**6)
    return simple if float(simple) == age else Fraction(repr(age))


class Steps:
    """The queue under a step rank, with ties to the earliest arrival. `numbers` are of all its jobs."""

    def __init__(self, numbers: Server, policy: ByAge) -> None:
        self._numbers = numbers
        self._ranks = policy.ranks
        self._worst = list(accumulate(policy.ranks, max))
        ages = numbers.ar.array(map(_as_typed, policy.ages))
        counts_work = numbers.counts_work or not policy.on_clock
        # The work age and the service age at which each step begins.
        self._work = ages if counts_work else numbers.work_age(ages)
        self._starts = numbers.service_age(ages) if counts_work else ages
        self._lengths = list(np.diff(self._starts))
        self._slices = self._slice_moments(numbers, 1)[1]
        # 1 minus the load of the steps before each step, and of them all.
        self._idle = [1 - numbers.lam * work for work in accumulate(self._slices, initial=0)]
        # With an infinite variance, the last slice has one too. It delays every job that gets as bad a rank.
        is_heavy = numbers.size.order <= 2
        self._finite_steps = bisect_left(self._worst, policy.ranks[-1]) if is_heavy else len(ages)
        self._old_squares: dict[float | Fraction, Value] = {}

    def _slice_moments(self, numbers: Server, highest: int) -> list[Value]:
        """For each step: the share of jobs that end in it, and the moments of its slice up to `highest`."""
        zero = numbers.ar.number(0)
        at_start = numbers.service_tails(self._work, highest)
        at_end = [np.append(tail[1:], zero) for tail in at_start]
        within = [start - end for start, end in zip(at_start, at_end, strict=True)]
        lengths = np.append(np.diff(self._starts), zero)
        shares = np.append(numbers.ar.number(1), at_start[0][1:]) - at_end[0]
        last_slices = within[1] - self._starts * within[0]
        moments = [shares, last_slices + lengths * at_end[0], last_slices]
        if highest == 2:
            squares = within[2] - 2 * self._starts * within[1] + self._starts**2 * within[0]
            moments.append(squares + lengths**2 * at_end[0])
        return moments

    def _old_square(self, rank: float | Fraction) -> Value:
        """The sum of E[Old_i(rank)^2]. Steps join into intervals as the rank rises."""
        if self._old_squares:
            return self._old_squares[rank]
        squares = self._slice_moments(self._numbers, 2)[3]
        # The intervals so far, by their last and by their first step: the other end, and the mean service.
        ending: dict[int, tuple[int, Value]] = {}
        beginning: dict[int, tuple[int, Value]] = {}
        total = 0
        for step in sorted(range(len(self._ranks)), key=self._ranks.__getitem__):
            first, service_before = ending.pop(step - 1, (step, 0))
            last, service_after = beginning.pop(step + 1, (step, 0))
            # A job that gets any service in a later part of an interval has had all of the earlier part.
            service_from = self._slices[step] + service_after
            total = total + squares[step] + 2 * (self._starts[step] - self._starts[first]) * service_from
            if last > step:
                total = total + 2 * self._lengths[step] * service_after
            ending[last] = (first, service_before + service_from)
            beginning[first] = (last, service_before + service_from)
            self._old_squares[self._ranks[step]] = total
        return self._old_squares[rank]

    def _stretch(self, rank: float | Fraction) -> Value:
        """1 / (1 - lam E[New(rank)]). A later job runs until its first step of this rank or worse."""
        step = bisect_left(self._worst, rank)
        return 1 / self._idle[step]

    def _lines(self, count: int) -> tuple[list[Value], list[Value]]:
        """For a job that ends in each of the first steps: its time before its last slice, and the stretch
        of that slice."""
        before = []
        # Runs of steps that share a worst later rank: that rank, their first step, and the time before.
        runs: list[tuple[float | Fraction, int, Value]] = []
        elapsed = 0
        for step, rank in enumerate(self._ranks[:count]):
            first = step
            while runs and runs[-1][0] <= rank:
                _, first, elapsed = runs.pop()
            runs.append((rank, first, elapsed))
            elapsed = elapsed + (self._starts[step] - self._starts[first]) * self._stretch(rank)
            worst = self._worst[step]
            old_idle = self._idle[bisect_right(self._worst, worst)]
            wait = self._numbers.lam * self._old_square(worst) * self._stretch(worst) / (2 * old_idle)
            before.append(wait + elapsed)
            if step < len(self._lengths):
                elapsed = elapsed + self._lengths[step] * self._stretch(rank)
        return before, [self._stretch(rank) for rank in self._ranks[:count]]

    def mean(self, numbers: Server) -> Value | None:
        """The mean response time of the class that has these `numbers`, or None if it is infinite."""
        count = self._finite_steps
        if count < len(self._ranks):
            is_bounded = count > 0 and numbers.size.largest < math.inf
            share_delayed = numbers.size.beyond(0, self._work[count]) if is_bounded else 1
            if share_delayed > 0:
                return None
            if not share_delayed == 0:  # noqa: SIM201
                # A ball cannot tell whether the largest size is just this age. It says so by being no number.
                return share_delayed / 0
        shares, _, last_slices = self._slice_moments(numbers, 1)
        before, stretches = self._lines(count)
        terms = [shares[j] * before[j] + last_slices[j] * stretches[j] for j in range(count)]
        return numbers.ar.total(np.array(terms, dtype=shares.dtype))[0]

    def mean_by_size(self, sizes: Array) -> Array:
        """The mean response time at each size, in floats."""
        before, stretches = (np.array(values) for values in self._lines(len(self._ranks)))
        step = np.maximum(np.searchsorted(self._work * (1 + TIE), sizes) - 1, 0)
        last_slice = self._numbers.service_age(sizes) - self._starts[step]
        return np.asarray(before[step] + stretches[step] * last_slice)
