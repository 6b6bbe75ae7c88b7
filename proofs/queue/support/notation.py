"""The quantities in which the formulas for MLPT are written, as numbers or as symbols."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import sympy

from kvproof.model.policy import Mlpt
from kvproof.model.queue import Queue
from kvproof.proofs.support.sums import Index, Summation, total
from kvproof.theory.numbers.systems import Arithmetic, Floats, Value
from kvproof.theory.queue.service import server


@dataclass(frozen=True)
class MlptSystem:
    """A queue under MLPT, with arrival rate lam and k levels.

    t(r) is the r-th threshold, in service time, and c(r) the cost of resuming a job that was stopped there.
    tail(n, r) is E[S^n; S > t(r)], where S is a job's service time. By convention t(0) = c(0) = 0 and
    tail(0, 0) = 1. A level that is a symbol other than k stands for a level before the last.

    `total` is the form that a sum takes if its limit is a symbol.
    """

    lam: Value
    k: Index
    t: Callable[[Index], Value]
    c: Callable[[Index], Value]
    tail: Callable[[int, Index], Value]
    total: Summation = total

    def F(self, r: Index) -> Value:
        """P(S > t(r))."""
        return self.tail(0, r)

    def moment(self, n: int) -> Value:
        """E[S^n]."""
        return self.tail(n, 0)

    def sum_over_levels(
        self, term: Callable[[Index], Value], first: Index = 1, last: Index | None = None
    ) -> Value:
        """The sum of term(r), by default over all levels. Level k is added alone, since its term differs."""
        if last is None or last == self.k:
            return self.total(term, first, self.k - 1) + term(self.k)
        return self.total(term, first, last)


# A formula for the whole queue, and one for each of its levels.
SystemFormula = Callable[[MlptSystem], Value]
LevelFormula = Callable[[MlptSystem, Index], Value]


def concrete_system(queue: Queue, policy: Mlpt, arithmetic: Arithmetic | None = None) -> MlptSystem:
    """A given queue with finitely many levels, in floats unless another number system is given."""
    assert policy.levels is not None
    parameters = server(queue, arithmetic or Floats())

    def age(r: int) -> Value:
        """Threshold r on the queue's own clock, which counts either work or service time."""
        return parameters.ar.number(policy.threshold(r))

    def threshold(r: int) -> Value:
        return parameters.service_age(age(r)) if parameters.counts_work else age(r)

    def cost(r: int) -> Value:
        return parameters.gamma * parameters.g(age(r)) if r else parameters.ar.number(0)

    @cache
    def tails(r: int) -> list[Value]:
        work = age(r) if parameters.counts_work else parameters.work_age(age(r))
        return parameters.service_tails(work, 2)

    return MlptSystem(lam=parameters.lam, k=policy.levels, t=threshold, c=cost, tail=lambda n, r: tails(r)[n])


lam = sympy.Symbol("lambda", positive=True)
j, k = sympy.symbols("j k", integer=True, positive=True)
# One job's service time, and passes(r) = 1{S > t(r)}.
S = sympy.Symbol("S", positive=True)
passes = sympy.Function("passes")

_threshold = sympy.Function("t")
_cost = sympy.Function("c")
_tails = sympy.symbols("F M_1 M_2", cls=sympy.Function)
_positive_share = sympy.Function("F", positive=True)


def general_system(levels: Index, is_reached: bool = False) -> MlptSystem:
    """Any size distribution, thresholds and costs, as unknown functions. `levels` may be a symbol.

    With `is_reached`, some jobs reach every level, so a formula may divide by F(r).
    """
    tails = (_positive_share, *_tails[1:]) if is_reached else _tails
    return MlptSystem(
        lam=lam,
        k=levels,
        t=lambda r: sympy.S.Zero if r == 0 else _threshold(r),
        c=lambda r: sympy.S.Zero if r == 0 else _cost(r),
        tail=lambda n, r: sympy.S.One if n == 0 and r == 0 else tails[n](r),
    )


def _example() -> dict[sympy.Basic, object]:
    r = sympy.Symbol("r")
    age = r * (r + 2) * sympy.Rational(1, 3)
    survival = sympy.exp(-age / 2)
    return {
        j: 3,
        k: 5,
        lam: Fraction(1, 7),
        _threshold: sympy.Lambda(r, age),
        _cost: sympy.Lambda(r, age / 5),
        _tails[0]: sympy.Lambda(r, survival),
        _positive_share: sympy.Lambda(r, survival),
        _tails[1]: sympy.Lambda(r, (age + 2) * survival),
        _tails[2]: sympy.Lambda(r, (age**2 + 4 * age + 8) * survival),
        S: 40,
        passes: sympy.Lambda(r, sympy.Piecewise((1, age < 40), (0, True))),
    }


# A real queue, at which a false identity can be refuted. Its service times are exponential with mean 2.
EXAMPLE = _example()
