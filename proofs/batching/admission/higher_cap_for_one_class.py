"""For one class, a cap on admissions that is a little too high loses only a little throughput.

Observation. Take one class with input 10 and decode length 40, from an empty server. Throughput falls from
each of the caps x*, 1.01 x*, 1.1 x* and 2 x* to the next, and is lowest with no cap. The cap 1.01 x* keeps
more than 97% of x*.

Here x* is the equilibrium's throughput, and a cap of x* reaches it (claim batching.admission.rate-limit).

There is no argument, and nothing is claimed for other workloads or caps. With two classes, throughput can
rise with the cap (claim batching.admission.higher-cap). The machine makes the five runs in the simulator.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import pairwise

from kvproof.batch.ensembles import simulate_many
from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, less
from kvproof.model.batching import Workload
from kvproof.proofs.batching.admission.rate_limit import RATE_LIMIT
from kvproof.proofs.batching.support.credits import OBSERVED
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


HIGHER_CAP_FOR_ONE_CLASS = Claim(
    id="batching.admission.higher-cap-for-one-class",
    origin=Origin.NEW,
    source=OBSERVED,
    statement=(
        "Let x* be the equilibrium's throughput for one class with input 10 and decode length 40. From an "
        "empty server, throughput falls as the cap on admissions goes through 1, 1.01, 1.1 and 2 times x*, "
        "and is lowest with no cap. The cap 1.01 x* keeps more than 97% of x*."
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
