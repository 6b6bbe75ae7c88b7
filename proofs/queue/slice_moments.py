"""The library's formulas for the moments of a job's slices under MLPT.

Result. Let x be the slice at one level, which costs c to resume and serves from age t to age t'. Then

    E[x^n] = E[(c + S - t)^n; t < S <= t'] + (c + t' - t)^n P(S > t')   for n = 1 and 2,
    E[X_j^2] = E[X_(j-1)^2] + 2 a_(j-1) E[x_j] + E[x_j^2].

`slice_moments` and `merged_square_step` in `kvproof.theory.queue.slices` compute these from the tail moments
E[S^n; S > age].

Source. Derived here.

Symbols.
- S: a job's service time, which includes its slowdown but no resume cost.
- x_r: the time for which a job holds the server at level r, which is 0 if it never gets there.
- X_j = x_1 + ... + x_j.
- a_j: the value of X_j for a job that passes level j.
- u, v, epsilon: gaps between ages, of which only epsilon must be positive.

Argument. The formulas are linear in the distribution of S, so it is enough to check a single size. That size
ends before the slice, ends in it, or passes it. Only a job that reaches level j has x_j > 0, and it has
X_(j-1) = a_(j-1).

The machine proves the three cases and the linearity. It also compares E[X_j] with a simulation.
"""

from collections.abc import Callable, Iterator, Sequence

import sympy

from kvproof.evidence.toolkit import (
    WHOLE,
    Case,
    Claim,
    Mutant,
    Origin,
    Prediction,
    Simulation,
    Symbolic,
    Verdict,
    equal,
)
from kvproof.proofs.queue.support.notation import MlptSystem
from kvproof.proofs.queue.support.workloads import SMOOTH
from kvproof.proofs.support.sums import Index, total
from kvproof.sim.queue.outcomes import Replications
from kvproof.theory.numbers.systems import Value
from kvproof.theory.queue import slices

c, t, u, v = sympy.symbols("c t u v", nonnegative=True)
epsilon = sympy.Symbol("epsilon", positive=True)

# E[x] and E[x^2], from the resume cost, the two ages, and the tail moments at each of them.
SliceMoments = Callable[[Value, Value, Value, Sequence[Value], Sequence[Value]], tuple[Value, Value]]

_NO_TAIL = (0, 0, 0)


def moments_at(
    system: MlptSystem, r: Index, formula: SliceMoments = slices.slice_moments
) -> tuple[Value, Value]:
    """E[x_r] and E[x_r^2]."""
    cost = system.c(r - 1)
    start = system.t(r - 1)
    before = [system.tail(n, r - 1) for n in range(3)]
    if r == system.k:
        # No job passes the last level, so its end does not matter.
        return formula(cost, start, start, before, _NO_TAIL)
    after = [system.tail(n, r) for n in range(3)]
    return formula(cost, start, system.t(r), before, after)


def mean_X(system: MlptSystem, j: Index, formula: SliceMoments = slices.slice_moments) -> Value:
    """E[X_j]."""
    return system.sum_over_levels(lambda r: moments_at(system, r, formula)[0], last=j)


def holds_for_every_distribution(formula: SliceMoments) -> Iterator[Case]:
    yield from _single_sizes(formula)
    yield from _linearity(formula)


def _single_sizes(formula: SliceMoments) -> Iterator[Case]:
    def powers(size: Value) -> list[Value]:
        return [size**n for n in range(3)]

    inside = t + epsilon
    beyond = t + u + epsilon
    # For each place of the size: the formula's moments, and the slice itself.
    cases = {
        "S <= t_(r-1)": (formula(c, t, t + v, _NO_TAIL, _NO_TAIL), 0),
        "t_(r-1) < S <= t_r": (formula(c, t, inside + v, powers(inside), _NO_TAIL), c + epsilon),
        "S > t_r": (formula(c, t, t + u, powers(beyond), powers(beyond)), c + u),
    }
    for name, ((mean, square), x) in cases.items():
        yield equal(f"E[x], {name}", mean, x)
        yield equal(f"E[x^2], {name}", square, x**2)
        # Here v stands for a_(r-1).
        yield equal(f"E[X^2], {name}", slices.merged_square_step(v, mean, square), (v + x) ** 2 - v**2)


def _linearity(formula: SliceMoments) -> Iterator[Case]:
    """A distribution enters through six tail moments: three at each end of the slice."""

    def moments(tails: Sequence[Value]) -> tuple[Value, Value]:
        return formula(c, t, t + v, tails[:3], tails[3:])

    def mixed(ones: Sequence[Value], others: Sequence[Value]) -> list[Value]:
        return [u * one + (1 - u) * other for one, other in zip(ones, others, strict=True)]

    first = sympy.symbols("A:6")
    second = sympy.symbols("B:6")
    of_mixture = moments(mixed(first, second))
    mixture_of_moments = mixed(moments(first), moments(second))
    for left, right in zip(of_mixture, mixture_of_moments, strict=True):
        yield equal("linear in the distribution", left, right)


def matches_the_simulation(formula: SliceMoments, runs: Replications) -> Iterator[Prediction]:
    """A job that ends by level j has X_j equal to all its time, and one that passes it has X_j = a_j."""
    system = SMOOTH.system
    held = runs.service + runs.overhead
    for level in range(1, system.k + 1):
        observed = runs.per_job(held[:, :level])
        if level < system.k:
            a_j = system.t(level) + total(system.c, 1, level - 1)
            observed = observed + a_j * runs.per_job(runs.jobs[:, level:])
        yield Prediction(f"E[X_{level}]", mean_X(system, level, formula), observed)


SLICE_MOMENTS = Claim(
    id="queue.mlpt.slice-moments",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement=(
        "The library's formulas give E[x_r], E[x_r^2] and E[X_j^2] from the tail moments of the service "
        "time S. Here x_r is the time for which a job holds the server at level r, and "
        "X_j = x_1 + ... + x_j."
    ),
    assumptions=["E[S^2] is finite."],
    expected=Verdict.PROVED,
    formula=slices.slice_moments,
    checks=[
        Symbolic(
            "every size distribution, level and cost",
            holds_for_every_distribution,
            where=[u < t],
            proves=(WHOLE,),
        ),
        Simulation(SMOOTH.name, SMOOTH.sample, matches_the_simulation),
    ],
    mutants=[Mutant("leaves the cost out of the slice", lambda cost, *rest: slices.slice_moments(0, *rest))],
)

CLAIMS = (SLICE_MOMENTS,)
