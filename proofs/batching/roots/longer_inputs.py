"""A longer input can make a stable workload unstable.

False statement. Lengthening one class's input keeps a stable workload stable. It is a tempting guess, since
a long enough common input makes coprime decode lengths stable, and it is not attributed to anyone.

A workload is stable if every root of its characteristic polynomial has modulus below 1, so that a small
departure from its equilibrium decays.

Counterexample. Decode lengths 2 and 7 in equal shares are stable with inputs (18, 18), but unstable with
(18, 100). The machine finds this twice: by the library's exact test, and by following a departure in the
simulator.
"""

from collections.abc import Callable, Iterator

from kvproof.evidence.toolkit import Case, Claim, Exact, Observed, Origin, Verdict, asserted
from kvproof.model.batching import Workload, of_classes
from kvproof.proofs.batching.support.credits import TEMPTING
from kvproof.proofs.batching.support.departures import growth_rates
from kvproof.theory.batching.stability import is_stable

EQUAL_INPUTS = of_classes(["18:2", "18:7"])
ONE_INPUT_LONGER = of_classes(["18:2", "100:7"])


def stays_stable(stable: Callable[[Workload], bool]) -> Iterator[Case]:
    if stable(EQUAL_INPUTS):
        yield asserted(
            stable(ONE_INPUT_LONGER),
            otherwise="Decode lengths 2 and 7 are stable with inputs (18, 18), but unstable with (18, 100).",
        )


def departure_decays(workload: Workload) -> bool:
    (rate,) = growth_rates(workload, steps=6000)
    return rate < 0


LONGER_INPUTS_NEVER_HURT = Claim(
    id="batching.roots.longer-inputs-never-hurt",
    origin=Origin.GUESS,
    source=TEMPTING,
    statement="Lengthening one class's input keeps a stable workload stable.",
    expected=Verdict.REFUTED,
    checks=[
        Exact("lengths 2 and 7", lambda _: stays_stable(is_stable)),
        Observed("the growth of a departure for lengths 2 and 7", lambda _: stays_stable(departure_decays)),
    ],
)
