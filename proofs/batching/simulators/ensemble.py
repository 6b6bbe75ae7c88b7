"""The array simulator takes the same steps as the reference loop.

The array simulator, `Ensemble`, advances many fluid servers together in floats. Its pooled form keeps one
mass for each stage instead of one for each class and stage, and does not support look-ahead.

Nothing here is proved. The machine runs the reference loop on random servers, and has the array simulator
repeat every step but the first. Each step starts from the reference loop's exact state, because an unstable
server magnifies rounding. The error of a step is the sum of the absolute errors in the state and in the
masses completed, evicted and admitted.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import NamedTuple, Protocol

import numpy as np

from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, Sample, at_most
from kvproof.model.batching import BatchServer
from kvproof.proofs.batching.simulators.reference_loop import REFERENCE
from kvproof.proofs.batching.support.departures import Floats
from kvproof.proofs.batching.support.runs import cohorts
from kvproof.proofs.batching.support.wording import described
from kvproof.proofs.batching.support.workloads import VARIED, whole_start
from kvproof.sim.batching import reference
from kvproof.sim.batching.ensemble import Ensemble
from kvproof.sim.batching.reference import Step

STEPS = 16


class EnsembleMaker(Protocol):
    def __call__(self, servers: Sequence[BatchServer], *, pooled: bool) -> Ensemble: ...


class ReferenceRun(NamedTuple):
    server: BatchServer
    steps: list[Step]


def reference_runs(seed: int, thorough: bool) -> list[ReferenceRun]:
    rng = random.Random(seed)
    repeats = 10 if thorough else 2
    runs = []
    for workload, capped, looks_ahead in product(VARIED, (False, True), (False, True)):
        for _ in range(repeats):
            cap = Fraction(rng.randint(4, 24), 4) if capped else None
            memory = workload.largest * workload.length * rng.randint(1, 4)
            server = BatchServer(workload, memory, cap, looks_ahead)
            runs.append(ReferenceRun(server, reference.history(server, whole_start(rng, server), STEPS)))
    return runs


def padded_states(runs: Sequence[ReferenceRun], time: int, pooled: bool) -> Floats:
    """The exact states at one time, as an array by server, class and stage that is padded with zeros."""
    classes = 1 if pooled else max(len(run.server.workload.classes) for run in runs)
    stages = max(run.server.workload.length for run in runs)
    array = np.zeros((len(runs), classes, stages))
    for i, run in enumerate(runs):
        state = run.steps[time].state
        rows = (cohorts(run.server, state),) if pooled else state
        for k, row in enumerate(rows):
            array[i, k, : len(row)] = row
    return array


def repeats_the_steps(make: EnsembleMaker, runs: list[ReferenceRun], pooled: bool) -> Iterator[Case]:
    ensemble = make([run.server for run in runs], pooled=pooled)
    form = "pooled" if pooled else "unpooled"
    exact_states = [padded_states(runs, time, pooled) for time in range(STEPS)]
    for time in range(1, STEPS):
        state, *masses = ensemble.step(exact_states[time - 1])
        exact_steps = [run.steps[time] for run in runs]
        exact_masses = np.array(
            [(sum(step.completed), step.evicted, step.admitted) for step in exact_steps], dtype=float
        )
        state_errors = np.abs(state - exact_states[time]).sum(axis=(1, 2))
        mass_errors = np.abs(masses - exact_masses.T).sum(axis=0)
        errors = state_errors + mass_errors
        workload = runs[errors.argmax()].server.workload
        yield at_most(
            f"the {form} error in step {time + 1} against its tolerance, for {described(workload)}",
            float(errors.max()),
            1e-9,
        )


def matches_the_reference_loop(make: EnsembleMaker, runs: list[ReferenceRun]) -> Iterator[Case]:
    yield from repeats_the_steps(make, runs, pooled=False)
    without_look_ahead = [run for run in runs if not run.server.look_ahead]
    yield from repeats_the_steps(make, without_look_ahead, pooled=True)


def never_looking_ahead(servers: Sequence[BatchServer], *, pooled: bool) -> Ensemble:
    return Ensemble([replace(server, look_ahead=False) for server in servers], pooled=pooled)


ENSEMBLE = Claim(
    id="batching.simulator.ensemble",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement=(
        "The array simulator takes the reference loop's steps. Without look-ahead, so does its pooled form, "
        "which keeps one mass for all the classes at a stage."
    ),
    uses=[REFERENCE.id],
    formula=Ensemble,
    checks=[
        Observed(
            "four workloads side by side on numpy, with and without caps and look-ahead, from random starts, "
            f"for {STEPS - 1} steps, each to 1e-9",
            matches_the_reference_loop,
            Sample("fluid servers", reference_runs),
        )
    ],
    mutants=[Mutant("never looks ahead", never_looking_ahead)],
)
