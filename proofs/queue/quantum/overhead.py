"""The resume costs that one job pays under equal quanta.

Result. With memory g(a) = a at age a, a job is demoted N = min(ceil(S / theta) - 1, k - 1) times, and pays
gamma theta N (N + 1) / 2. With floor(S / theta) in place of ceil(S / theta) - 1, this is false when S is a
multiple of theta.

Source. The count with the floor is in Section 4.3 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic
Memory Footprints and Costly Preemption", arXiv:2610.33923v1. The paper's sizes have a density, so the
multiples of theta have probability 0 there. They are common when sizes count tokens.

Model. One server runs MLPT with k levels and the quantum theta. A job that has not ended after r theta of
service, for r < k, is preempted and demoted to level r + 1. Lower-numbered levels go first.

Symbols.
- S: a job's service time, which includes its slowdown but no resume cost.
- gamma: the resume cost for each unit of memory. The r-th demotion costs gamma r theta.

Argument.
1. By equation (9), which is claim queue.mlpt.effective-service, the job is demoted at each threshold r < k
   that has r theta < S.
2. Those are exactly the r from 1 to N.
3. Their costs add up to gamma theta N (N + 1) / 2, by induction on N.

The machine decides steps 2 and 3 for all values of their symbols. It also compares both counts with lone jobs
in the reference loop.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import product

import sympy

from kvproof.evidence.toolkit import (
    Case,
    Claim,
    Exact,
    ForAll,
    Mutant,
    Origin,
    Verdict,
    equal,
)
from kvproof.model.policy import mlpt
from kvproof.proofs.queue.effective_service import EFFECTIVE_SERVICE
from kvproof.proofs.queue.support.assumptions import MEMORY_IS_AGE, SERVICE_CLOCK
from kvproof.proofs.queue.support.chain import THREE_SIZES
from kvproof.sim.queue import reference
from kvproof.theory.numbers.systems import Value

S, gamma, theta = sympy.symbols("S gamma theta", positive=True)
k, r = sympy.symbols("k r", integer=True, positive=True)
N = sympy.Symbol("N", integer=True, nonnegative=True)

# The number of thresholds that a job passes, from S / theta.
Count = Callable[[Value], Value]


def overhead(gamma: Value, theta: Value, demotions: Value) -> Value:
    return gamma * theta * demotions * (demotions + 1) / 2


def count_by_ceiling(ratio: Value) -> Value:
    return sympy.ceiling(ratio) - 1


def matches_lone_jobs(count: Count) -> Iterator[Case]:
    quantum = 2
    for levels, halves in product((4, 99), range(1, 25)):
        size = Fraction(halves, 2)
        (job,) = reference.run(THREE_SIZES, mlpt(quantum, levels), [0], [size])
        demotions = min(count(sympy.Rational(size / quantum)), levels - 1)
        predicted = overhead(sympy.Rational(THREE_SIZES.gamma), quantum, demotions)
        yield equal(f"S = {size} and k = {levels}", predicted, job.overhead).otherwise(
            f"With theta = {quantum}, gamma = {float(THREE_SIZES.gamma):g} and k = {levels}, a lone job of "
            f"service time {float(size):g} pays {float(job.overhead):g} in resume costs, while the formula "
            f"gives {float(predicted):g}."
        )


WITH_FLOOR = Claim(
    id="queue.mlpt.overhead-by-floor",
    title="A job is demoted floor(S / theta) times",
    origin=Origin.PAPER,
    source="Section 4.3, for sizes with atoms",
    statement=(
        "With k levels and the quantum theta, a job of service time S is demoted N = min(floor(S / theta), "
        "k - 1) times. It pays gamma theta N (N + 1) / 2, where resuming at age a costs gamma a."
    ),
    expected=Verdict.REFUTED,
    formula=sympy.floor,
    checks=[
        Exact(
            "lone jobs in the reference loop; under the paper's density such sizes have probability 0",
            matches_lone_jobs,
        )
    ],
)


def counts_and_sums(count: Count) -> list[sympy.Basic]:
    is_demoted = sympy.And(r * theta < S, r < k)
    is_counted = r <= sympy.Min(count(S / theta), k - 1)
    costs = sympy.Sum(gamma * r * theta, (r, 1, N))
    return [sympy.Equivalent(is_demoted, is_counted), sympy.Eq(costs, overhead(gamma, theta, N))]


OVERHEAD = Claim(
    id="queue.mlpt.overhead",
    origin=Origin.NEW,
    source="Section 4.3, repaired",
    statement=(
        "With k levels and the quantum theta, a job of service time S is demoted "
        "N = min(ceil(S / theta) - 1, k - 1) times. It pays gamma theta N (N + 1) / 2, where resuming at "
        "age a costs gamma a."
    ),
    assumptions=[
        MEMORY_IS_AGE,
        SERVICE_CLOCK,
    ],
    uses=[EFFECTIVE_SERVICE.id],
    expected=Verdict.PROVED,
    formula=count_by_ceiling,
    checks=[
        ForAll(counts_and_sums),
        Exact("48 lone jobs in the reference loop", matches_lone_jobs),
    ],
    mutants=[
        Mutant("takes the floor", sympy.floor),
        Mutant(
            "counts each threshold a quarter of a quantum late",
            lambda ratio: count_by_ceiling(ratio - sympy.Rational(1, 4)),
        ),
    ],
)

CLAIMS = (WITH_FLOOR, OVERHEAD)
