"""With several classes, a server can regain a cohort.

False statement. With several classes, a label that is empty stays empty. It is a tempting guess, since it
holds for one class (claim batching.cycles.support-shrinks), and it is not attributed to anyone.

The label of the mass at a stage is (stage - time) mod L, where L is the greatest decode length.

Counterexample. Take decode lengths 2 and 3 in equal shares with input 5, from empty. In step 3 the shorter
class of the first cohort completes. That frees memory, and a second cohort is admitted under an empty label.
The machine finds this in the simulator.
"""

from collections.abc import Iterator

from kvproof.evidence.toolkit import Case, Claim, Observed, Origin, Verdict
from kvproof.model.batching import BatchServer
from kvproof.proofs.batching.support.credits import TEMPTING
from kvproof.proofs.batching.support.labels import never_refilled
from kvproof.proofs.batching.support.workloads import MEMORY, mix


def stay_empty(_: None) -> Iterator[Case]:
    return never_refilled(BatchServer(mix(5, 2, 3), MEMORY), None, 12)


EMPTY_LABELS_IN_MIXES = Claim(
    id="batching.cycles.support-shrinks-in-mixes",
    origin=Origin.GUESS,
    source=TEMPTING,
    statement=(
        "Give the mass at each stage the label (stage - time) mod L, where L is the greatest decode length. "
        "With several classes, as with one, an empty label stays empty."
    ),
    expected=Verdict.REFUTED,
    checks=[Observed("lengths 2 and 3, from empty", stay_empty)],
)
