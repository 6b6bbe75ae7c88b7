"""For whole requests, the two loops that look for a cycle agree with the reference loop.

- The exact run, `exact.run`, calls the reference loop and remembers each state by a digest.
- The loop of running totals, `whole.run`, is the fast simulator of whole requests.
- A cap with denominator q allows a sequence of whole admissions that repeats every q steps. The cap's phase
  is the time modulo q.

Both loops must take the reference loop's steps, and stop when the state and the phase first recur together.

Nothing here is proved. On random servers, the machine compares both with a plain search that calls the
reference loop and remembers each state in full.
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, Sample, equal
from kvproof.model.batching import BatchServer
from kvproof.proofs.batching.simulators.reference_loop import REFERENCE
from kvproof.proofs.batching.support.wording import described
from kvproof.proofs.batching.support.workloads import mix, whole_start
from kvproof.sim.batching import exact, reference, whole
from kvproof.sim.batching.exact import Trajectory

STEPS = 40

# The trajectories of the loop of running totals and of the exact run, from a mass for each stage.
Loops = Callable[[BatchServer, list[Fraction]], tuple[Trajectory, Trajectory]]


class ReferenceRun(NamedTuple):
    server: BatchServer
    start: list[Fraction]
    trajectory: Trajectory


def plain_search(server: BatchServer, start: list[Fraction]) -> Trajectory:
    phases = server.cap.denominator if server.cap else 1
    state = reference.from_cohorts(server, start)
    seen = [(0, state)]
    steps = []
    transient = None
    period = None
    for time in range(1, STEPS + 1):
        steps.append(reference.step(server, state, time - 1))
        state = steps[-1].state
        phase_and_state = (time % phases, state)
        if phase_and_state in seen:
            transient = seen.index(phase_and_state)
            period = time - transient
            break
        seen.append(phase_and_state)
    return Trajectory(
        completed=[step.completed[0] for step in steps],
        evicted=[step.evicted for step in steps],
        admitted=[step.admitted for step in steps],
        state=state,
        transient=transient,
        period=period,
    )


def reference_runs(seed: int, thorough: bool) -> list[ReferenceRun]:
    rng = random.Random(seed)
    repeats = 10 if thorough else 2
    caps = (None, Fraction(1, 3), Fraction(3, 2), Fraction(7, 5))
    runs = []
    for length, cap, looks_ahead in product((1, 2, 3, 5), caps, (False, True)):
        for _ in range(repeats):
            workload = mix(Fraction(rng.randint(0, 8), 2), length)
            memory = workload.largest + rng.randint(0, 50)
            server = BatchServer(workload, memory, cap, looks_ahead, integer=True)
            start = whole_start(rng, server)
            runs.append(ReferenceRun(server, start, plain_search(server, start)))
    return runs


def both_loops(server: BatchServer, start: list[Fraction]) -> tuple[Trajectory, Trajectory]:
    state = reference.from_cohorts(server, start)
    return whole.run(server, start, STEPS), exact.run(server, state, STEPS)


def match_the_plain_search(loops: Loops, runs: list[ReferenceRun]) -> Iterator[Case]:
    names = ("the loop of running totals", "the exact run")
    for server, start, expected in runs:
        setting = f"{described(server.workload)}, memory {server.memory} and cap {server.cap or 'none'}"
        for name, found in zip(names, loops(server, start), strict=True):
            for field, value in vars(expected).items():
                yield equal(
                    f"`{field}` in {name} against the reference loop, for {setting}",
                    getattr(found, field),
                    value,
                )


TRAJECTORIES = Claim(
    id="batching.simulator.trajectories",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement=(
        "For whole requests, the exact run and the loop of running totals take the reference loop's steps. "
        "They stop when the state first recurs together with the cap's phase, which is the time modulo the "
        "cap's denominator."
    ),
    uses=[REFERENCE.id],
    formula=both_loops,
    checks=[
        Observed(
            "random servers of four lengths, with and without fractional caps and look-ahead, for up to "
            f"{STEPS} steps",
            match_the_plain_search,
            Sample("whole servers", reference_runs),
        )
    ],
    mutants=[
        Mutant(
            "never looks ahead", lambda server, start: both_loops(replace(server, look_ahead=False), start)
        )
    ],
)
