"""An input length below the threshold can be stable.

False statement. For coprime decode lengths, no integer input length below the threshold is stable. This
project conjectured it from mixes of two classes, for which it is still open
(claim batching.threshold.monotone-for-pairs).

Terms.
- Stable: every root of the characteristic polynomial is strictly inside the unit circle.
- The threshold: the least integer from which every common integer input length is stable
  (claim batching.threshold.finite).

Counterexample. Give the decode lengths 5 to 11 the proportions 4:8:6:5:4:3:1. They are stable with input 0
and unstable with input 1, which puts 0 below their threshold. The machine finds this twice without rounding:
by the Schur-Cohn test, and by the library's count of the roots.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

from kvproof.evidence.toolkit import Case, Claim, Exact, Origin, Verdict, asserted
from kvproof.model.batching import Workload, of_lengths
from kvproof.proofs.batching.classical import ROOT_COUNTING, SCHUR_COHN
from kvproof.proofs.batching.support.credits import ONCE_CONJECTURED
from kvproof.theory.batching.formulas import characteristic_polynomial
from kvproof.theory.batching.stability import is_stable
from kvproof.theory.polynomial.count import schur_cohn

LENGTHS = range(5, 12)
PROPORTIONS = (4, 8, 6, 5, 4, 3, 1)


def counterexample(input_length: int) -> Workload:
    shares = [Fraction(part, sum(PROPORTIONS)) for part in PROPORTIONS]
    return of_lengths(LENGTHS, shares, input_length)


def passes_schur_cohn(workload: Workload) -> bool:
    return schur_cohn(characteristic_polynomial(workload))


def stays_stable(stable: Callable[[Workload], bool]) -> Iterator[Case]:
    if stable(counterexample(0)):
        yield asserted(
            stable(counterexample(1)),
            otherwise=(
                f"Decode lengths {LENGTHS[0]} to {LENGTHS[-1]} in the proportions "
                f"{':'.join(map(str, PROPORTIONS))} are stable with input 0, but unstable with input 1."
            ),
        )


MONOTONE = Claim(
    id="batching.threshold.monotone",
    origin=Origin.CONJECTURE,
    source=ONCE_CONJECTURED,
    statement=(
        "For coprime decode lengths, the threshold is the least integer from which every common integer "
        "input length is stable. No integer input length below it is stable."
    ),
    uses=[SCHUR_COHN.id, *ROOT_COUNTING],
    expected=Verdict.REFUTED,
    checks=[
        Exact("a mix of seven lengths, by the Schur-Cohn test", lambda _: stays_stable(passes_schur_cohn)),
        Exact("the same mix, by the count of its roots", lambda _: stays_stable(is_stable)),
    ],
)
