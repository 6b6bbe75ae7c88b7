"""A stable equilibrium need not attract every start.

Result. Take the input length 1, and the decode lengths 1 and 6 in the shares 41/50 and 9/50. The equilibrium
is stable, and yet an orbit of period 7 with eviction also attracts. Its throughput is above x*, as eviction
shifts completions to the short class.

Source. Derived here, with no claim to priority.

False statement. If the equilibrium is stable, every start converges to it. This tempting guess is not
attributed to anyone, and the orbit refutes it. The input here is short, so it says nothing against the
results for long inputs of R. Ao, J. Dong, G. Luo and D. Simchi-Levi, "Service-Induced Congestion in
Memory-Constrained LLM Serving", arXiv:2606.15555.

Terms.
- x*: the equilibrium's throughput. The equilibrium is stable if all roots of the characteristic polynomial
  are strictly inside the unit circle.
- The pivot of a step: the lowest stage that is occupied after it, whose mass is set by the room that is left.

Argument.
1. With its pivot fixed a step is affine (claim batching.model.cohort-form). So the orbit with a given
   sequence of pivots solves a linear system. The sequence is read off a run from empty.
2. That orbit attracts if its pivots stay the same nearby, and the eigenvalues of its linear part are inside
   the unit circle.
3. All masses are in proportion to the memory M, so one value of M stands for all.

The machine does steps 1 and 2 in exact fractions at M = 1000, and quotes the Schur-Cohn test for both the
orbit and the equilibrium. It replays the orbit in the simulator for its period, evictions and throughput, and
checks that an empty server approaches it. Step 3 and the reason for the higher throughput are left to the
reader.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache

from kvproof.evidence.toolkit import (
    WHOLE,
    Case,
    Claim,
    Exact,
    Mutant,
    Observed,
    Origin,
    Verdict,
    asserted,
    at_most,
    equal,
    less,
)
from kvproof.model.batching import BatchServer
from kvproof.proofs.batching.classical import SCHUR_COHN
from kvproof.proofs.batching.model.cohort_form import COHORT_FORM
from kvproof.proofs.batching.support.credits import DERIVED, TEMPTING
from kvproof.proofs.batching.support.runs import cohorts, history, until_periodic
from kvproof.proofs.batching.support.wording import described, in_brackets
from kvproof.proofs.batching.support.workloads import MEMORY, Masses, mix
from kvproof.sim.batching.reference import Step
from kvproof.theory.batching.cohorts import Orbit, orbit_with_pivots, pivot
from kvproof.theory.batching.formulas import characteristic_polynomial, equilibrium, weights
from kvproof.theory.polynomial.count import schur_cohn

WORKLOAD = mix(1, 1, 6, share="41/50")
SERVER = BatchServer(WORKLOAD, MEMORY)
PERIOD = 7

Pivots = Callable[[], Sequence[int]]


@cache
def pivots_from_empty() -> tuple[int, ...]:
    """The shortest sequence of pivots that repeats through the last 60 of 300 steps from empty."""
    seen = [pivot(cohorts(SERVER, step.state)) for step in history(SERVER, None, 300)[-60:]]
    period = next(shift for shift in range(1, 30) if seen[shift:] == seen[:-shift])
    return tuple(seen[-period:])


def solved_orbit(pivots: Pivots) -> Orbit | None:
    return orbit_with_pivots(weights(WORKLOAD), MEMORY, pivots())


def equilibrium_is_stable() -> bool:
    return schur_cohn(characteristic_polynomial(WORKLOAD))


def last_period_from_empty() -> list[Step]:
    return history(SERVER, None, 700)[-PERIOD:]


def coexists(pivots: Pivots) -> Iterator[Case]:
    orbit = solved_orbit(pivots)
    yield asserted(equilibrium_is_stable(), otherwise="the equilibrium is unstable")
    yield asserted(orbit is not None and orbit.attracting, otherwise="no attracting orbit has these pivots")
    assert orbit is not None
    run = until_periodic(SERVER, orbit.state)
    yield equal(
        "the simulated against the stated (transient, period)", (run.transient, run.period), (0, PERIOD)
    )
    yield less("0 against the mass that the orbit evicts in a period", 0, run.per_period(run.evicted))
    yield less("x* against the orbit's throughput", equilibrium(WORKLOAD, MEMORY), run.throughput)


def distance(first: Masses, second: Masses) -> Fraction:
    return max(abs(a - b) for a, b in zip(first, second, strict=True))


def is_approached_from_empty(pivots: Pivots) -> Iterator[Case]:
    orbit = solved_orbit(pivots)
    yield asserted(orbit is not None, otherwise="no orbit has these pivots")
    assert orbit is not None
    nearest = min(distance(cohorts(SERVER, step.state), orbit.state) for step in last_period_from_empty())
    yield at_most("the distance from the orbit after 700 steps against its tolerance", float(nearest), 1e-8)


def cutting_one_stage_higher() -> list[int]:
    # A pivot of 0 is an admission, and cuts nothing.
    return [stage + 1 if stage > 0 else 0 for stage in pivots_from_empty()]


COEXISTING_ORBIT = Claim(
    id="batching.equilibrium.coexisting-orbit",
    origin=Origin.NEW,
    source=DERIVED,
    statement=(
        "With input 1 and decode lengths 1 and 6 in the shares 41/50 and 9/50, the equilibrium is stable, "
        "and yet an orbit of period 7 with eviction also attracts. It beats the equilibrium's throughput x*, "
        "as eviction shifts completions to the short class."
    ),
    uses=[COHORT_FORM.id, SCHUR_COHN.id],
    expected=Verdict.PROVED,
    formula=pivots_from_empty,
    checks=[
        Exact("that workload, at M = 1000 and so by scaling at every M", coexists, proves=(WHOLE,)),
        Observed("the orbit's approach from empty", is_approached_from_empty),
    ],
    mutants=[Mutant("cuts one stage higher", cutting_one_stage_higher)],
)


def orbit_ends_at_the_equilibrium(_: None) -> Iterator[Case]:
    orbit = solved_orbit(pivots_from_empty)
    if orbit is not None and equilibrium_is_stable():
        period = until_periodic(SERVER, orbit.state).period
        masses = in_brackets(f"{float(mass):.4g}" for mass in orbit.state)
        yield asserted(
            period == 1,
            otherwise=(
                f"The equilibrium is stable for {described(WORKLOAD)}, but in memory {MEMORY} a run from "
                f"masses of about {masses} repeats every {period} steps and never reaches it."
            ),
        )


def eviction_dies_out(_: None) -> Iterator[Case]:
    evicted = sum(step.evicted for step in last_period_from_empty())
    case = at_most("the mass still evicted against its tolerance", float(evicted), 1e-3)
    yield case.otherwise(
        f"From an empty memory of {MEMORY}, the server still evicts a mass of {float(evicted):.3g} in steps "
        "694 to 700."
    )


STABLE_IMPLIES_GLOBAL = Claim(
    id="batching.equilibrium.stable-implies-global",
    origin=Origin.GUESS,
    source=f"{TEMPTING}; the paper's regime of long inputs is untouched",
    statement="If the equilibrium is stable, every start converges to it.",
    expected=Verdict.REFUTED,
    checks=[
        Exact("an exact periodic orbit", orbit_ends_at_the_equilibrium),
        Observed("the same workload from empty", eviction_dies_out),
    ],
)
