"""Policies that rank jobs by their size, prediction, class or order of arrival.

The job of least rank runs. A size, a prediction and an age are all service times here, so they include any
slowdown. Ties go to the earliest arrival, even against the running job, unless a policy says otherwise.
`levels` is 1 for a policy that never preempts, and None for one that may preempt without limit.
"""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, SupportsFloat, get_args

from kvproof.model.numbers import (
    Number,
    level_count,
    listed,
    nonnegative,
    positive,
    rational,
    switch,
    written,
)
from kvproof.runtime import limits
from kvproof.runtime.display import Displayed
from kvproof.runtime.errors import InputError, kind_of, nearest, quoted

# Which of two jobs of equal rank runs: the earlier arrival, the later one, or the one that is running.
Ties = Literal["earliest", "latest", "running"]
# What a user's rank can depend on.
FACTS = ("age", "size", "prediction", "job_class")
RankFunction = Callable[..., SupportsFloat | tuple[SupportsFloat, SupportsFloat]]


@dataclass(frozen=True)
class ShortestRemaining(Displayed):
    """The rank is a job's size minus its age, or its prediction minus its age if `predicted`.

    A job cannot be preempted once its age is `preempt_until` times that size or prediction.
    """

    predicted: bool
    preempt_until: Fraction

    @property
    def levels(self) -> int | None:
        return None if self.preempt_until else 1

    def __str__(self) -> str:
        if not self.preempt_until:
            return "SPJF" if self.predicted else "SJF"
        name = "SPRPT" if self.predicted else "SRPT"
        if self.preempt_until == 1:
            return name
        measure = "prediction" if self.predicted else "size"
        return f"{name}, preempting until {written(self.preempt_until)} of the {measure}"


@dataclass(frozen=True)
class ShortestSize(Displayed):
    """The rank is a job's size, or its prediction if `predicted`. A job can always be preempted."""

    predicted: bool
    levels = None

    def __str__(self) -> str:
        return "PSPJF" if self.predicted else "PSJF"


@dataclass(frozen=True)
class ByClass(Displayed):
    """The rank is a job's class."""

    preemptive: bool

    @property
    def levels(self) -> int | None:
        return None if self.preemptive else 1

    def __str__(self) -> str:
        return "preemptive priority" if self.preemptive else "non-preemptive priority"


@dataclass(frozen=True)
class LastCome(Displayed):
    """All jobs have one rank, and ties go to the latest arrival."""

    levels = None

    def __str__(self) -> str:
        return "PLCFS"


@dataclass(frozen=True)
class Sharing(Displayed):
    """The jobs of least rank share the server equally. The rank is the age if `youngest`, and else is 0."""

    youngest: bool
    levels = None

    def __str__(self) -> str:
        return "FB" if self.youngest else "PS"


@dataclass(frozen=True)
class ByRank(Displayed):
    """A user's own rank, which takes the `facts` as keywords.

    It is read at each arrival, departure and end of a resume, and when a running job's age reaches one of the
    `ages` or a multiple of `every`.
    """

    rank: RankFunction
    facts: tuple[str, ...]
    ages: tuple[Fraction, ...]
    every: Fraction | None
    ties: Ties
    levels: int | None

    def __str__(self) -> str:
        facts = " and ".join(fact.replace("job_", "") for fact in self.facts)
        cap = f", {self.levels} levels" if self.levels else ""
        return f"your own rank, by {facts}{cap}"


def uses_predictions(policy: object) -> bool:
    if isinstance(policy, ByRank):
        return "prediction" in policy.facts
    return isinstance(policy, ShortestRemaining | ShortestSize) and policy.predicted


def uses_classes(policy: object) -> bool:
    return isinstance(policy, ByClass) or (isinstance(policy, ByRank) and "job_class" in policy.facts)


def tie_rule(ties: object) -> Ties:
    rules: tuple[Ties, ...] = get_args(Ties)
    for rule in rules:
        if isinstance(ties, str) and ties == rule:
            return rule
    raise InputError(f"`ties` cannot be {quoted(ties)}. {nearest(str(ties), rules)}")


def _share(preempt_until: Number) -> Fraction:
    share = rational(preempt_until, "`preempt_until`")
    if not 0 <= share <= 1:
        raise InputError(
            f"`preempt_until` is a share of the job from 0 to 1, such as 0.8, not {written(share)}."
        )
    return share


def srpt(preempt_until: Number = 1) -> ShortestRemaining:
    """Shortest remaining processing time. A job can be preempted until this share of it is done.

    >>> print(srpt(), srpt(0.8), srpt(0), sep="; ")
    SRPT; SRPT, preempting until 0.8 of the size; SJF
    """
    return ShortestRemaining(predicted=False, preempt_until=_share(preempt_until))


def sprpt(preempt_until: Number = 1) -> ShortestRemaining:
    """SRPT by predictions. A job can be preempted until its age is this share of its prediction.

    The predictions come from the queue's `noise`, and are exact without it.
    """
    return ShortestRemaining(predicted=True, preempt_until=_share(preempt_until))


def sjf() -> ShortestRemaining:
    """Shortest job first, which never preempts."""
    return srpt(0)


def spjf() -> ShortestRemaining:
    """Shortest predicted job first, which never preempts."""
    return sprpt(0)


def psjf() -> ShortestSize:
    """Preemptive shortest job first. It ranks jobs by their whole size, however much of them is done."""
    return ShortestSize(predicted=False)


def pspjf() -> ShortestSize:
    """Preemptive shortest predicted job first."""
    return ShortestSize(predicted=True)


def priority(preemptive: bool = False) -> ByClass:
    """The first of the queue's `job_classes` goes first, and each class is first come, first served."""
    return ByClass(switch(preemptive, "`preemptive`"))


def plcfs() -> LastCome:
    """Preemptive last come, first served."""
    return LastCome()


def ps() -> Sharing:
    """Processor sharing: all jobs share the server equally."""
    return Sharing(youngest=False)


def fb() -> Sharing:
    """Foreground-background: the jobs of least age share the server equally."""
    return Sharing(youngest=True)


def by_rank(
    rank: RankFunction,
    *,
    ages: Iterable[Number] | str = (),
    every: Number | None = None,
    ties: str = "earliest",
    levels: Number = "inf",
) -> ByRank:
    """Your own policy, for the simulator: serve the job of least `rank`.

    rank: a function whose arguments are named `age`, `size`, `prediction` or `job_class`. The first three are
        service times, and the classes count from 1. It returns a number, or a pair that is compared in order.
    ages, every: ranks are compared whenever a job arrives or leaves, which is exact if no rank rises with
        age. If one does, give the ages at which to compare them too, or the step between such ages.
    ties: "earliest" or "latest" arrival, even against the running job, or "running", which lets that job win.
    levels: a job is preempted at most `levels` - 1 times.

    >>> print(by_rank(lambda age, size, job_class: (job_class, size - age)))
    your own rank, by age and size and class
    """
    given = listed(ages, "`ages`")
    limits.at_most(len(given), limits.RANK_AGES, "The number of `ages`", "Use fewer, or give `every`.")
    return ByRank(
        rank,
        _facts(rank),
        ages=tuple(sorted({nonnegative(age, "Each of `ages`") for age in given} - {Fraction(0)})),
        every=None if every is None else positive(every, "`every`"),
        ties=tie_rule(ties),
        levels=level_count(levels),
    )


def _facts(rank: RankFunction) -> tuple[str, ...]:
    """The facts about a job that the function asks for."""
    example = "such as lambda age, size: size - age"
    try:
        parameters = inspect.signature(rank).parameters.values()
    except (TypeError, ValueError):
        raise InputError(f"`rank` must be a function, {example}, not {kind_of(rank)}.") from None
    names = []
    for parameter in parameters:
        if parameter.kind is parameter.VAR_KEYWORD:
            return FACTS
        if parameter.name in FACTS and parameter.kind is not parameter.POSITIONAL_ONLY:
            names.append(parameter.name)
        elif parameter.default is parameter.empty:
            raise InputError(
                f"`rank` has the argument {quoted(parameter.name)}, but can take only the keywords age, "
                f"size, prediction and job_class, {example}."
            )
    if not names:
        raise InputError(f"`rank` must take a job's age, size, prediction or job_class, {example}.")
    return tuple(fact for fact in FACTS if fact in names)
