"""What the proofs about batching notice by themselves, without their spot checks."""

from dataclasses import replace

import pytest
import sympy

from kvproof.evidence.check import RunContext
from kvproof.evidence.examination import attempt
from kvproof.evidence.records import Outcome
from kvproof.proofs.batching.admission import look_ahead
from kvproof.proofs.batching.roots import gcd


def outcomes(claim, formula):
    return [attempt(check, formula, RunContext()).outcome for check in claim.checks if check.proves]


@pytest.mark.parametrize(
    "count", [lambda g: sympy.Min(g - 1, 5), lambda g: g, lambda g: sympy.floor(g / 2), lambda g: 0 * g]
)
def test_the_gcd_proof_refutes_a_wrong_count(count):
    assert Outcome.REFUTES in outcomes(gcd.GCD, replace(gcd.GCD.formula, roots_outside=count))


@pytest.mark.parametrize(
    "limit",
    [
        lambda M, held, weight: (M - held / 2) / weight,
        lambda M, held, weight: (M + 1 - held) / weight,
        lambda M, held, weight: M - held,
    ],
)
def test_the_look_ahead_invariant_refutes_a_rule_that_admits_too_much(limit):
    (invariant,) = (check for check in look_ahead.LOOK_AHEAD.checks if look_ahead.INVARIANT in check.proves)
    assert attempt(invariant, limit, RunContext()).outcome is Outcome.REFUTES
