"""What becomes of claims where there is no Coq. No stored result ever stands in for it."""

from collections.abc import Sequence
from dataclasses import replace

from kvproof.evidence.check import Check
from kvproof.evidence.claim import Claim
from kvproof.evidence.graph import with_premises
from kvproof.evidence.kernel.check import Kernel, kernel_checks
from kvproof.evidence.records import Verdict


def without_coq(claims: Sequence[Claim]) -> list[Claim]:
    """The claims with their other checks, and what those can earn. Every premise must be among them."""
    needing = needing_coq(claims)
    return [
        replace(
            claim,
            checks=_other_checks(claim),
            expected=Verdict.SUPPORTED if claim.id in needing else claim.expected,
        )
        for claim in claims
    ]


def without_its_proof_in_coq(claim: Claim) -> Claim:
    """The claim with its other checks. It is for examining, since what it expects is left as it was."""
    return replace(claim, checks=_other_checks(claim))


def _other_checks(claim: Claim) -> list[Check]:
    return [check for check in claim.checks if not isinstance(check, Kernel)]


def needing_coq(known: Sequence[Claim]) -> set[str]:
    """The ids of the claims that expect to be proved, but can at best be supported without Coq."""
    needing: set[str] = set()
    supported = {claim.id for claim in known if claim.expected is Verdict.SUPPORTED}
    for claim in with_premises(known, known):
        if claim.expected is not Verdict.PROVED:
            continue
        if needing.intersection(claim.uses):
            needing.add(claim.id)
        elif kernel_checks(claim):
            covered = {part for check in _other_checks(claim) for part in check.proves}
            # Coq's proof takes no premise for granted, but the other proofs do.
            if not covered.issuperset(claim.parts) or supported.intersection(claim.uses):
                needing.add(claim.id)
    return needing
