"""The gains that the paper prints for Figures 6 to 8 are within its sampling error of the exact ones.

Result. Each of the seven printed gains is the exact one, up to the sampling error of the paper's protocol,
which is 8 runs of 100,000 jobs after a warm-up of 20,000.

Source. Figures 6 to 8 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1. `PRINTED_GAINS` in `support/paper.py` lists the seven.

The queue is the paper's: Poisson arrivals at rate 0.0036, and sizes L from LogNormal(5, 0.9^2). Work slows
from rate 1 to rate beta at age lC, and resuming a job of age a costs gamma a. Unless they are varied,
beta = 0.39 and gamma = 0.1. MLPT with k levels demotes a job after each quantum of service, at most k - 1
times. A policy's gain is the share by which it cuts the mean response time of FCFS.

The machine computes each gain from Theorem 4.5. It estimates the standard error of the paper's protocol from
many runs of the same length, and checks that the printed gain is within 5 standard errors.
"""

from collections.abc import Callable, Iterator

from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, Sample, at_most
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.solver.infinite_levels import INFINITE_LEVELS
from kvproof.proofs.queue.support.paper import (
    PRINTED_GAINS,
    PrintedGain,
    exact_gain,
    protocol_error,
    protocol_gains,
)


def _draw_standard_errors(seed: int, thorough: bool) -> list[float]:
    runs = 512 if thorough else 64
    return [protocol_error(protocol_gains(printed, runs, seed)) for printed in PRINTED_GAINS]


def within_sampling_error(
    formula: Callable[[PrintedGain], float], standard_errors: list[float]
) -> Iterator[Case]:
    for printed, standard_error in zip(PRINTED_GAINS, standard_errors, strict=True):
        gain = float(printed.gain)
        exact = formula(printed)
        label = f"{printed}: printed {gain:.1%}, exact {exact:.2%}; the gap against 5 standard errors"
        yield at_most(label, abs(gain - exact), 5 * standard_error)


GAINS_AS_PRINTED = Claim(
    id="queue.figure-6.printed-gains",
    title="The seven printed gains",
    origin=Origin.PAPER,
    source="Figs. 6 to 8",
    statement=(
        "The seven printed gains over FCFS are those of Theorem 4.5, or of its limit for infinitely many "
        "levels, up to the sampling error of the paper's 8 runs of 100,000 jobs."
    ),
    uses=[MEAN_RESPONSE.id, INFINITE_LEVELS.id],
    formula=exact_gain,
    checks=[
        Observed(
            "all seven, to 5 standard errors of that protocol",
            within_sampling_error,
            Sample("protocol", _draw_standard_errors),
        )
    ],
    mutants=[Mutant("divides the saving by MLPT's mean", lambda printed: 1 / (1 - exact_gain(printed)) - 1)],
)

CLAIMS = (GAINS_AS_PRINTED,)
