"""Conjecture: with long enough inputs, almost every start ends at the pulse's throughput.

Symbols.
- l_k, g: the decode lengths and their gcd.
- The pulse: the cycle with equal cohorts at every g-th stage (claim batching.pulse.cycle).
- The threshold: the least integer from which every common integer input is stable for the lengths l_k / g.

Long enough means well above g times the threshold, from which the pulse attracts nearby states
(claim batching.pulse.attracts).

There is no proof. The machine only compares the pulse's throughput with that of random starts in the
simulator, for three pairs of lengths. These are the same runs as for that claim.
"""

from kvproof.evidence.toolkit import Claim, Mutant, Origin
from kvproof.proofs.batching.attraction.pulse_attracts import ENDS_AT_THE_PULSE, PULSE_ATTRACTS
from kvproof.proofs.batching.support.credits import OPEN
from kvproof.theory.batching.formulas import equilibrium, pulse_throughput

PULSE_ATTRACTS_GLOBALLY = Claim(
    id="batching.pulse.attracts-globally",
    origin=Origin.CONJECTURE,
    source=OPEN,
    statement=(
        "Let g be the gcd of the decode lengths l_k. With inputs well above g times the stability threshold "
        "of the lengths l_k / g, almost every start ends at the throughput of the pulse, which is the cycle "
        "with equal cohorts at every g-th stage."
    ),
    uses=[PULSE_ATTRACTS.id],
    formula=pulse_throughput,
    checks=[ENDS_AT_THE_PULSE],
    mutants=[Mutant("expects the equilibrium's throughput", equilibrium)],
)
