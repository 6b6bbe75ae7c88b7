"""With whole requests, a server of one class can regain a cohort.

False statement. With whole requests, a label that is empty stays empty. It is a tempting guess, since it
holds for a fluid (claim batching.cycles.support-shrinks), and it is not attributed to anyone.

The label of the requests at a stage is (stage - time) mod L, where L is the decode length.

Counterexample. Take input 2, decode length 3 and memory 24, from empty. In step 3 the first cohort is cut to
4 requests of 5 tokens. That leaves 4 tokens, in which a new request of 3 tokens is admitted under an empty
label. The machine finds this in the simulator.
"""

from collections.abc import Iterator

from kvproof.evidence.toolkit import Case, Claim, Observed, Origin, Verdict
from kvproof.proofs.batching.support.credits import TEMPTING
from kvproof.proofs.batching.support.labels import never_refilled
from kvproof.proofs.batching.support.whole_requests import whole_server


def stay_empty(_: None) -> Iterator[Case]:
    return never_refilled(whole_server(input_length=2, length=3, memory=24), None, 12)


EMPTY_LABELS = Claim(
    id="batching.integers.support-shrinks",
    origin=Origin.GUESS,
    source=TEMPTING,
    statement=(
        "Give the requests at each stage the label (stage - time) mod L, where L is the decode length. With "
        "whole requests, as with a fluid, an empty label stays empty."
    ),
    expected=Verdict.REFUTED,
    checks=[Observed("l0 = 2 and L = 3, from empty", stay_empty)],
)
