"""A cycle with more cohorts can have a lower throughput.

False statement. Of two cycles of one class, the one with more occupied stages has the higher throughput. It
is a tempting guess, since one occupied stage is worst and all of them is best, and it is not attributed to
anyone.

A cycle's gaps are the distances between its occupied stages. Its throughput falls as the sum of the squared
gaps rises (claim batching.cycles.family).

Counterexample. With decode length 12, the gaps (6, 6) have the sum of squares 72, and (1, 1, 1, 9) have 84.
So two cohorts beat four. The machine runs both cycles in the simulator.
"""

from collections.abc import Iterator

from kvproof.evidence.toolkit import Case, Claim, Observed, Origin, Verdict, less
from kvproof.proofs.batching.support.credits import TEMPTING
from kvproof.proofs.batching.support.orbits import run_from_orbit


def four_cohorts_beat_two(_: None) -> Iterator[Case]:
    two = run_from_orbit((6, 6)).throughput
    four = run_from_orbit((1, 1, 1, 9)).throughput
    if two is not None and four is not None:
        yield less("the throughput of two cohorts against that of four", two, four).otherwise(
            f"Two cohorts with the gaps (6, 6) have the throughput {float(two):.3f}, but four with the gaps "
            f"(1, 1, 1, 9) have only {float(four):.3f}."
        )


MORE_COHORTS_ARE_BETTER = Claim(
    id="batching.cycles.more-cohorts-are-better",
    origin=Origin.GUESS,
    source=TEMPTING,
    statement="Of two cycles of one class, the one with more occupied stages has the higher throughput.",
    expected=Verdict.REFUTED,
    checks=[Observed("two cycles with l0 = 2, L = 12 and M = 1000", four_cohorts_beat_two)],
)
