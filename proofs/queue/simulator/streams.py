"""The compiled samplers draw numpy's random numbers.

Result. The compiled samplers give the gaps between arrivals and the sizes that numpy gives. Each seed and
replication has one stream of gaps and one of sizes, and no two of those streams are the same.

Source. This is a property of kvproof's own code.

A lost tail of probability 1e-4 is far inside any statistical margin, so the machine compares the samplers
number by number. It also checks that eight streams begin with eight different numbers. It does not test that
they are independent.
"""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, Sample, at_most, equal
from kvproof.model.queue import Queue
from kvproof.queue.construction import model
from kvproof.sim.queue.sampling import Streams

# A sample that is only a seed, for checks that draw their own numbers.
STREAM_SEED = Sample("streams", lambda seed, thorough: seed)
_DRAWS = 200_000

# A row of gaps and a row of sizes, from the queue, the seed and the replication.
Stream = Callable[[Queue, int, int], NDArray[np.float64]]


def compiled_stream(queue: Queue, seed: int, replication: int) -> NDArray[np.float64]:
    """Draws in two calls, which tests that the state is carried from one to the next."""
    draw = Streams(queue, seed).stream(replication)
    return np.concatenate([draw(100), draw(_DRAWS - 100)], axis=1)


def matches_numpy(stream: Stream, seed: int) -> Iterator[Case]:
    for spec in ("lognormal:1/2,2/5", "exponential:2", "pareto:7/2,3/2"):
        queue = model(spec, arrival_rate=0.25)
        expected = np.array(Streams(queue, seed, compiled=False).stream(1)(_DRAWS))
        errors = np.abs(stream(queue, seed, 1) - expected) / (1 + expected)
        yield at_most(f"{spec}: the largest error in a gap or a size", float(errors.max()), 1e-9)
    # With one distribution for both, two streams that shared their bits would begin alike.
    queue = model("exponential:1", arrival_rate=1)
    first_numbers = set()
    for run_seed, replication in product((seed, seed + 1), (0, 1)):
        gaps, sizes = stream(queue, run_seed, replication)
        first_numbers |= {gaps[0], sizes[0]}
    yield equal("distinct streams among the gaps and sizes of four replications", len(first_numbers), 8)


STREAMS = Claim(
    id="queue.simulator.streams",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement=(
        "The compiled samplers draw numpy's numbers. Each seed and replication has its own streams of gaps "
        "between arrivals and of sizes."
    ),
    formula=compiled_stream,
    checks=[Observed(f"{_DRAWS:,} jobs of each compiled family, to 1e-9", matches_numpy, STREAM_SEED)],
    mutants=[Mutant("cuts off the rarest numbers", lambda *given: np.minimum(compiled_stream(*given), 30))],
)

CLAIMS = (STREAMS,)
