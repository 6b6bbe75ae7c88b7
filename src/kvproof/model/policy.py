"""The scheduling policies of the queue: a small type for each, and the function that makes it.

Those here know only a job's age. Those that know more of it are in `ranked.py`.
Every policy has `levels`. A job is preempted at most `levels` - 1 times, and None means without limit.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import SupportsFloat

from kvproof.model.numbers import (
    Number,
    level_count,
    listed,
    nonnegative,
    rational,
    require_function,
    returned,
    switch,
    whole,
    written,
)
from kvproof.model.ranked import (
    ByClass,
    ByRank,
    LastCome,
    Sharing,
    ShortestRemaining,
    ShortestSize,
    Ties,
    tie_rule,
)
from kvproof.runtime import limits
from kvproof.runtime.display import Displayed
from kvproof.runtime.errors import InputError


@dataclass(frozen=True)
class Mlpt(Displayed):
    """Levels in strict priority, each served first come, first served. With one level, this is FCFS.

    A job is demoted at each age in `thresholds` or, if there is a `quantum`, at each multiple of that.
    A `lazy` policy pays to resume a job only if another job ran in between.
    """

    levels: int | None
    quantum: Fraction | None = None
    thresholds: tuple[Fraction, ...] = ()
    lazy: bool = False

    def threshold(self, level: int) -> Fraction:
        """The age at which a job leaves this level; 0 for level 0."""
        if self.quantum is not None:
            return level * self.quantum
        return self.thresholds[level - 1] if level else Fraction(0)

    def __str__(self) -> str:
        if self.levels == 1:
            return "FCFS"
        name = "lazy MLPT" if self.lazy else "MLPT"
        if self.quantum is None:
            return f"{name}, thresholds {', '.join(map(written, self.thresholds))}"
        return f"{name}, quantum {written(self.quantum)}, {self.levels or 'infinitely many'} levels"


@dataclass(frozen=True)
class Gittins(Displayed):
    """Serves the job of the highest Gittins index, which a simulation takes at about `grid` ages."""

    levels: int | None
    grid: int

    def __str__(self) -> str:
        return f"capped Gittins, {self.levels} levels" if self.levels else "Gittins"


@dataclass(frozen=True)
class ByAge(Displayed):
    """Serves the job of least rank. A job has `ranks[i]` once its age reaches `ages[i]`.

    The first of the `ages` is 0. They count work done, or follow the queue's clock if `on_clock`.
    """

    levels: int | None
    ages: tuple[float | Fraction, ...]
    ranks: tuple[float | Fraction, ...]
    ties: Ties = "running"
    on_clock: bool = False

    def __str__(self) -> str:
        cap = f", {self.levels} levels" if self.levels else ""
        return f"ranked by age in {len(self.ages)} steps{cap}"


# The policies that the simulator runs as a ranking of jobs.
Ranked = ByAge | ShortestRemaining | ShortestSize | ByClass | LastCome | Sharing | ByRank
Policy = Mlpt | Gittins | Ranked


def quantum_of(policy: Policy) -> Fraction | None:
    """The quantum, if the policy is MLPT with equal quanta."""
    return policy.quantum if isinstance(policy, Mlpt) else None


def fcfs() -> Mlpt:
    """First come, first served."""
    return Mlpt(levels=1)


def mlpt(
    quantum: Number | None = None,
    levels: Number | None = None,
    *,
    thresholds: Iterable[Number] | str | None = None,
    lazy: bool = False,
) -> Mlpt:
    """The multi-level threshold policy, with equal quanta or with given thresholds.

    `levels` may be "inf". A `lazy` policy pays to resume a job only if another ran in between.

    >>> print(mlpt(800, "inf"), mlpt(thresholds=[2, 4]), sep="; ")
    MLPT, quantum 800, infinitely many levels; MLPT, thresholds 2, 4
    """
    lazy = switch(lazy, "`lazy`")
    if thresholds is not None:
        if quantum is not None or levels is not None:
            raise InputError("Give either `thresholds`, or `quantum` with `levels`, but not both.")
        ages = tuple(nonnegative(age, "Each of `thresholds`") for age in listed(thresholds, "`thresholds`"))
        for before, after in pairwise(ages):
            if before >= after:
                raise InputError(
                    f"`thresholds` must increase, but {written(after)} follows {written(before)}. "
                    "List each age once, in order."
                )
        return Mlpt(len(ages) + 1, thresholds=ages, lazy=lazy)
    if quantum is None or levels is None:
        raise InputError("MLPT needs `quantum` with `levels` (a count, or inf), or else `thresholds`.")
    count = level_count(levels)
    step = nonnegative(quantum, "`quantum`")
    if step == 0 and count is None:
        raise InputError("`quantum` must be positive with infinitely many `levels`: no job would advance.")
    return Mlpt(count, quantum=step, lazy=lazy)


def gittins(levels: Number = "inf", *, grid: Number = 400) -> Policy:
    """The Gittins policy, with each job preempted at most `levels` - 1 times.

    In simulation the index is taken at about `grid` ages, and at each atom.
    """
    ages = whole(grid, "`grid`", least=8)
    count = level_count(levels)
    limits.at_most(ages, limits.RANK_AGES, "`grid`", "Use fewer ages.")
    return fcfs() if count == 1 else Gittins(count, ages)


def by_age(
    rank: Callable[[float], SupportsFloat],
    ages: Iterable[Number],
    levels: Number = "inf",
    *,
    ties: str = "running",
) -> Policy:
    """Your own priority rule, for the simulator: serve the job of least `rank(work done)`.

    The rank can change only at the given `ages`. It is read midway between each two, and just past the last.
    A job is preempted at most `levels` - 1 times.

    By default the running job wins a tie, and otherwise the earliest arrival. The SOAP formula assumes that
    the earliest arrival wins even against the running job: for that, pass `ties="earliest"` or use `steps`.

    >>> print(by_age(lambda age: age, [1, 2]))
    ranked by age in 3 steps
    """
    require_function(rank, "`rank`")
    given = listed(ages, "`ages`")
    count = level_count(levels)
    limits.at_most(len(given), limits.RANK_AGES, "The number of `ages`", "Use fewer.")
    starts = sorted({0.0, *(float(nonnegative(age, "Each of `ages`")) for age in given)})
    if len(starts) < 2:
        raise InputError("`ages` must hold an age above 0 at which the rank can change.")
    # The last step has no end, so it is read as if it were as long as the one before.
    edges = [*starts, 2 * starts[-1] - starts[-2]]
    middles = [(start + end) / 2 for start, end in pairwise(edges)]
    ranks = [returned(rank(age), "`rank`", age) for age in middles]
    rule = tie_rule(ties)
    if count == 1 and rule != "latest":
        return fcfs()
    return ByAge(count, tuple(starts), tuple(ranks), rule)


def steps(ages: Iterable[Number] | str, ranks: Iterable[Number] | str) -> ByAge:
    """A step function of age: `ranks[0]` holds before `ages[0]`, and each later rank from the age before it.

    The job of least rank runs. Ties go to the earliest arrival, even against the running job, as the SOAP
    formula assumes. The ages follow the queue's `clock`.

    >>> print(steps([100, 300], [2, 1, 3]))
    ranked by age in 3 steps
    """
    given = listed(ages, "`ages`")
    limits.at_most(len(given), limits.RANK_AGES, "The number of `ages`", "Use fewer.")
    starts = (Fraction(0), *(nonnegative(age, "Each of `ages`") for age in given))
    for before, after in pairwise(starts):
        if before >= after:
            raise InputError(
                f"`ages` must increase from above 0, but {written(after)} follows {written(before)}. "
                "The first rank holds from age 0, so leave that age out."
            )
    values = tuple(rational(rank, "Each of `ranks`") for rank in listed(ranks, "`ranks`"))
    if len(values) != len(starts):
        raise InputError(
            f"`ranks` must have {len(starts)} values, one more than `ages`, but has {len(values)}. "
            "The first rank holds from age 0."
        )
    return ByAge(None, starts, values, ties="earliest", on_clock=True)
