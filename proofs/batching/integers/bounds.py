"""With whole requests, the throughput lies between the worst cycle's, rounded down, and x*.

Result. With whole requests a run becomes periodic, with a throughput between floor(M / (l0 + L)) / L and x*.

Source. Derived here, with no claim to priority.

Symbols.
- l0, L, M: the input length, the decode length and the memory. A request holds at most l0 + L tokens.
- x* = M / (L (l0 + (L + 1) / 2)): the throughput of the fluid's equilibrium.

A run becomes periodic because there are finitely many states, and the upper bound is that of
claim batching.memory-bound. No argument is given for the lower bound. The machine only checks all three on
small servers, from empty.

False statement. Whole requests do at least as well as the fluid's worst cycle, whose throughput is M / (L
(l0 + L)). This is the lower bound without the rounding. It is a tempting guess, and is not attributed to
anyone.

Counterexample. With l0 = 2, L = 5 and M = 50, the fluid's worst cycle has the throughput 10/7. The machine
finds in the simulator that whole requests reach only 7/5 from empty.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, Verdict, asserted, at_most
from kvproof.model.batching import BatchServer
from kvproof.proofs.batching.cycles.single_cohort import worst
from kvproof.proofs.batching.model.memory_bound import MEMORY_BOUND
from kvproof.proofs.batching.support.credits import DERIVED, TEMPTING
from kvproof.proofs.batching.support.runs import until_periodic
from kvproof.proofs.batching.support.whole_requests import SERVERS, whole_server
from kvproof.proofs.batching.support.wording import described_server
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
    checks=[Observed(f"{len(SERVERS)} servers from empty, with L <= 7 and M < 120", hold_in_the_simulator)],
    mutants=[Mutant("does not round down", without_rounding)],
)


def reaches_the_fluid_worst(_: None) -> Iterator[Case]:
    server = whole_server(input_length=2, length=5, memory=50)
    yield at_most(
        "the throughput of the fluid's worst cycle against that of whole requests",
        fluid_worst(server),
        until_periodic(server).throughput,
    )


NEVER_BELOW_WORST = Claim(
    id="batching.integers.never-below-worst",
    origin=Origin.GUESS,
    source=TEMPTING,
    statement="Whole requests do at least as well as the fluid's worst cycle, which has a single cohort.",
    expected=Verdict.REFUTED,
    checks=[Observed("l0 = 2, L = 5 and M = 50, from empty", reaches_the_fluid_worst)],
)
