"""With one class, almost every start ends on the worst cycle, but not every start.

The worst cycle is the one with a single cohort (claim batching.cycles.worst). An orbit is named by its gaps,
which are the distances between its cohorts, and is stable if the server returns to it after a small
disturbance.

Result. Of one class's orbits only the worst is stable, and almost every start ends on it.

Source. The abstract of R. Ao, J. Dong, G. Luo and D. Simchi-Levi, "Service-Induced Congestion in
Memory-Constrained LLM Serving", arXiv:2606.15555.

Argument. A start stays on an orbit of several cohorts only if their masses are exactly in proportion to their
gaps. Otherwise it loses a cohort (claim batching.cycles.convergence). The machine does not check this
argument. It disturbs every orbit of the decode lengths 2 to 6 at each stage, and follows it in the simulator.
It does the same for random orbits, with other inputs and longer decode lengths.

False statement. Every start that is not on an orbit ends on the worst one. It is a tempting guess, and is not
attributed to anyone.

Counterexample. Take input 2, decode length 3 and memory 24. The masses (48/13, 24/13, 72/65) are on no orbit,
and one step takes them to (0, 48/13, 24/13), which is on the orbit with gaps (1, 2). The machine finds this
in the simulator, with everything scaled to the memory M = 1000.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

from kvproof.batch.orbits import Cycles
from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, Verdict, equal
from kvproof.proofs.batching.cycles.convergence import CONVERGENCE
from kvproof.proofs.batching.support.credits import PAPER, TEMPTING
from kvproof.proofs.batching.support.disturbances import (
    DISTURBED_ORBITS,
    DISTURBED_ORBITS_SCOPE,
    disturbed,
    numbered_orbit,
)
from kvproof.proofs.batching.support.orbits import final_gaps, nudged, one_class_server
from kvproof.proofs.batching.support.runs import until_periodic
from kvproof.proofs.batching.support.searches import trials
from kvproof.proofs.batching.support.wording import described_server, stable_or_not
from kvproof.proofs.batching.support.workloads import MEMORY
from kvproof.theory.batching.cycles import Cycle

StabilityRule = Callable[[Cycle], bool]


def disturbances_end_worst(stable: StabilityRule) -> Iterator[Case]:
    for length in range(2, 7):
        server = one_class_server(length)
        for orbit in Cycles(server):
            starts = [nudged(orbit.state, stage, Fraction(1, 997)) for stage in range(length)]
            endings = {final_gaps(server, start) for start in starts}
            yield equal(
                f"the prediction against simulated disturbances of the gaps {orbit.gaps}",
                stable_or_not(stable(orbit)),
                stable_or_not(endings == {orbit.gaps}),
            )
            yield equal(
                f"the endings after disturbing the gaps {orbit.gaps} against the worst cycle",
                endings,
                {(length,)},
            )


def wrong_ending(
    stable: StabilityRule, input_length: Fraction, length: int, orbit: int, stage: int
) -> str | None:
    server, cycle = numbered_orbit(input_length, length, orbit)
    run = until_periodic(server, disturbed(server, cycle, stage % length, Fraction(1, 997)))
    if run.period is None:
        return None  # It was cut off, so its ending is unknown.
    cohorts = sum(mass > 0 for mass in run.state[0])
    setting = f"For {described_server(server)}, a disturbance of the gaps {cycle.gaps}"
    if cohorts > 1:
        return f"{setting} ends with {cohorts} cohorts."
    if stable(cycle) and len(cycle.gaps) > 1:
        return f"{setting} ends with one cohort, though that orbit is called stable."
    return None


ONLY_WORST_IS_STABLE = Claim(
    id="batching.cycles.only-worst-is-stable",
    title="Only the worst cycle is stable",
    origin=Origin.PAPER,
    source=PAPER,
    statement=(
        "Of one class's orbits only the worst, which has a single cohort, is stable. Almost every start ends "
        "on it."
    ),
    uses=[CONVERGENCE.id],
    formula=lambda orbit: orbit.stable,
    checks=[
        Observed("every orbit for L <= 6, disturbed at each stage", disturbances_end_worst),
        trials(DISTURBED_ORBITS_SCOPE, wrong_ending, DISTURBED_ORBITS, evaluations=25),
    ],
    mutants=[
        Mutant("takes the fixed point to be stable too", lambda orbit: orbit.stable or orbit.period == 1),
        Mutant("takes every orbit to be stable", lambda orbit: True),
    ],
)

EXCEPTIONAL_START = tuple(Fraction(mass) * MEMORY / 24 for mass in ("48/13", "24/13", "72/65"))


def exceptional_start_ends_worst(_: None) -> Iterator[Case]:
    gaps = final_gaps(one_class_server(3), EXCEPTIONAL_START)
    yield equal("the gaps that this start ends on against those of the worst cycle", gaps, (3,)).otherwise(
        f"The run ends on the orbit with the gaps {gaps}, which has {len(gaps)} cohorts instead of one."
    )


EVERY_START_ENDS_WORST = Claim(
    id="batching.cycles.every-start-ends-worst",
    origin=Origin.GUESS,
    source=TEMPTING,
    statement=(
        "With one class, every start that is not on an orbit ends on the worst one, which has a single "
        "cohort."
    ),
    expected=Verdict.REFUTED,
    checks=[Observed("l0 = 2 and L = 3, from (48/13, 24/13, 72/65) M / 24", exceptional_start_ends_worst)],
)
