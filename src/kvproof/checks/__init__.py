"""What you need to state a claim of your own, and to run claims under pytest."""

from kvproof.checks.by_solver import solved
from kvproof.checks.ordering import beats
from kvproof.checks.statistical import sampled, simulated
from kvproof.checks.under_pytest import as_tests
from kvproof.evidence.toolkit import (
    WHOLE,
    Certified,
    Claim,
    Exact,
    ForAll,
    Mutant,
    Observed,
    Searched,
    Symbolic,
    at_most,
    classical,
    equal,
    less,
)

__all__ = [
    "WHOLE",
    "Certified",
    "Claim",
    "Exact",
    "ForAll",
    "Mutant",
    "Observed",
    "Searched",
    "Symbolic",
    "as_tests",
    "at_most",
    "beats",
    "classical",
    "equal",
    "less",
    "sampled",
    "simulated",
    "solved",
]
