"""Judges every claim that draws random numbers under 20 other seeds. No verdict may change."""

import sys
from dataclasses import replace

from kvproof.evidence.suite import Suite
from kvproof.proofs.catalogue import CLAIMS

SEEDS = range(1, 21)


def random_part(claim):
    """The other checks and the premises do not depend on the seed, so they are left out to save time."""
    seeded = [check for check in claim.checks if getattr(check, "sample", None) or check.kind == "search"]
    return replace(claim, checks=seeded, uses=())


def outcomes(result):
    """What the verdict takes from these checks: their outcomes, and which mutants they refute."""
    refuted = [[item.outcome == "refutes" for item in mutant.evidence] for mutant in result.mutants]
    return (
        [item.outcome for item in result.evidence],
        [any(column) for column in zip(*refuted, strict=True)],
        list(map(any, refuted)),
    )


if __name__ == "__main__":
    claims = [part for part in map(random_part, CLAIMS) if part.checks]
    usual = None
    changed = 0
    closest = (0.0, "")
    for seed in (0, *(map(int, sys.argv[1:]) if sys.argv[1:] else SEEDS)):
        results = Suite(claims, dict, seed, False, "numba").run(claims).claims
        usual = usual or list(map(outcomes, results))
        for result, expected in zip(results, usual, strict=True):
            if outcomes(result) != expected:
                changed += 1
                print(f"seed {seed}: {result.id} differs: {outcomes(result)}, {result.scope}")
            for item in result.evidence:
                if item.outcome == "agrees" and item.gap is not None:
                    closest = max(closest, (item.gap + item.half_width, result.id))
        print(f"seed {seed} done", file=sys.stderr, flush=True)
    print(
        f"{len(claims)} claims, {changed} changes. At worst an interval reached {closest[0]:.0%} of its "
        f"margin, in {closest[1]}."
    )
    sys.exit(changed > 0)
