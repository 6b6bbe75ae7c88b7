"""With whole requests, the throughput lies between the worst cycle's, rounded down, and x*.

Result. With whole requests a run becomes periodic, with a throughput between floor(M / (l0 + L)) / L and x*.

Source. Derived here, with no claim to priority.

Symbols.
- l0, L, M: the input length, the decode length and the memory. A request holds at most l0 + L tokens.
- x* = M / (L (l0 + (L + 1) / 2)): the throughput of the fluid's equilibrium.

Argument. A run becomes periodic because there are finitely many states, and the upper bound is that of
claim batching.memory-bound. For the lower bound, put K = floor(M / (l0 + L)).
1. Fewer than K requests leave room for another, so every step ends with at least K in the server.
2. Any K requests fit at every stage. Eviction takes the youngest first and stops once the rest fit, so it
   never takes one of the K oldest.
3. Those K complete within the next L steps. So every L steps complete at least K requests.

The machine does not check this argument. It checks the result on small servers from empty, and tries larger
ones from random starts.

False statement. Whole requests do at least as well as the fluid's worst cycle, whose throughput is M / (L
(l0 + L)). This is the lower bound without the rounding. It is a tempting guess, and is not attributed to
anyone.

Counterexample. With l0 = 2, L = 5 and M = 50, the fluid's worst cycle has the throughput 10/7. The machine
finds in the simulator that whole requests reach only 7/5 from empty.
"""

import random
from collections.abc import Callable, Iterator
from fractions import Fraction

from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, Verdict, asserted, at_most
from kvproof.model.batching import BatchServer
from kvproof.proofs.batching.cycles.single_cohort import worst
from kvproof.proofs.batching.model.memory_bound import MEMORY_BOUND
from kvproof.proofs.batching.support.credits import DERIVED, TEMPTING
from kvproof.proofs.batching.support.runs import until_periodic
from kvproof.proofs.batching.support.searches import trials
from kvproof.proofs.batching.support.whole_requests import SERVERS, whole_server
from kvproof.proofs.batching.support.wording import described_server, in_brackets
from kvproof.proofs.batching.support.workloads import whole_start
from kvproof.theory.batching.formulas import equilibrium

Bounds = Callable[[BatchServer], tuple[Fraction, Fraction]]


def throughput_bounds(server: BatchServer) -> tuple[Fraction, Fraction]:
    workload = server.workload
    lower = Fraction(server.memory // workload.largest, workload.length)
    return lower, equilibrium(workload, server.memory)


def fluid_worst(server: BatchServer) -> Fraction:
    return Fraction(worst(server.workload.classes[0].input, server.memory, server.workload.length))


def hold_in_the_simulator(bounds: Bounds) -> Iterator[Case]:
    for server in SERVERS:
        run = until_periodic(server)
        lower, upper = bounds(server)
        setting = described_server(server)
        yield asserted(run.period is not None, otherwise=f"no state recurs in the run for {setting}")
        yield at_most(f"the lower bound against the throughput for {setting}", lower, run.throughput)
        yield at_most(f"the throughput against the upper bound for {setting}", run.throughput, upper)


def outside_the_bounds(bounds: Bounds, input_length: int, length: int, spare: int, start: int) -> str | None:
    """The memory has `spare` tokens more than one request needs, and `start` numbers a random start."""
    server = whole_server(input_length, length, input_length + length + spare)
    masses = tuple(whole_start(random.Random(start), server))
    throughput = until_periodic(server, masses).throughput
    lower, upper = bounds(server)
    # A run that is cut off before a state recurs shows nothing.
    if throughput is None or lower <= throughput <= upper:
        return None
    return (
        f"For {described_server(server)}, a run from {in_brackets(masses)} ends at the throughput "
        f"{throughput}, which is not between {lower} and {upper}."
    )


def without_rounding(server: BatchServer) -> tuple[Fraction, Fraction]:
    _, upper = throughput_bounds(server)
    return fluid_worst(server), upper


BOUNDS = Claim(
    id="batching.integers.bounds",
    origin=Origin.NEW,
    source=DERIVED,
    statement=(
        "Let one class have input l0 and decode length L, and let M be the memory. With whole requests a run "
        "becomes periodic, with a throughput between floor(M / (l0 + L)) / L and the throughput x* of the "
        "fluid's equilibrium."
    ),
    uses=[MEMORY_BOUND.id],
    formula=throughput_bounds,
    checks=[
        Observed(f"{len(SERVERS)} servers from empty, with L <= 7 and M < 120", hold_in_the_simulator),
        trials(
            "random starts, with l0 <= 20, L <= 10 and M <= 430",
            outside_the_bounds,
            {"input_length": range(21), "length": range(1, 11), "spare": range(401), "start": range(10**6)},
            evaluations=100,
        ),
    ],
    mutants=[Mutant("does not round down", without_rounding)],
)


def reaches_the_fluid_worst(_: None) -> Iterator[Case]:
    server = whole_server(input_length=2, length=5, memory=50)
    fluid = fluid_worst(server)
    whole = until_periodic(server).throughput
    yield at_most("the fluid's worst throughput against that of whole requests", fluid, whole).otherwise(
        f"Whole requests end at the throughput {whole}, but the fluid's worst cycle has {fluid}."
    )


NEVER_BELOW_WORST = Claim(
    id="batching.integers.never-below-worst",
    origin=Origin.GUESS,
    source=TEMPTING,
    statement="Whole requests do at least as well as the fluid's worst cycle, which has a single cohort.",
    expected=Verdict.REFUTED,
    checks=[Observed("l0 = 2, L = 5 and M = 50, from empty", reaches_the_fluid_worst)],
)
