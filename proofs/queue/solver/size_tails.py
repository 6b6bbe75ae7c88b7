"""The closed forms for the tail moments of the size, on which every number rests.

Result. For each family of size distributions, `kvproof.theory.queue.tails` gives E[L^n; L > x].

Source. The closed forms are standard, and the claim is about kvproof's code for them.

Symbols.
- L: a job's size, which is the time that it would take at rate 1.
- E[L^n; L > x]: the mean of L^n times the indicator of L > x.

For one member of each continuous family, the machine compares the closed form with a numerical integral of
the textbook density. For those and one discrete distribution, it also compares it with the simulator's
samplers. Other members of the families are not checked.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache
from itertools import product
from typing import NamedTuple

import mpmath as mp
import numpy as np

from kvproof.evidence.toolkit import (
    Case,
    Claim,
    Mutant,
    Numeric,
    Origin,
    Prediction,
    Sample,
    Simulation,
    equal,
)
from kvproof.model.sizes import as_size
from kvproof.runtime.precision import arb_precision
from kvproof.sim.queue.sampling import size_sampler
from kvproof.theory.numbers.systems import Arithmetic, Balls, Floats, Value, ends
from kvproof.theory.queue.tails import tails


class Density(NamedTuple):
    low: mp.mpf
    high: mp.mpf
    at: Callable[[mp.mpf], mp.mpf]


DENSITIES = {
    "lognormal:1/2,2/5": Density(0, mp.inf, lambda a: mp.npdf(mp.log(a), mp.mpf(1) / 2, mp.mpf(2) / 5) / a),
    "exponential:2": Density(0, mp.inf, lambda a: mp.exp(-a / 2) / 2),
    "pareto:19/2,3/2": Density(1.5, mp.inf, lambda a: 9.5 * (1.5 / a) ** 9.5 / a),
    "weibull:3/2,2": Density(0, mp.inf, lambda a: 0.75 * mp.sqrt(a / 2) * mp.exp(-((a / 2) ** 1.5))),
    "gamma:5/2,3/4": Density(
        0, mp.inf, lambda a: (a / 0.75) ** 2.5 * mp.exp(-a / 0.75) / (a * mp.gamma(2.5))
    ),
    "uniform:1/2,3": Density(0.5, 3, lambda a: mp.mpf(2) / 5),
    "hyperexponential:1/2=1/4,2=3/4": Density(
        0, mp.inf, lambda a: mp.exp(-2 * a) / 2 + 3 * mp.exp(-a / 2) / 8
    ),
}
_INTEGRATED_AGES = (Fraction(0), Fraction(3, 4), Fraction(7, 4))
_SAMPLED_SPECS = (*DENSITIES, "discrete:1=0.5,7/4=0.2,3=0.3")
_SAMPLED_AGES = (Fraction(0), Fraction(7, 4))

TailMoment = Callable[[str, int, Fraction, Arithmetic], Value]
# For each spec, n and x, the estimate from each replication.
SampledMoments = dict[tuple[str, int, Fraction], list[float]]


def tail_moment(spec: str, n: int, x: Fraction, arithmetic: Arithmetic) -> Value:
    return tails(as_size(spec), arithmetic).beyond(n, arithmetic.number(x))


@cache
def _integral(spec: str, n: int, x: Fraction, digits: int) -> mp.mpf:
    """`digits` is mpmath's current precision. It is an argument only to keep the cached values apart."""
    density = DENSITIES[spec]
    breaks = [max(mp.mpmathify(x), density.low), 2, 3]
    if density.high > 3:
        breaks += [8, density.high]
    return mp.quad(lambda a: a**n * density.at(a), breaks)


def matches_the_integrals(formula: TailMoment, effort: int) -> Iterator[Case]:
    for spec, n, x in product(DENSITIES, range(3), _INTEGRATED_AGES):
        with arb_precision(mp.mp.prec + 20):
            lower_end, _ = ends(formula(spec, n, x, Balls()))
        yield equal(f"{spec}, n = {n}, x = {x}", lower_end, _integral(spec, n, x, mp.mp.dps))


def _draw_moments(seed: int, thorough: bool) -> SampledMoments:
    rng = np.random.default_rng(seed)
    moments: SampledMoments = defaultdict(list)
    for spec in _SAMPLED_SPECS:
        for _ in range(64):
            sizes = size_sampler(as_size(spec))(rng, 160_000)
            for x in _SAMPLED_AGES:
                beyond = sizes[sizes > float(x)]
                moments[spec, 0, x].append(len(beyond) / len(sizes))
                moments[spec, 1, x].append(beyond.sum() / len(sizes))
                moments[spec, 2, x].append(np.square(beyond).sum() / len(sizes))
    return moments


def matches_the_samplers(formula: TailMoment, moments: SampledMoments) -> Iterator[Prediction]:
    for (spec, n, x), observed in moments.items():
        predicted = formula(spec, n, x, Floats())
        yield Prediction(f"{spec}, n = {n}, x = {x}", predicted, observed, constant=n == 0 and x == 0)


def _conditional_moment(spec: str, n: int, x: Fraction, arithmetic: Arithmetic) -> Value:
    return tail_moment(spec, n, x, arithmetic) / tail_moment(spec, 0, x, arithmetic)


TAIL_MOMENTS = Claim(
    id="queue.sizes.tail-moments",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement=(
        "For each family of distributions of the job size L, the library's closed forms give the n-th "
        "moment beyond an age x, E[L^n; L > x]."
    ),
    formula=tail_moment,
    checks=[
        Numeric(
            "one member of each continuous family, n <= 2, at three ages",
            matches_the_integrals,
            1e-20,
            digits=13,
        ),
        Simulation("one member of each family, n <= 2", Sample("sizes", _draw_moments), matches_the_samplers),
    ],
    mutants=[Mutant("conditions on L > x", _conditional_moment)],
)

CLAIMS = (TAIL_MOMENTS,)
