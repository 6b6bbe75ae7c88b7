"""Every way to ask the library for the mean response time gives the same value.

Result. In a stable queue, `solve`, curves over parameters, sympy expressions and the average of the means by
size all give the value of the slice form, which is the library's form of Theorem 4.5.

Source. This is a property of kvproof's own code.

Each route chooses its own levels, ages and number system. The machine compares it with the slice form
evaluated directly in fractions, with more levels than any job can reach in place of a cut-off. It does so for
one queue, in which every parameter is away from its default.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import product

from kvproof.evidence.toolkit import Case, Claim, Mutant, Numeric, Origin, equal
from kvproof.model.policy import Mlpt, mlpt
from kvproof.model.queue import CLOCKS, Load, MeanSizes, Queue
from kvproof.proofs.queue.support.assumptions import STABLE
from kvproof.queue import expression, mean_response
from kvproof.queue.construction import changed, model
from kvproof.queue.formulas import response_by_size, solve
from kvproof.theory.numbers.systems import Rationals, fraction
from kvproof.theory.queue import slices
from kvproof.theory.queue.service import server

_SHARES = {1: 0.5, 3: 0.25, 6: 0.25}
_PARAMETERS = {
    "arrival_rate": 0.04,
    "slowdown_at": 2,
    "beta": 0.4,
    "gamma": 0.1,
    "base_memory": 2,
    "alpha": 0.5,
}
_QUEUE = changed(model(_SHARES, arrival_rate=1), _PARAMETERS)
# The same queue, since E[L] = 11/4 and E[S] = 37/8.
_BY_LOAD = replace(_QUEUE, arrivals=Load(Fraction(37, 200)), slowdown_at=MeanSizes(Fraction(8, 11)))
# A curve that starts from this queue must replace every parameter to reach the first one.
_HALVED = changed(_QUEUE, {name: value / 2 for name, value in _PARAMETERS.items()})
_MORE_LEVELS_THAN_REACHED = 30


@cache
def direct_mean(queue: Queue, policy: Mlpt) -> Fraction:
    parameters = server(queue, Rationals())
    levels = min(policy.levels or _MORE_LEVELS_THAN_REACHED, _MORE_LEVELS_THAN_REACHED)
    ages = parameters.ar.array([policy.threshold(r) for r in range(levels)])
    mean, _ = slices.mean_response(parameters, slices.slices(parameters, ages, closed=True))
    return fraction(mean[0])


def matches_every_route(formula: Callable[[Queue, Mlpt], Fraction], effort: int) -> Iterator[Case]:
    for clock, quantum, levels in product(CLOCKS, (1, 2.5), ("3", "100", "inf")):
        queue = replace(_QUEUE, clock=clock)
        halved = replace(_HALVED, clock=clock)
        policy = mlpt(quantum, levels)
        found = {
            "solve": solve(queue, policy).mean_response,
            "solve, from the load": solve(replace(_BY_LOAD, clock=clock), policy).mean_response,
            "a curve in the rate": mean_response(queue, policy, arrival_rate=[0.01, 0.04])[1],
            "a curve in every parameter": float(
                mean_response(halved, mlpt(7, levels), quantum=quantum, **_PARAMETERS)
            ),
            "the mean over sizes": response_by_size(queue, policy, list(_SHARES)) @ list(_SHARES.values()),
        }
        if quantum == 2.5 and levels == "3":
            found["an expression"] = float(expression(queue, policy))
        for route, value in found.items():
            yield equal(f"{policy}, on the {clock} clock, by {route}", value, formula(queue, policy))


ROUTES = Claim(
    id="queue.mlpt.routes-agree",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement=(
        "`solve` from a rate or a load, curves over parameters, expressions and the average of the means by "
        "size all give the slice form's value for the mean response time."
    ),
    assumptions=[STABLE],
    formula=direct_mean,
    checks=[
        Numeric(
            "three slowed sizes on both clocks, with two quanta and 3, 100 and infinitely many levels "
            "(expressions with 3)",
            matches_every_route,
            1e-11,
        )
    ],
    mutants=[
        Mutant("stops at two levels", lambda queue, policy: direct_mean(queue, replace(policy, levels=2)))
    ],
)

CLAIMS = (ROUTES,)
