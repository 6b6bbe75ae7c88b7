"""Bounds on closed formulas: from fractions if they are rational, else from balls, and else from floats."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from flint import arb, fmpq

from kvproof.model.queue import Load, Queue
from kvproof.runtime import limits
from kvproof.runtime.precision import arb_precision
from kvproof.theory.numbers.digits import bits_for, certain_digits
from kvproof.theory.numbers.systems import (
    Arithmetic,
    Balls,
    Floats,
    NotRational,
    Rationals,
    Value,
    ends,
    fraction,
)
from kvproof.theory.queue.enclosure import Span
from kvproof.theory.queue.service import server

# Formulas with more terms than these, such as steps or servers, are not tried in fractions or in balls.
_EXACT_TERMS = 1_000
_BALL_TERMS = 100_000
# The bits are doubled only while their product with the terms is at most this.
_MOST_TERM_BITS = 2**22
_MOST_DOUBLINGS = 6
_LAST_BIT = 1e-17
# The relative error that is allowed for in a moment in floats.
_FLOAT_ERROR = 1e-12

# Positive values in a number system. None stands for an infinite one.
Formula = Callable[[Arithmetic], list[Value | None]]


@dataclass(frozen=True)
class Bounds:
    """An interval for each value of a formula. They are proved if `certified`, and else estimated."""

    spans: list[Span | None]
    certified: bool


def _span(value: Value, slack: float) -> Span:
    if isinstance(value, fmpq):
        return Span(fraction(value), fraction(value))
    if isinstance(value, arb) and value.is_finite() and value > 0:
        return Span(*ends(value))
    if not isinstance(value, arb) and 0 < value < math.inf and slack < 1:
        return Span(Fraction(value * (1 - slack)), Fraction(value * (1 + slack)))
    return Span(Fraction(0), math.inf)


def _spans(formula: Formula, ar: Arithmetic, slack: float = 0.0) -> list[Span | None]:
    return [None if value is None else _span(value, slack) for value in formula(ar)]


def _is_tight(span: Span | None, digits: int | None) -> bool:
    if span is None:
        return True
    if span.width > _LAST_BIT:
        return False
    return not digits or certain_digits(span.low, Fraction(span.high), digits) is not None


def bounded(queue: Queue, formula: Formula, *, terms: int, idle: float, digits: int | None = None) -> Bounds:
    """Bounds on a formula of so many `terms`. It divides by `idle`, which magnifies the errors of floats."""
    if not queue.floats_only and terms <= _EXACT_TERMS:
        try:
            return Bounds(_spans(formula, Rationals()), certified=True)
        except NotRational:
            pass
    if not queue.floats_only and terms <= _BALL_TERMS:
        bits = bits_for(digits or 17)
        for _ in range(_MOST_DOUBLINGS):
            with arb_precision(bits):
                spans = _spans(formula, Balls())
            if all(_is_tight(span, digits) for span in spans):
                return Bounds(spans, certified=True)
            bits *= 2
            if bits > limits.PRECISION_BITS or bits * terms > _MOST_TERM_BITS:
                break
    with np.errstate(all="ignore"):
        numbers = server(queue, Floats())
        cancelling = float(numbers.cancelling(1) / numbers.service_moment(1))
        slack = _FLOAT_ERROR * math.sqrt(terms) * cancelling / idle
        return Bounds(_spans(formula, Floats(), slack), certified=False)


def load_of(queue: Queue) -> Bounds:
    """Bounds on each server's load, without resume costs."""
    with np.errstate(all="ignore"):
        if server(queue, Floats()).size.order <= 1:
            return Bounds([None], certified=not queue.floats_only)
    if isinstance(queue.arrivals, Load):
        return Bounds([Span(queue.arrivals.value, queue.arrivals.value)], certified=True)

    def load(ar: Arithmetic) -> list[Value | None]:
        numbers = server(queue, ar)
        return [numbers.lam * numbers.service_moment(1) / queue.servers]

    return bounded(queue, load, terms=1, idle=1.0)
