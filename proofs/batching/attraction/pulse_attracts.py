"""The pulse attracts nearby states if the workload that it scales to is stable.

Result. The pulse attracts nearby states if the workload with input l0 / g and decode lengths l_k / g is
stable.

Source. Derived here, with no claim to priority.

Symbols.
- l0, l_k, g: the input length, the decode lengths and their gcd.
- The pulse: the cycle with equal cohorts at every g-th stage. Seen every g steps it is the equilibrium of
  that scaled workload (claim batching.pulse.cycle), which is why the same condition should govern both.
- The threshold: the least integer from which every common integer input is stable for the lengths l_k / g.

Nothing here is proved in general. For three pairs of lengths, the machine solves exactly for the orbit, and
applies the Schur-Cohn test to its Jacobian. It does so where l0 / g is the threshold, and where it is one
less and the pulse must fail the test. It repeats the test on random pairs, shares and inputs. It also
compares the pulse's throughput with that of random starts in the simulator.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Origin, equal
from kvproof.proofs.batching.attraction.pulse import PULSE, pulse_state
from kvproof.proofs.batching.classical import ROOT_COUNTING, SCHUR_COHN
from kvproof.proofs.batching.support.credits import DERIVED
from kvproof.proofs.batching.support.random_starts import Throughput, ends_at
from kvproof.proofs.batching.support.searches import coprime_pairs, trials
from kvproof.proofs.batching.support.thresholds import least_input
from kvproof.proofs.batching.support.wording import described
from kvproof.proofs.batching.support.workloads import MEMORY, mix
from kvproof.theory.batching.cohorts import orbit_with_pivots
from kvproof.theory.batching.formulas import equilibrium, pulse_throughput, weights
from kvproof.theory.batching.stability import is_stable


def attracts_or_not(attracts: bool) -> str:
    return "attracts" if attracts else "does not attract"


def attracts_when_stable(throughput: Throughput) -> Iterator[Case]:
    for lengths in ((4, 14), (9, 12), (8, 20)):
        g = math.gcd(*lengths)
        threshold = least_input(tuple(length // g for length in lengths))
        for scaled_input in (threshold, threshold - 1):
            workload = mix(g * scaled_input, *lengths)
            state = pulse_state(workload, throughput(workload, MEMORY))
            # In the g steps of a pulse, the lowest occupied stage is 0, 1, ..., g - 1.
            orbit = orbit_with_pivots(weights(workload), MEMORY, range(g))
            yield equal(
                f"the predicted against the exact orbit for {described(workload)}",
                (state, attracts_or_not(scaled_input == threshold)),
                None if orbit is None else (orbit.state, attracts_or_not(orbit.attracting)),
            )


def fails_to_attract(
    throughput: Throughput, pair: tuple[int, int], share: str, g: int, excess: int
) -> str | None:
    """The input is g times the threshold plus `excess`, so l0 / g need not be whole."""
    l0 = g * least_input(pair, share) + excess
    if not is_stable(mix(Fraction(l0, g), *pair, share=share)):
        return None
    workload = mix(l0, *(g * length for length in pair), share=share)
    orbit = orbit_with_pivots(weights(workload), MEMORY, range(g))
    if orbit is None or orbit.state != pulse_state(workload, throughput(workload, MEMORY)):
        return f"For {described(workload)}, the predicted pulse is not an orbit."
    return None if orbit.attracting else f"For {described(workload)}, the pulse fails the test of attraction."


# These inputs are long enough for claim batching.pulse.attracts-globally, which shares the runs.
ENDS_AT_THE_PULSE = ends_at("three non-coprime pairs", (mix(12, 2, 4), mix(114, 4, 14), mix(90, 9, 12)))

PULSE_ATTRACTS = Claim(
    id="batching.pulse.attracts",
    origin=Origin.NEW,
    source=DERIVED,
    statement=(
        "Let g be the gcd of the decode lengths l_k, and l0 the input. The pulse, which is the cycle with "
        "equal cohorts at every g-th stage, attracts nearby states if the workload with input l0 / g and "
        "lengths l_k / g is stable."
    ),
    uses=[PULSE.id, SCHUR_COHN.id, *ROOT_COUNTING],
    formula=pulse_throughput,
    checks=[
        Exact(
            "the exact Jacobian of three pairs, on both sides of g times the threshold", attracts_when_stable
        ),
        ENDS_AT_THE_PULSE,
        trials(
            "pairs of lengths up to 6 g with g from 2 to 4, at three shares and 20 inputs",
            fails_to_attract,
            {"pair": coprime_pairs(6), "share": ["1/4", "1/2", "3/4"], "g": range(2, 5), "excess": range(20)},
            evaluations=30,
        ),
    ],
    mutants=[Mutant("expects the equilibrium's throughput", equilibrium)],
)
