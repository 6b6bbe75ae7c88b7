"""Near the best quantum, lazy MLPT has almost the mean response time of MLPT.

Result. With infinitely many levels and lC = 3, 6 or 8 E[L], the ratio of the two means is within 1% of 1 at a
quantum near the best. Near the edge of the stable range of quanta, lazy MLPT is much better.

Source. Remark 1 and Figures 6 to 8 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory
Footprints and Costly Preemption", arXiv:2610.33923v1.

The queue is the paper's: Poisson arrivals at rate 0.0036, and sizes L from LogNormal(5, 0.9^2). Work slows
from rate 1 to rate beta at age lC, and resuming a job of age a costs gamma a. Unless they are varied,
beta = 0.39 and gamma = 0.1. MLPT with k levels demotes a job after each quantum of service, at most k - 1
times. Under lazy MLPT, a demoted job pays its resume cost only if another job has run since.

Argument. At these loads and quanta, another job has nearly always run in between. The machine does not check
this argument. It simulates both policies on the same jobs, for the queues of the three figures with
infinitely many levels, and finds each ratio within 1% of 1.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from kvproof.evidence.toolkit import Claim, Mutant, Origin, Prediction, Sample, Simulation
from kvproof.model.policy import Mlpt, mlpt
from kvproof.model.queue import Queue
from kvproof.proofs.queue.support.paper import mean_at, setup
from kvproof.proofs.queue.support.workloads import Scenario
from kvproof.queue.comparison import paired_gains

# For each lC / E[L], a quantum near the best.
_QUANTA = {3: 950, 6: 675, 8: 720}


def lazy_over_eager(queue: Queue, theta: float) -> float:
    return 1


def _draw_ratios(seed: int, thorough: bool) -> list[NDArray[np.float64]]:
    def means(memory: int, policy: Mlpt) -> NDArray[np.float64]:
        return Scenario(str(policy), setup(memory), policy, 20_000).run(seed, thorough).mean_response

    ratios = []
    for memory, theta in _QUANTA.items():
        lazy = means(memory, mlpt(theta, "inf", lazy=True))
        eager = means(memory, mlpt(theta, "inf"))
        ratios.append(1 - paired_gains(lazy, eager))
    return ratios


def matches_the_simulation(
    formula: Callable[[Queue, float], float], ratios: list[NDArray[np.float64]]
) -> Iterator[Prediction]:
    for (memory, theta), observed in zip(_QUANTA.items(), ratios, strict=True):
        yield Prediction(f"lC = {memory} E[L]", formula(setup(memory), theta), observed)


def _ratio_without_any_cost(queue: Queue, theta: float) -> float:
    return mean_at(replace(queue, gamma=Fraction(0)), None, theta) / mean_at(queue, None, theta)


LAZY_IS_CLOSE = Claim(
    id="queue.figure-6.lazy-is-close",
    title="Lazy MLPT is close to MLPT",
    origin=Origin.PAPER,
    source="Remark 1; Figs. 6 to 8",
    statement=(
        "Take the paper's queue with infinitely many levels, the slowdown at 3, 6 or 8 mean sizes, and a "
        "quantum near the best (950, 675 or 720). Lazy MLPT then has the mean response time of MLPT to "
        "within 1%. The lazy policy pays a resume cost only if another job has run in between."
    ),
    assumptions=["The quantum is well inside the stable range. Near its edge, lazy MLPT is much better."],
    formula=lazy_over_eager,
    checks=[
        Simulation(
            "the three figures' queues with k = inf, on the same jobs",
            Sample("lazy ratios", _draw_ratios),
            matches_the_simulation,
        )
    ],
    mutants=[Mutant("takes a lazy policy to pay nothing", _ratio_without_any_cost)],
)

CLAIMS = (LAZY_IS_CLOSE,)
