"""The mean of the log-normal sizes in Figure 2.

Result. LogNormal(3.1, 1.3) does not have the mean 53. LogNormal(3.125, 1.3) has, to the nearest integer, and
its mu rounds to the printed 3.1.

Source. The caption of Figure 2 in J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints
and Costly Preemption", arXiv:2610.33923v1.

Symbols.
- LogNormal(mu, sigma): the distribution whose logarithm is normal, with mean mu and standard deviation sigma.
  Its mean is exp(mu + sigma^2 / 2).

The machine encloses the library's mean of each distribution in a ball, and compares it with 52.5 and 53.5.
For the repair it also decides that comparison from the formula above, and that mu rounds to 3.1. The formula
under test is the distribution.
"""

from collections.abc import Iterator
from fractions import Fraction

import sympy

from kvproof.evidence.toolkit import Case, Certified, Claim, ForAll, Mutant, Origin, Verdict, less
from kvproof.model.sizes import LogNormal, as_size
from kvproof.proofs.queue.support.paper import LOGNORMAL
from kvproof.theory.numbers.systems import Balls
from kvproof.theory.queue.tails import tails

REPAIRED_LOGNORMAL = "lognormal:3.125,1.3"


def _lognormal(size: str) -> LogNormal:
    distribution = as_size(size)
    assert isinstance(distribution, LogNormal)
    return distribution


def mean_rounds_to_53(size: str) -> Iterator[Case]:
    distribution = _lognormal(size)
    mean = tails(distribution, Balls()).moment(1)
    name = f"LogNormal({float(distribution.mu):g}, {float(distribution.sigma):g})"
    sentence = f"{name} has the mean {float(mean):.2f}, which does not round to 53."
    yield less("the lower end", Fraction("52.5"), mean).otherwise(sentence)
    yield less("the upper end", mean, Fraction("53.5")).otherwise(sentence)


PRINTED_MEAN = Claim(
    id="queue.figure-2.mean",
    title="The mean, if mu = 3.1 is exact",
    origin=Origin.READING,
    source="Fig. 2, if its rounded mu = 3.1 is read as exact",
    statement="LogNormal(3.1, 1.3) has the mean 53, as the exponential sizes do.",
    expected=Verdict.REFUTED,
    formula=LOGNORMAL,
    checks=[Certified("the mean, to the nearest integer", mean_rounds_to_53)],
)


def rounds_as_printed(size: str) -> list[Case]:
    distribution = _lognormal(size)
    mu = sympy.Rational(distribution.mu)
    mean = sympy.exp(mu + sympy.Rational(distribution.sigma) ** 2 / 2)
    return [
        less("mu from below", sympy.Rational("3.05"), mu),
        less("mu from above", mu, sympy.Rational("3.15")),
        less("the mean from below", sympy.Rational("52.5"), mean),
        less("the mean from above", mean, sympy.Rational("53.5")),
    ]


REPAIRED_MEAN = Claim(
    id="queue.figure-2.mean-repaired",
    origin=Origin.NEW,
    source="Fig. 2, repaired",
    statement=(
        "LogNormal(3.125, 1.3), whose first parameter mu rounds to the printed 3.1, has the mean 53 to the "
        "nearest integer."
    ),
    expected=Verdict.PROVED,
    formula=REPAIRED_LOGNORMAL,
    checks=[
        ForAll(rounds_as_printed),
        Certified("the library's mean of that distribution", mean_rounds_to_53),
    ],
    mutants=[Mutant("takes mu as printed", LOGNORMAL)],
)

CLAIMS = (PRINTED_MEAN, REPAIRED_MEAN)
