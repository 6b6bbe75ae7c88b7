"""In four pools of decode lengths, a wide spread restores more throughput than coprime lengths do.

Observation. Take the input 100 and an empty server. The share of x* that it reaches rises through these pools
of decode lengths in equal shares: 100 alone, 100 and 101, 50 and 150, and all of 50..150. The first three are
unstable. The last is stable, and reaches 99.9% of x*.

Source. The policy of pooling different lengths on one server is known from accounts of R. Ao, J. Dong, G. Luo
and D. Simchi-Levi, "Service-Induced Congestion in Memory-Constrained LLM Serving", arXiv:2606.15555. The
pools and their ranking are this project's own.

Terms.
- Stable: every root of the characteristic polynomial is strictly inside the unit circle.
- The spread: the range of the decode lengths. Of two pools with the same range, the one with more lengths has
  the greater spread.
- x*: the equilibrium's throughput.

The pools have nearly the same mean length, and are listed by their spread. So the lengths 50 and 150, whose
gcd is 50, beat the coprime 100 and 101. The machine runs the four in the simulator, and tests their
stability exactly.

There is no argument, and spread does not rank all pools in this way: the coprime 57 and 143 do better than
the wider 50 and 150.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise

import numpy as np

from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Observed, Origin, equal, less
from kvproof.model.batching import BatchServer, Workload
from kvproof.proofs.batching.attraction.pulse import PULSE
from kvproof.proofs.batching.classical import ROOT_COUNTING
from kvproof.proofs.batching.support.credits import KNOWN
from kvproof.proofs.batching.support.wording import stable_or_not
from kvproof.proofs.batching.support.workloads import MEMORY, mix
from kvproof.sim.batching.ensemble import Ensemble
from kvproof.theory.batching.formulas import equilibrium
from kvproof.theory.batching.stability import is_stable

POOLS = {
    "100 alone": mix(100, 100),
    "100 and 101": mix(100, 100, 101),
    "50 and 150": mix(100, 50, 150),
    "50..150": mix(100, *range(50, 151)),
}
STEPS = 9000

# A key by which the pools sort from the worst to the best.
Merit = Callable[[Workload], tuple[int, ...]]


def spread(workload: Workload) -> tuple[int, int]:
    """The range of the lengths, and then how many there are."""
    shortest = min(c.length for c in workload.classes)
    return workload.length - shortest, len(workload.classes)


@cache
def shares_of_equilibrium() -> dict[str, float]:
    """For each pool, the throughput in the second half of a run from empty, over x*."""
    ensemble = Ensemble([BatchServer(workload, MEMORY) for workload in POOLS.values()], pooled=True)
    stages = max(workload.length for workload in POOLS.values())
    state = ensemble.from_cohorts(np.zeros((len(POOLS), stages)))
    completions = []
    for _ in range(STEPS):
        state, completed, _, _ = ensemble.step(state)
        completions.append(completed)
    throughputs = np.mean(completions[STEPS // 2 :], axis=0)
    return {
        name: float(throughput / equilibrium(POOLS[name], MEMORY))
        for name, throughput in zip(POOLS, throughputs, strict=True)
    }


def ranks_the_pools(merit: Merit) -> Iterator[Case]:
    shares = shares_of_equilibrium()
    ranked = sorted(POOLS, key=lambda name: merit(POOLS[name]))
    for worse, better in pairwise(ranked):
        yield less(
            f"the share of x* for the lengths {worse} against that for {better}",
            shares[worse],
            shares[better],
        )
    best = ranked[-1]
    yield less(f"0.999 against the share of x* for the lengths {best}", 0.999, shares[best])


def only_the_best_is_stable(merit: Merit) -> Iterator[Case]:
    best = max(POOLS.values(), key=merit)
    for name, workload in POOLS.items():
        yield equal(
            f"the stated against the exact verdict for the lengths {name}",
            stable_or_not(workload == best),
            stable_or_not(is_stable(workload)),
        )


MIXING = Claim(
    id="batching.mixing",
    origin=Origin.NEW,
    source=f"{KNOWN}, for the policy",
    statement=(
        "With input 100 and from an empty server, the share of the equilibrium's throughput x* rises with "
        "the spread of these four pools of decode lengths: 100 alone, 100 and 101, 50 and 150, and all of "
        "50..150. So among the first three, which are unstable, spread restores more than being coprime "
        "does. The last is stable, and reaches 99.9% of x*."
    ),
    uses=[PULSE.id, *ROOT_COUNTING],
    formula=spread,
    checks=[
        Observed(f"l0 = 100 from empty, with lengths {'; '.join(POOLS)}", ranks_the_pools),
        Exact("the stability of those pools", only_the_best_is_stable),
    ],
    mutants=[
        Mutant("ranks by the gcd first", lambda workload: (-workload.gcd, *spread(workload))),
        Mutant("prefers fewer lengths", lambda workload: (-len(workload.classes),)),
    ],
)
