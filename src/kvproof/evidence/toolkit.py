"""Everything that a module of claims needs, in one import."""

from kvproof.evidence.arithmetic import Certified, Exact, Numeric, Ordered
from kvproof.evidence.check import WHOLE, Case, Sample, asserted, at_most, equal, less
from kvproof.evidence.claim import Claim, Mutant, classical
from kvproof.evidence.for_all import ForAll
from kvproof.evidence.prediction import Prediction
from kvproof.evidence.records import Origin, Verdict
from kvproof.evidence.searched import Searched
from kvproof.evidence.simulation import Observed, Simulation
from kvproof.evidence.symbolic import Symbolic

__all__ = [
    "WHOLE",
    "Case",
    "Certified",
    "Claim",
    "Exact",
    "ForAll",
    "Mutant",
    "Numeric",
    "Observed",
    "Ordered",
    "Origin",
    "Prediction",
    "Sample",
    "Searched",
    "Simulation",
    "Symbolic",
    "Verdict",
    "asserted",
    "at_most",
    "classical",
    "equal",
    "less",
]
