"""A wide spread of decode lengths restores more throughput than coprime lengths do.

Result. Below the threshold, the spread of pooled lengths restores more throughput than their being coprime
does.

Source. The policy of pooling different lengths on one server is known from accounts of R. Ao, J. Dong, G. Luo
and D. Simchi-Levi, "Service-Induced Congestion in Memory-Constrained LLM Serving", arXiv:2606.15555.

Terms.
- The threshold: the least integer from which every common integer input length is stable.
- The spread: the range of the decode lengths. Of two pools with the same range, the one with more lengths has
  the greater spread.
- x*: the equilibrium's throughput.

This is an observation, with no argument. The machine runs four pools with the input 100 and a mean decode
length of about 100 in the simulator, from empty. It checks that their shares of x* rise with their spread,
and that the widest reaches 99.9%. So the lengths 50 and 150, whose gcd is 50, beat the coprime 100 and 101.

The widest pool is stable at this input, as its threshold is 24. The other three are unstable.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise

from kvproof.batch.ensembles import simulate_many
from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, less
from kvproof.model.batching import Workload
from kvproof.proofs.batching.attraction.pulse import PULSE
from kvproof.proofs.batching.support.credits import KNOWN
from kvproof.proofs.batching.support.workloads import MEMORY, mix
from kvproof.theory.batching.formulas import equilibrium

POOLS = {
    "100 alone": mix(100, 100),
    "100 and 101": mix(100, 100, 101),
    "50 and 150": mix(100, 50, 150),
    "50..150": mix(100, *range(50, 151)),
}

# A key by which the pools sort from the worst to the best.
Merit = Callable[[Workload], tuple[int, ...]]


def spread(workload: Workload) -> tuple[int, int]:
    """The range of the lengths, and then how many there are."""
    shortest = min(c.length for c in workload.classes)
    return workload.length - shortest, len(workload.classes)


@cache
def share_of_equilibrium(workload: Workload) -> float:
    throughput = float(simulate_many(workload, MEMORY, steps=9000).throughput[0])
    return throughput / float(equilibrium(workload, MEMORY))


def ranks_the_pools(merit: Merit) -> Iterator[Case]:
    ranked = sorted(POOLS, key=lambda name: merit(POOLS[name]))
    for worse, better in pairwise(ranked):
        yield less(
            f"the share of x* for the lengths {worse} against that for {better}",
            share_of_equilibrium(POOLS[worse]),
            share_of_equilibrium(POOLS[better]),
        )
    best = ranked[-1]
    yield less(
        f"0.999 against the share of x* for the lengths {best}", 0.999, share_of_equilibrium(POOLS[best])
    )


MIXING = Claim(
    id="batching.mixing",
    title="Mixing lengths restores throughput",
    origin=Origin.PAPER,
    source=f"{KNOWN}, for the policy",
    statement=(
        "With inputs below the stability threshold, the spread of the decode lengths that are pooled on a "
        "server restores more throughput than their being coprime does."
    ),
    uses=[PULSE.id],
    formula=spread,
    checks=[Observed(f"l0 = 100 from empty, with lengths {'; '.join(POOLS)}", ranks_the_pools)],
    mutants=[Mutant("ranks by the gcd first", lambda workload: (-workload.gcd, *spread(workload)))],
)
