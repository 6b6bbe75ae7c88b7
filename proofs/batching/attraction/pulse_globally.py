"""Conjecture: with long enough inputs, almost every start ends at the pulse's throughput.

Symbols.
- l_k, g: the decode lengths and their gcd.
- The pulse: the cycle with equal cohorts at every g-th stage (claim batching.pulse.cycle).
- T, the threshold: the least integer from which every common integer input is stable for the lengths l_k / g.

Long enough means at least 3 g (T + 1). The factor is a cautious guess: from g T on, the pulse attracts nearby
states (claim batching.pulse.attracts).

There is no proof. The machine compares the pulse's throughput with that of random full starts in the
simulator, for the same three pairs of lengths as that claim. It also searches lopsided starts for one that
ends on another orbit.
"""

from kvproof.evidence.toolkit import Claim, Mutant, Origin
from kvproof.proofs.batching.attraction.pulse_attracts import ENDS_AT_THE_PULSE, PULSE_ATTRACTS
from kvproof.proofs.batching.support.credits import OPEN
from kvproof.proofs.batching.support.endings import LONG_INPUT_FACTOR, search_of_endings
from kvproof.theory.batching.formulas import equilibrium, pulse_throughput

PULSE_ATTRACTS_GLOBALLY = Claim(
    id="batching.pulse.attracts-globally",
    origin=Origin.CONJECTURE,
    source=OPEN,
    statement=(
        "Let g be the gcd of the decode lengths l_k, and T the stability threshold of the lengths l_k / g. "
        f"With a common input of at least {LONG_INPUT_FACTOR} g (T + 1), almost every start ends at the "
        "throughput of the pulse, which is the cycle with equal cohorts at every g-th stage."
    ),
    uses=[PULSE_ATTRACTS.id],
    formula=pulse_throughput,
    checks=[ENDS_AT_THE_PULSE, search_of_endings(gcds=[2, 3], evaluations=40)],
    mutants=[Mutant("expects the equilibrium's throughput", equilibrium)],
)
