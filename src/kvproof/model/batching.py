"""Classes of requests, and the server that batches them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import accumulate

from kvproof.model.numbers import listed, nonnegative, positive, shares, switch, whole, written
from kvproof.runtime import limits
from kvproof.runtime.display import Displayed
from kvproof.runtime.errors import InputError, kind_of, quoted

# A workload with more classes than this prints as a summary.
_MOST_CLASSES_PRINTED = 6


@dataclass(frozen=True)
class RequestClass:
    """A request at stage j = 0 .. length - 1 holds input + 1 + j tokens."""

    input: Fraction
    length: int
    share: Fraction


@dataclass(frozen=True)
class Workload(Displayed):
    """Classes whose shares sum to 1. Make one with `kvproof.batch.workload`."""

    classes: tuple[RequestClass, ...]
    notes: tuple[str, ...] = field(default=(), compare=False)

    @property
    def length(self) -> int:
        """The longest decode length, L."""
        return max(item.length for item in self.classes)

    @property
    def gcd(self) -> int:
        """The greatest common divisor of the decode lengths."""
        return math.gcd(*(item.length for item in self.classes))

    @property
    def largest(self) -> Fraction:
        """The most tokens that a request holds."""
        return max(item.input + item.length for item in self.classes)

    def __str__(self) -> str:
        if len(self.classes) > _MOST_CLASSES_PRINTED:
            return f"{len(self.classes):,} classes, with decode lengths up to {self.length:,}"
        if len(self.classes) == 1:
            return f"{written(self.classes[0].input)}:{self.length}"
        return " ".join(f"{written(c.input)}:{c.length}:{written(c.share)}" for c in self.classes)


def decode_length(value: object, what: str) -> int:
    """A validated decode length. `what` names it in a message."""
    length = whole(value, what)
    limits.at_most(length, limits.DECODE_LENGTH, what, "Count tokens in blocks.")
    return length


def of_classes(classes: Iterable[object]) -> Workload:
    """From "INPUT:LENGTH[:SHARE]" texts or the same as tuples. Shares are equal unless all are given.

    >>> print(of_classes(["18:2", (100, 7)]))
    18:2:0.5 100:7:0.5
    """
    rows = [_fields(item) for item in classes]
    if not rows:
        raise InputError("Give at least one of `classes`, or a `trace`.")
    given_shares = [row[2] for row in rows if len(row) == 3]
    if 0 < len(given_shares) < len(rows):
        raise InputError("Give a share for every one of `classes`, or for none.")
    parts = shares(given_shares, "`classes`") if given_shares else _equal_shares(len(rows))
    result = []
    for row, share in zip(rows, parts, strict=True):
        input_length = nonnegative(row[0], "INPUT in `classes`")
        length = decode_length(row[1], "LENGTH in `classes`")
        result.append(RequestClass(input_length, length, share))
    return Workload(tuple(result))


def _fields(item: object) -> Sequence[object]:
    """The input, the length and perhaps the share of one class, as the user wrote them."""
    fields = item.split(":") if isinstance(item, str) else item
    if isinstance(fields, list | tuple):
        if any(isinstance(value, list | tuple) or ":" in str(value) for value in fields):
            raise InputError("Give each of `classes` as an argument of its own, as in workload(*classes).")
        if len(fields) in (2, 3):
            return fields
    raise InputError(f"Each of `classes` must be INPUT:LENGTH or INPUT:LENGTH:SHARE, not {quoted(item)}.")


def _equal_shares(classes: int) -> tuple[Fraction, ...]:
    return (Fraction(1, classes),) * classes


def of_lengths(lengths: object, weights: object = None, input: Fraction | int = 0) -> Workload:
    """Classes with one input length. `weights` are their shares, which are equal by default."""
    values = [decode_length(value, "Each of `lengths`") for value in listed(lengths, "`lengths`")]
    if not values:
        raise InputError("`lengths` is empty. Give at least one decode length.")
    parts = _equal_shares(len(values))
    if weights is not None:
        parts = shares(listed(weights, "`shares`"), "`shares`")
    if len(parts) != len(values):
        raise InputError(f"There are {len(values)} `lengths` but {len(parts)} `shares`. Give one for each.")
    pairs = zip(values, parts, strict=True)
    return Workload(tuple(RequestClass(Fraction(input), length, share) for length, share in pairs))


def with_input(workload: Workload, input_length: Fraction) -> Workload:
    """The same decode lengths and shares, all with this input length."""
    return Workload(tuple(replace(c, input=input_length) for c in workload.classes))


@dataclass(frozen=True)
class BatchServer:
    """A workload in a memory. Admission is greedy, but at most `cap` and, with `look_ahead`, safe.

    An admission is safe if it can never lead to an eviction. With `integer`, requests are whole, and a
    fractional cap is spread over the steps.
    """

    workload: Workload
    memory: Fraction
    cap: Fraction | None = None
    look_ahead: bool = False
    integer: bool = False

    def __post_init__(self) -> None:
        if self.integer and len(self.workload.classes) > 1:
            raise InputError(
                "`integer` takes one class: several would need rules for ties that the model lacks."
            )
        if self.integer and self.workload.largest > self.memory:
            raise InputError(f"{_too_small(self.workload, self.memory)} It can never finish. Raise `memory`.")

    @property
    def notes(self) -> tuple[str, ...]:
        if self.workload.largest <= self.memory:
            return self.workload.notes
        return (*self.workload.notes, f"{_too_small(self.workload, self.memory)} Only a fluid can fit.")

    def start(self, cohorts: object) -> tuple[Fraction, ...]:
        """A validated mass for each stage. All are 0 if `cohorts` is None."""
        length = self.workload.length
        if cohorts is None:
            return (Fraction(0),) * length
        masses = tuple(nonnegative(value, "Each mass in `start`") for value in listed(cohorts, "`start`"))
        if len(masses) != length:
            raise InputError(f"`start` needs a mass for each of the {length} stages, and has {len(masses)}.")
        if self.integer and any(mass.denominator != 1 for mass in masses):
            raise InputError("With `integer`, `start` must hold whole numbers.")
        # Entry n sums over the first n stages: the mass, and the tokens that it holds beyond its input.
        present = [Fraction(0), *accumulate(masses)]
        grown = [Fraction(0), *accumulate(mass * (1 + stage) for stage, mass in enumerate(masses))]
        used = sum(c.share * (c.input * present[c.length] + grown[c.length]) for c in self.workload.classes)
        if used > self.memory:
            raise InputError(
                f"`start` holds {float(used):.12g} tokens, more than the `memory` of {written(self.memory)}. "
                "Lower it, or write its masses as exact fractions."
            )
        return masses


def _too_small(workload: Workload, memory: Fraction) -> str:
    return f"A request grows to {float(workload.largest):.12g} tokens, but `memory` is {written(memory)}."


def batch_server(
    workload: Workload, memory: object, cap: object = None, look_ahead: bool = False, integer: bool = False
) -> BatchServer:
    """A server from a user's arguments, each of which is checked."""
    return BatchServer(
        cap=None if cap is None else positive(cap, "`cap`"),
        look_ahead=switch(look_ahead, "`look_ahead`"),
        integer=switch(integer, "`integer`"),
        workload=checked(workload),
        memory=positive(memory, "`memory`"),
    )


def checked(workload: object) -> Workload:
    """The argument itself, if it is a workload."""
    if not isinstance(workload, Workload):
        raise InputError(f"Expected a workload, such as workload('18:2', '18:7'), not {kind_of(workload)}.")
    return workload
