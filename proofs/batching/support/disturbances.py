"""Disturbed orbits of one class at any input length, for the searches about cycles."""

from fractions import Fraction

from kvproof.model.batching import BatchServer
from kvproof.proofs.batching.support.workloads import MEMORY, Masses, mix
from kvproof.theory.batching.cycles import Cycle, cycle, patterns
from kvproof.theory.batching.formulas import weights

# `orbit` and `stage` are numbers that wrap around, so that one range serves for every length.
DISTURBED_ORBITS = {
    "input_length": [Fraction(halves, 2) for halves in range(21)],
    "length": range(2, 10),
    "orbit": range(1000),
    "stage": range(1000),
}
DISTURBED_ORBITS_SCOPE = "disturbed orbits with L <= 9 and inputs from 0 to 10"


def numbered_orbit(input_length: Fraction, length: int, number: int) -> tuple[BatchServer, Cycle]:
    all_gaps = list(patterns(length))
    orbit = cycle(input_length, MEMORY, all_gaps[number % len(all_gaps)])
    return BatchServer(mix(input_length, length), MEMORY), orbit


def disturbed(server: BatchServer, orbit: Cycle, stage: int, extra: Fraction) -> Masses:
    """The orbit's state with extra mass at one stage, scaled to fill the memory again."""
    masses = list(orbit.state)
    masses[stage] += extra
    used = sum(weight * mass for weight, mass in zip(weights(server.workload), masses, strict=True))
    return tuple(mass * server.memory / used for mass in masses)
