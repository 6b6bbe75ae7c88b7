"""The library's formula for the tail moments of the service time.

Result. For n <= 3, with y = max(x, lC),

    E[S^n; L > x] = E[L^n; L > x] + E[(L / beta + lC (1 - 1/beta))^n - L^n; L > y].

`Server.service_tails` in `kvproof.theory.queue.service` expands the power into tail moments of L.

Source. Derived here.

Symbols.
- L: a job's size, which is the time that it would take at rate 1. E[Z; L > x] is the mean of Z times the
  indicator of L > x.
- lC, beta: the work after which a job's memory is full, and its rate from then on, with 0 < beta < 1.
- S = L + (1/beta - 1) max(L - lC, 0): the job's service time (claim queue.slowdown.service-time).
- x: any amount of work.
- u, v, w, epsilon: gaps between L, x and lC, of which only epsilon must be positive.

Argument. The formula is linear in the distribution of L, so it is enough to check a single size. The machine
proves the linearity, and the formula for each of the six orders of L, x and lC. It also compares n = 0 and
n = 1 with a simulation.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import permutations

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
from kvproof.proofs.queue.slowdown.service_time import SERVICE_TIME, service_time
from kvproof.proofs.queue.support.single_sizes import Tail, is_linear, point_mass
from kvproof.proofs.queue.support.workloads import SMOOTH, SMOOTH_FCFS
from kvproof.sim.queue.outcomes import Replications
from kvproof.theory.numbers.systems import Floats, Symbols, Value
from kvproof.theory.queue.service import Server, server
from kvproof.theory.queue.tails import Tails

beta, epsilon = sympy.symbols("beta epsilon", positive=True)
u, v, w = sympy.symbols("u v w", nonnegative=True)

# E[S^n; L > x] for n = 0 to 3, from the queue's parameters and x.
ServiceTails = Callable[[Server, Value], list[Value]]


def service_tails(parameters: Server, x: Value) -> list[Value]:
    return parameters.service_tails(x, 3)


def _symbolic_server(tail: Tail, lC: Value) -> Server:
    size = Tails(lambda n: tail(n, 0), tail)
    return server(SMOOTH_FCFS.queue, Symbols(), {"size": size, "slowdown_at": lC, "beta": beta})


def _in_order(order: tuple[str, ...]) -> dict[str, Value]:
    """General values of L, x and lC that rise in this order."""
    values = {}
    reached = sympy.S.Zero
    for name, gap in zip(order, (u, v, w), strict=True):
        # A tie with L counts as L <= the other age, so only the gap just below L must be positive.
        reached += epsilon if name == "L" else gap
        values[name] = reached
    return values


def holds_for_every_distribution(formula: ServiceTails) -> Iterator[Case]:
    for order in permutations(("L", "x", "lC")):
        values = _in_order(order)
        S = service_time(values["L"], values["lC"], beta)
        is_beyond_x = order.index("L") > order.index("x")
        moments = formula(_symbolic_server(point_mass(values["L"]), values["lC"]), values["x"])
        for n, moment in enumerate(moments):
            yield equal(f"{' <= '.join(order)}, n = {n}", moment, S**n if is_beyond_x else 0)

    def nth_moment(n: int, tail: Tail) -> Value:
        return formula(_symbolic_server(tail, lC=u), v)[n]

    for n in range(4):
        yield is_linear(f"n = {n}", partial(nth_moment, n))


def matches_the_simulation(formula: ServiceTails, runs: Replications) -> Iterator[Prediction]:
    """The jobs whose service time passes the threshold t_r are those that end after level r."""
    parameters = server(SMOOTH.queue, Floats())
    for r in range(1, 4):
        moments = formula(parameters, parameters.work_age(float(SMOOTH.policy.threshold(r))))
        yield Prediction(f"P(S > t_{r})", moments[0], runs.per_job(runs.jobs[:, r:]))
        yield Prediction(f"E[S; S > t_{r}]", moments[1], runs.per_job(runs.service[:, r:]))


SERVICE_TAILS = Claim(
    id="queue.slowdown.tail-moments",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement=(
        "For a job of size L and service time S, the library's formula gives E[S^n; L > x] from the tail "
        "moments of L, for any age x and n <= 3."
    ),
    assumptions=["E[L^n] is finite."],
    uses=[SERVICE_TIME.id],
    expected=Verdict.PROVED,
    formula=service_tails,
    checks=[
        Symbolic(
            "every size distribution and age", holds_for_every_distribution, where=[beta < 1], proves=(WHOLE,)
        ),
        Simulation(SMOOTH.name, SMOOTH.sample, matches_the_simulation),
    ],
    mutants=[
        Mutant("ignores the slowdown", lambda parameters, x: service_tails(replace(parameters, lC=None), x))
    ],
)

CLAIMS = (SERVICE_TAILS,)
