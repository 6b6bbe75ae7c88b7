"""With one level, the library's formula is the mean response time under FCFS.

Result. In a stable queue with E[S^2] finite, the library's formula for one level is

    E[T] = E[S] + lam E[S^2] / (2 (1 - lam E[S])).

Source. Section 3 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1, which uses this formula for its Figure 2.

Symbols.
- lam: the rate of the Poisson arrivals.
- lC, beta: the work after which a job's memory is full, and its rate from then on, with 0 < beta <= 1.
- S: a job's service time, which includes its slowdown but no resume cost.
- T: a job's response time, from its arrival to its end.

Argument. MLPT with one level is FCFS, and the queue is then M/G/1 with the service time S. The second term is
its mean wait, by the Pollaczek-Khinchine formula, which is quoted. The machine proves that the library's
formula is this one for every distribution, and compares it with a simulation.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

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
from kvproof.proofs.queue.classical import POLLACZEK_KHINCHINE
from kvproof.proofs.queue.slowdown.service_tails import SERVICE_TAILS
from kvproof.proofs.queue.support.assumptions import FINITE_SQUARE, STABLE
from kvproof.proofs.queue.support.workloads import SMOOTH_FCFS
from kvproof.sim.queue.outcomes import Replications
from kvproof.theory.numbers.systems import Floats, Symbols, Value
from kvproof.theory.queue import slices
from kvproof.theory.queue.service import Server, server
from kvproof.theory.queue.tails import abstract_tails

lam, lC, beta = sympy.symbols("lambda l_C beta", positive=True)


def one_level_mean(parameters: Server) -> Value:
    levels = slices.slices(parameters, parameters.ar.array([0]), closed=True)
    mean, _ = slices.mean_response(parameters, levels)
    return mean[0]


def _any_queue() -> Server:
    symbols = {"size": abstract_tails(), "arrival_rate": lam, "slowdown_at": lC, "beta": beta}
    return server(SMOOTH_FCFS.queue, Symbols(), symbols)


def is_pollaczek_khinchine(formula: Callable[[Server], Value]) -> Iterator[Case]:
    parameters = _any_queue()
    mean_S = parameters.service_moment(1)
    square_S = parameters.service_moment(2)
    yield equal("E[T]", formula(parameters), mean_S + lam * square_S / (2 * (1 - lam * mean_S)))


def _example() -> dict[sympy.Basic, object]:
    """A queue at which a false identity can be refuted. Its sizes L are exponential with mean 1."""
    x = sympy.Symbol("x")
    # M[n](x) is E[L^n; L > x].
    M = sympy.symbols("M_0:3", cls=sympy.Function)
    return {
        lam: "3/10",
        lC: "6/5",
        beta: "1/2",
        M[0]: sympy.Lambda(x, sympy.exp(-x)),
        M[1]: sympy.Lambda(x, (x + 1) * sympy.exp(-x)),
        M[2]: sympy.Lambda(x, (x**2 + 2 * x + 2) * sympy.exp(-x)),
    }


def matches_the_simulation(formula: Callable[[Server], Value], runs: Replications) -> Iterator[Prediction]:
    yield Prediction("E[T]", formula(server(SMOOTH_FCFS.queue, Floats())), runs.mean_response)


FCFS_RESPONSE = Claim(
    id="queue.fcfs.mean-response",
    title="The mean response time under FCFS",
    origin=Origin.PAPER,
    source="Section 3",
    statement=(
        "With one level, the library's formula is the mean response time under FCFS, E[T] = E[S] + lam "
        "E[S^2] / (2 (1 - lam E[S])). Here lam is the arrival rate, and S is a job's service time."
    ),
    assumptions=[STABLE, FINITE_SQUARE],
    uses=[POLLACZEK_KHINCHINE.id, SERVICE_TAILS.id],
    expected=Verdict.PROVED,
    formula=one_level_mean,
    checks=[
        Symbolic(
            "every stable queue",
            is_pollaczek_khinchine,
            points=[_example()],
            where=[lam * _any_queue().service_moment(1) < 1],
            proves=(WHOLE,),
        ),
        Simulation(SMOOTH_FCFS.name, SMOOTH_FCFS.sample, matches_the_simulation),
    ],
    mutants=[Mutant("ignores the slowdown", lambda parameters: one_level_mean(replace(parameters, lC=None)))],
)

CLAIMS = (FCFS_RESPONSE,)
