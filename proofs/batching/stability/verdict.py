"""The library counts a workload's unstable roots correctly.

F is a workload's characteristic polynomial (claim batching.recurrence). `root_counts` gives the numbers of
its roots outside and on the unit circle. The equilibrium is stable if both are 0, and a small departure from
it grows if the first is positive.

Nothing here is proved. The machine compares the counts with the Schur-Cohn test and with FLINT's root
isolation for small workloads, and with the growth of a departure in the simulator for six.
"""

from collections.abc import Callable, Iterator
from itertools import combinations, product

from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Observed, Origin, equal
from kvproof.model.batching import Workload
from kvproof.proofs.batching.classical import ROOT_COUNTING, SCHUR_COHN
from kvproof.proofs.batching.model.recurrence import RECURRENCE
from kvproof.proofs.batching.support.departures import growth_rates
from kvproof.proofs.batching.support.isolation import root_moduli
from kvproof.proofs.batching.support.wording import described, growth_or_not, stable_or_not
from kvproof.proofs.batching.support.workloads import STABLE_AND_UNSTABLE, mix
from kvproof.theory.batching.formulas import characteristic_polynomial
from kvproof.theory.batching.stability import root_counts
from kvproof.theory.polynomial.count import schur_cohn

# The numbers of roots outside and on the circle.
RootCounter = Callable[[Workload], tuple[int, int]]


def small_workloads() -> Iterator[Workload]:
    for pair in combinations(range(1, 9), 2):
        for share, input_length in product(("1/2", "9/10"), (0, 1, 5, 40)):
            yield mix(input_length, *pair, share=share)
    yield mix(37, 6, 10, 15)
    yield mix(38, 6, 10, 15)


SMALL_WORKLOADS = tuple(small_workloads())


def matches_the_exact_tests(count: RootCounter) -> Iterator[Case]:
    for workload in SMALL_WORKLOADS:
        outside, on_circle = count(workload)
        yield equal(
            f"the verdict of the counts against that of Schur-Cohn for {described(workload)}",
            stable_or_not(outside + on_circle == 0),
            stable_or_not(schur_cohn(characteristic_polynomial(workload))),
        )
        yield equal(
            f"the counted against the isolated roots outside the circle for {described(workload)}",
            outside,
            sum(modulus > 1 for modulus in root_moduli(workload)),
        )


def predicts_growth(count: RootCounter) -> Iterator[Case]:
    for workload, rate in zip(STABLE_AND_UNSTABLE, growth_rates(*STABLE_AND_UNSTABLE), strict=True):
        outside, _ = count(workload)
        yield equal(
            f"the prediction against a simulated departure for {described(workload)}",
            growth_or_not(outside > 0),
            growth_or_not(rate > 0),
        )


def counts_at_long_inputs(workload: Workload) -> tuple[int, int]:
    lengths = [c.length for c in workload.classes]
    return root_counts(mix(10**6, *lengths))


VERDICT = Claim(
    id="batching.stability.verdict",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement=(
        "The library's count of the roots of the characteristic polynomial F outside and on the unit circle "
        "is right."
    ),
    uses=[RECURRENCE.id, SCHUR_COHN.id, *ROOT_COUNTING],
    formula=root_counts,
    checks=[
        Exact(
            f"{len(SMALL_WORKLOADS)} small workloads, against Schur-Cohn and isolated roots",
            matches_the_exact_tests,
        ),
        Observed("six workloads of one to three classes", predicts_growth),
    ],
    mutants=[Mutant("takes the inputs to be very long", counts_at_long_inputs)],
)
