"""A mix whose decode lengths have an odd gcd above 1 can be stable.

False statement. Such a mix is unstable at every input length. This project conjectured it from mixes of two
classes, for which it is still open (claim batching.roots.odd-gcd-for-pairs). It is true for long inputs
(claim batching.roots.gcd), and with an even gcd for all inputs (claim batching.roots.even-gcd).

Unstable means here that the characteristic polynomial has a root outside the unit circle, so that a small
departure from the equilibrium grows.

Counterexample. Take the input length 0 and the decode lengths 3 k, for k = 1 to n - 1. Make the share of the
length 3 k proportional to floor((n - k)^3 (k^2 + b) / k), but add e to that number for k = 1. With n = 2700,
b = 3300 and e = 133 * 10^13 the gcd is 3, and all 8,096 roots are strictly inside the circle. The machine
counts them by the argument principle, with proved bounds on every rounding error.

These numbers are finely tuned, so the example is no reason to expect a real workload with an odd gcd to be
stable.
"""

from collections.abc import Iterator
from fractions import Fraction

from kvproof.evidence.toolkit import Case, Certified, Claim, Origin, Verdict, less
from kvproof.model.batching import Workload, of_lengths
from kvproof.proofs.batching.classical import ROOT_COUNTING
from kvproof.proofs.batching.model.recurrence import RECURRENCE
from kvproof.proofs.batching.support.credits import ONCE_CONJECTURED
from kvproof.theory.batching.stability import root_counts


def tuned_mix(n: int, b: int, e: int) -> Workload:
    parts = {3 * k: (n - k) ** 3 * (k**2 + b) // k for k in range(1, n)}
    parts[3] += e
    total = sum(parts.values())
    return of_lengths(list(parts), [Fraction(part, total) for part in parts.values()], 0)


def has_a_root_that_is_not_inside(_: None) -> Iterator[Case]:
    workload = tuned_mix(n=2700, b=3300, e=133 * 10**13)
    outside, on_circle = root_counts(workload)
    yield less("0 against the roots outside or on the circle", 0, outside + on_circle).otherwise(
        f"A mix of {len(workload.classes):,} decode lengths with gcd {workload.gcd} is stable with input 0: "
        f"all {workload.length - 1:,} roots of its characteristic polynomial are inside the unit circle."
    )


ODD_GCD = Claim(
    id="batching.roots.odd-gcd",
    origin=Origin.CONJECTURE,
    source=ONCE_CONJECTURED,
    statement="A mix whose decode lengths have an odd gcd above 1 is unstable at every input length.",
    uses=[RECURRENCE.id, *ROOT_COUNTING],
    expected=Verdict.REFUTED,
    checks=[
        Certified(
            "the lengths 3 k for k = 1 to 2699, in the proportions floor((2700 - k)^3 (k^2 + 3300) / k) with "
            "133 * 10^13 added to the first",
            has_a_root_that_is_not_inside,
        )
    ],
)
