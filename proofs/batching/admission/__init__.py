"""Ways to avoid the loss from eviction: capping admissions, looking ahead, and mixing decode lengths."""

from kvproof.proofs.batching.admission import (
    higher_cap,
    higher_cap_for_one_class,
    look_ahead,
    mixing,
    rate_limit,
)

CLAIMS = (
    rate_limit.RATE_LIMIT,
    higher_cap.HIGHER_CAP,
    higher_cap_for_one_class.HIGHER_CAP_FOR_ONE_CLASS,
    look_ahead.LOOK_AHEAD,
    mixing.MIXING,
)
