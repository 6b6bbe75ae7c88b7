"""Where the roots of the characteristic polynomial lie, for a mix of several classes.

For long inputs the gcd of the decode lengths decides stability: read `unit_circle`, `drift` and `gcd` in
that order. `even_gcd`, `odd_gcd`, `odd_gcd_for_pairs` and `hazard` are about inputs of every length.
"""

from kvproof.proofs.batching.roots import (
    drift,
    even_gcd,
    gcd,
    hazard,
    longer_inputs,
    odd_gcd,
    odd_gcd_for_pairs,
    unequal_inputs,
    unit_circle,
)

CLAIMS = (
    unit_circle.UNIT_CIRCLE,
    drift.DRIFT,
    gcd.GCD,
    unequal_inputs.UNEQUAL_INPUTS,
    longer_inputs.LONGER_INPUTS_NEVER_HURT,
    even_gcd.EVEN_GCD,
    odd_gcd.ODD_GCD,
    odd_gcd_for_pairs.ODD_GCD_FOR_PAIRS,
    hazard.HAZARD,
)
