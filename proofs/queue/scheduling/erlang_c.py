"""The mean response time of exponential sizes on several servers: the Erlang C formula.

Result. In an M/M/k queue under FCFS with a < k, a job waits with the probability

    P = w / (w + sum_(n<k) a^n / n!),  where w = a^k / (k! (1 - a / k)),

and the mean response time is m + P m / (k - a).

Source. A textbook result. This claim is that the library and the simulator follow it.

Symbols.
- k: the number of servers.
- m: the mean service time.
- a: the arrival rate times m, which is the mean number of busy servers.

Argument. The number of jobs is a birth-death chain, whose stationary probabilities are proportional to
a^n / n! up to n = k, and fall by the factor a / k for each further job. An arrival sees that distribution. If
all servers are busy, jobs leave at the rate k / m, and it waits as in an M/M/1 queue of that rate.

The machine does not check this argument. It compares the formula with a simulation, and with the library's
exact mean, which comes from a recursion in k.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Origin, Prediction, Simulation, equal
from kvproof.model.policy import fcfs
from kvproof.proofs.queue.classical import PASTA
from kvproof.proofs.queue.scheduling.support import MARGIN
from kvproof.proofs.queue.support.assumptions import STABLE
from kvproof.proofs.queue.support.workloads import Scenario
from kvproof.queue.construction import model
from kvproof.queue.formulas import solve
from kvproof.sim.queue.outcomes import Replications

# The mean response time, from k, a and m.
Mean = Callable[[int, Fraction, Fraction], Fraction]

_THREE_SERVERS = Scenario(
    "exponential sizes on 3 servers", model("exponential:2", arrival_rate="3/4", servers=3), fcfs(), 28_000
)


def mean_response(k: int, a: Fraction, m: Fraction, has_a_line: bool = True) -> Fraction:
    w = a**k / math.factorial(k) / (1 - a / k if has_a_line else 1)
    waits = w / (w + sum(a**n / math.factorial(n) for n in range(k)))
    return m + waits * m / (k - a)


def matches_the_simulation(formula: Mean, runs: Replications) -> Iterator[Prediction]:
    yield Prediction("E[T]", formula(3, Fraction(3, 2), Fraction(2)), runs.mean_response)


def matches_the_library(formula: Mean) -> Iterator[Case]:
    load = Fraction(19, 20)
    for k in (1, 2, 7, 200):
        solution = solve(model("exponential:3", load=load, servers=k))
        yield equal(f"E[T] on {k} servers", formula(k, k * load, Fraction(3)), solution.exact)


ERLANG_C = Claim(
    id="queue.scheduling.erlang-c",
    origin=Origin.SELF_CHECK,
    source="the textbook formula of Erlang",
    statement=(
        "Under FCFS on k servers, exponential service times of mean m have the mean response time m + P m / "
        "(k - a). Here a is the arrival rate times m, and P = w / (w + sum_(n<k) a^n / n!) with w = a^k / "
        "(k! (1 - a / k))."
    ),
    assumptions=[STABLE],
    uses=[PASTA.id],
    formula=mean_response,
    checks=[
        Simulation(_THREE_SERVERS.name, _THREE_SERVERS.sample, matches_the_simulation, MARGIN),
        Exact("the library's mean on 1 to 200 servers", matches_the_library),
    ],
    mutants=[
        Mutant("takes Erlang's loss probability for P", partial(mean_response, has_a_line=False)),
        Mutant("pools the servers into one that is k times as fast", lambda k, a, m: m / (k - a)),
    ],
)

CLAIMS = (ERLANG_C,)
