"""The function `stability` reports the roots of the characteristic polynomial correctly.

F is a workload's characteristic polynomial (claim batching.recurrence), and its spectral radius is the
largest modulus of a root. `stability` must call the workload stable only if every root is strictly inside the
unit circle. It must also give the numbers of roots outside and on the circle, and the spectral radius.

Nothing here is proved. For ten workloads, the machine compares the verdict with the Schur-Cohn test, and the
counts and the radius with FLINT's root isolation. A root counts as on the circle there if the ball of its
modulus holds 1.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from flint import arb

from kvproof.batch.spectrum import Stability, roots, stability
from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Numeric, Origin, equal
from kvproof.model.batching import Workload
from kvproof.proofs.batching.stability.root_counts import ROOT_COUNTS
from kvproof.proofs.batching.support.isolation import root_moduli
from kvproof.proofs.batching.support.wording import described, stable_or_not
from kvproof.proofs.batching.support.workloads import VARIED, mix
from kvproof.runtime.precision import arb_precision
from kvproof.theory.batching.formulas import characteristic_polynomial
from kvproof.theory.polynomial.count import schur_cohn

Reporter = Callable[[Workload], Stability]

WORKLOADS = (
    # The search for the radius changes at degree 16. These four are below it.
    *VARIED,
    # These four are above it.
    mix(3, 5, 19),
    mix(3, 12, 18),
    mix(900, 5, 19),
    mix(900, 12, 18),
    # These two have roots on the circle.
    mix(1, 2, 3),
    mix(0, 1, 2),
)


def precise_moduli(workload: Workload) -> list[arb]:
    with arb_precision(128):
        return root_moduli(workload)


def gives_the_counts(report: Reporter) -> Iterator[Case]:
    for workload in WORKLOADS:
        found = report(workload)
        stable = schur_cohn(characteristic_polynomial(workload))
        moduli = precise_moduli(workload)
        outside = sum(modulus > 1 for modulus in moduli)
        on_circle = sum(modulus.contains(1) for modulus in moduli)
        yield equal(
            "the reported against the true (verdict, roots outside, roots on the circle) "
            f"for {described(workload)}",
            (stable_or_not(found.stable), found.unstable_roots, found.unit_roots),
            (stable_or_not(stable), outside, on_circle),
        )


def gives_the_radius(report: Reporter, effort: int) -> Iterator[Case]:
    for workload in WORKLOADS:
        radius = max(map(float, precise_moduli(workload)))
        yield equal(
            f"the reported against the isolated radius for {described(workload)}",
            report(workload).spectral_radius,
            radius,
        )
        yield equal(
            f"the modulus of the first of `roots` against the isolated radius for {described(workload)}",
            abs(roots(workload)[0]),
            radius,
        )


def with_one_token_more(workload: Workload) -> Stability:
    return stability(Workload(tuple(replace(c, input=c.input + 1) for c in workload.classes)))


REPORT = Claim(
    id="batching.stability.report",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement=(
        "`stability` calls a workload stable only if every root of its characteristic polynomial F is "
        "strictly inside the unit circle, and gives the roots' counts and largest modulus."
    ),
    uses=[ROOT_COUNTS.id],
    formula=stability,
    checks=[
        Exact(
            f"{len(WORKLOADS)} workloads, two with roots on the circle, against isolated roots",
            gives_the_counts,
        ),
        Numeric("the spectral radii of those workloads", gives_the_radius, 1e-13),
    ],
    mutants=[Mutant("counts one token too many", with_one_token_more)],
)
