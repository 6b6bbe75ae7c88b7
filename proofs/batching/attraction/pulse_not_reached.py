"""With short inputs, a mix typically does worse than its pulse.

Result. With inputs below g times the threshold, the throughput is typically lower than the pulse's.

Source. Derived here, with no claim to priority.

Symbols.
- l_k, g: the decode lengths and their gcd.
- The pulse: the cycle with equal cohorts at every g-th stage (claim batching.pulse.cycle).
- The threshold: the least integer from which every common integer input is stable for the lengths l_k / g.

This is an observation, with no argument. The machine runs three such workloads from empty in the simulator,
and checks that each ends more than 1% below the pulse.
"""

from collections.abc import Iterator

from kvproof.batch.ensembles import simulate_many
from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, less
from kvproof.proofs.batching.attraction.pulse import PULSE
from kvproof.proofs.batching.support.credits import DERIVED
from kvproof.proofs.batching.support.random_starts import Throughput
from kvproof.proofs.batching.support.wording import described
from kvproof.proofs.batching.support.workloads import MEMORY, mix
from kvproof.theory.batching.formulas import equilibrium, pulse_throughput


def falls_short(throughput: Throughput) -> Iterator[Case]:
    for workload in (mix(0, 4, 14), mix(6, 4, 14), mix(3, 9, 12)):
        reached = float(simulate_many(workload, MEMORY, steps=3000).throughput[0])
        yield less(
            f"the throughput from empty against 99% of the pulse's, for {described(workload)}",
            reached,
            0.99 * float(throughput(workload, MEMORY)),
        )


PULSE_NOT_REACHED = Claim(
    id="batching.pulse.is-not-always-reached",
    origin=Origin.NEW,
    source=DERIVED,
    statement=(
        "Let g be the gcd of the decode lengths l_k. With inputs below g times the stability threshold of "
        "the lengths l_k / g, throughput is typically lower than that of the pulse, which is the cycle with "
        "equal cohorts at every g-th stage."
    ),
    uses=[PULSE.id],
    formula=pulse_throughput,
    checks=[Observed("three non-coprime pairs with short inputs", falls_short)],
    mutants=[
        Mutant(
            "takes the pulse's throughput to be half of the equilibrium's",
            lambda workload, memory: equilibrium(workload, memory) / 2,
        )
    ],
)
