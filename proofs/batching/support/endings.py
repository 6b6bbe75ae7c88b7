"""A search for a start from which a server with long inputs ends at an unexpected throughput.

Symbols.
- g: the gcd of the decode lengths.
- T: the threshold of the lengths divided by g, which is the least integer from which every common integer
  input length is stable for them.
- An input is long if it is at least 3 g (T + 1).

The search follows a start in floats until it settles. No finite run shows where a server ends, so a run that
misses the prediction refutes nothing by itself. The periodic orbit that it approaches is then solved for and
replayed in exact fractions, and only that orbit's throughput can refute.
"""

import random
from collections.abc import Iterator, Sequence
from fractions import Fraction

from kvproof.evidence.toolkit import Case, Searched, equal
from kvproof.model.batching import BatchServer, Workload
from kvproof.proofs.batching.support.random_starts import Throughput
from kvproof.proofs.batching.support.runs import until_periodic
from kvproof.proofs.batching.support.searches import coprime_pairs
from kvproof.proofs.batching.support.thresholds import least_input
from kvproof.proofs.batching.support.wording import described
from kvproof.proofs.batching.support.workloads import MEMORY, mix
from kvproof.theory.batching.cohorts import orbit_with_pivots, step
from kvproof.theory.batching.formulas import weights

LONG_INPUT_FACTOR = 3

_MOST_STEPS = 20_000
_LONGEST_PERIOD = 60
# A mass below this is rounding error, and so is a change in a mass.
_NEGLIGIBLE = 1e-10
# The relative gap between two throughputs that the search looks into.
_MARGIN = 1e-6


def with_long_input(pair: tuple[int, int], share: str, gcd: int, excess: int) -> Workload:
    """The lengths are `gcd` times the pair, and the input exceeds the shortest long one by `excess`."""
    shortest = LONG_INPUT_FACTOR * gcd * (least_input(pair, share) + 1)
    return mix(shortest + excess, *(gcd * length for length in pair), share=share)


def lopsided_start(workload: Workload, number: int) -> list[float]:
    """One of many starts, whose masses differ by orders of magnitude. Most leave some memory free."""
    rng = random.Random(number)
    masses = [rng.random() ** 6 for _ in range(workload.length)]
    if workload.gcd == 1:
        # Only these mixes are meant to converge from every start, so theirs may have empty stages.
        masses = [rng.choice((0, mass)) for mass in masses]
    used = sum(float(weight) * mass for weight, mass in zip(weights(workload), masses, strict=True))
    filled = rng.choice((0.01, 0.5, 1))
    return [mass and mass * filled * float(MEMORY) / used for mass in masses]


def last_states(workload: Workload, start: list[float]) -> list[list[float]]:
    """One period of the orbit that a run settles on. If it does not settle, its last states."""
    w = [float(weight) for weight in weights(workload)]
    states = [start]
    for _ in range(_MOST_STEPS // _LONGEST_PERIOD):
        states = states[-1:]
        for _ in range(_LONGEST_PERIOD):
            states.append(step(w, float(MEMORY), states[-1]))
        for period in range(1, _LONGEST_PERIOD + 1):
            if all(abs(a - b) < _NEGLIGIBLE for a, b in zip(states[-1], states[-1 - period], strict=True)):
                return states[-period:]
    return states[1:]


def slack(
    throughput: Throughput, pair: tuple[int, int], share: str, gcd: int, excess: int, start: int
) -> float:
    workload = with_long_input(pair, share, gcd, excess)
    states = last_states(workload, lopsided_start(workload, start))
    completed = sum(float(c.share) * masses[c.length - 1] for masses in states for c in workload.classes)
    return _MARGIN - abs(completed / len(states) / float(throughput(workload, MEMORY)) - 1)


def ends_as_predicted(
    throughput: Throughput, pair: tuple[int, int], share: str, gcd: int, excess: int, start: int
) -> Iterator[Case]:
    workload = with_long_input(pair, share, gcd, excess)
    states = last_states(workload, lopsided_start(workload, start))
    pivots = [next(stage for stage, mass in enumerate(masses) if mass > _NEGLIGIBLE) for masses in states]
    orbit = orbit_with_pivots(weights(workload), MEMORY, pivots)
    # An orbit that attracts is the end of an open set of starts, so it also refutes "almost every start".
    if orbit is None or not orbit.attracting:
        return
    reached = until_periodic(BatchServer(workload, MEMORY), orbit.state).throughput
    if reached is not None:
        ratio = reached / Fraction(throughput(workload, MEMORY))
        yield equal("the orbit's throughput over the prediction", ratio, 1).otherwise(
            f"For {described(workload)}, an orbit of period {len(pivots)} attracts, and its throughput is "
            f"{float(ratio):.6f} times the prediction."
        )


def search_of_endings(gcds: Sequence[int], evaluations: int) -> Searched:
    over = {
        "pair": coprime_pairs(6),
        "share": ["1/4", "1/2", "3/4"],
        "gcd": list(gcds),
        "excess": range(20),
        "start": range(10**6),
    }
    scope = (
        f"lopsided starts, for pairs of lengths up to 6 g with g = {' or '.join(map(str, gcds))}, at three "
        "shares and the 20 shortest such inputs"
    )
    return Searched(slack, over, confirm=ends_as_predicted, evaluations=evaluations, scope=scope)
