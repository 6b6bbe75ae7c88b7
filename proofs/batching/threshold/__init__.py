"""How long a common input must be for coprime decode lengths to be stable.

`crossing` gives the input lengths at which the verdict can change, and `finite` defines the threshold. The
rest are conjectures, an example and two false statements about it.
"""

from kvproof.proofs.batching.threshold import (
    crossing,
    finite,
    long_pairs,
    monotone,
    monotone_for_pairs,
    narrow,
    uniform,
    unstable_roots,
)

CLAIMS = (
    crossing.CROSSING,
    finite.THRESHOLD,
    long_pairs.CUBIC_LAW,
    narrow.NARROW,
    uniform.UNIFORM,
    monotone.MONOTONE,
    monotone_for_pairs.MONOTONE_FOR_PAIRS,
    unstable_roots.UNSTABLE_ROOTS_ONLY_FALL,
)
