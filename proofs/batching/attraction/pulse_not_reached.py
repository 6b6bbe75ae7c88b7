"""With short inputs, a mix can do worse than its pulse.

Observation. From an empty server, each of these ends more than 1% below the pulse's throughput: the decode
lengths 4 and 14 with input 0 or 6, and the lengths 9 and 12 with input 3. The shares are equal.

The pulse is the cycle with equal cohorts at every g-th stage, where g is the gcd of the decode lengths
(claim batching.pulse.cycle). These inputs are too short for claim batching.pulse.attracts to apply.

There is no argument, and other mixes with short inputs match their pulse or beat it. The machine makes the
three runs in the simulator.
"""

from collections.abc import Iterator

from kvproof.batch.ensembles import simulate_many
from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, less
from kvproof.proofs.batching.attraction.pulse import PULSE
from kvproof.proofs.batching.support.credits import OBSERVED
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
    source=OBSERVED,
    statement=(
        "The pulse is the cycle with equal cohorts at every g-th stage, where g is the gcd of the decode "
        "lengths. With short inputs, an empty server can end more than 1% below the pulse's throughput. It "
        "does so for the lengths 4 and 14 with input 0 or 6, and for 9 and 12 with input 3, in equal shares."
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
