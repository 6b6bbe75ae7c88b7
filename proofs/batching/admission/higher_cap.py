"""A cap on admissions that is a little too high loses only a little throughput.

Result. As the cap rises above x*, throughput falls gradually towards that of greedy admission.

Source. Derived here, with no claim to priority.

Here x* is the equilibrium's throughput, and a cap of x* reaches it (claim batching.admission.rate-limit).
Greedy admission has no cap.

This is an observation, with no argument. The machine runs one class from empty in the simulator, with four
caps and with none. It checks that each does worse than the one before, and that a cap 1% too high keeps more
than 97% of x*.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import pairwise

from kvproof.batch.ensembles import simulate_many
from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, less
from kvproof.model.batching import Workload
from kvproof.proofs.batching.admission.rate_limit import RATE_LIMIT
from kvproof.proofs.batching.support.credits import DERIVED
from kvproof.proofs.batching.support.workloads import MEMORY, mix
from kvproof.theory.batching.formulas import equilibrium, pulse_throughput

WORKLOAD = mix(10, 40)
MULTIPLES = (1, 1.01, 1.1, 2)

# The cap that gives the highest throughput, from the workload and the memory.
BestCap = Callable[[Workload, Fraction], Fraction]


def falls_gradually(best_cap: BestCap) -> Iterator[Case]:
    caps = [float(best_cap(WORKLOAD, MEMORY)) * multiple for multiple in MULTIPLES]
    throughputs = simulate_many(WORKLOAD, MEMORY, steps=4000, cap=[*caps, None]).throughput
    shares = (throughputs / float(equilibrium(WORKLOAD, MEMORY))).tolist()
    yield less("0.97 against the share of x* that a cap 1% too high keeps", 0.97, shares[1])
    for multiple, (share, next_share) in zip(MULTIPLES, pairwise(shares), strict=True):
        yield less(f"the share of x* at the next higher cap against that at {multiple} x*", next_share, share)


HIGHER_CAP = Claim(
    id="batching.admission.higher-cap",
    origin=Origin.NEW,
    source=DERIVED,
    statement=(
        "As a cap on admissions rises above the equilibrium's throughput x*, throughput falls gradually "
        "towards that of greedy admission."
    ),
    uses=[RATE_LIMIT.id],
    formula=equilibrium,
    checks=[
        Observed(
            "l0 = 10 and L = 40 from empty, at 1, 1.01, 1.1 and 2 times x* and uncapped", falls_gradually
        )
    ],
    # For one class, the pulse is the worst cycle.
    mutants=[Mutant("starts from the worst cycle's throughput", pulse_throughput)],
)
