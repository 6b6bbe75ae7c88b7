"""Figure 2: why log-normal sizes have the smaller stability region.

Result. With the figure's parameters, the memory constraint cuts the highest stable arrival rate by over a
third. The log-normal sizes have a larger E[(L - lC)+] than the exponential ones, and under the constraint a
smaller stability region. They do not have the larger P(L > lC), so the paper's "tail mass" must not be read
as a probability.

Source. Figure 2 and Section 3 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and
Costly Preemption", arXiv:2610.33923v1.

Symbols.
- L: a job's size. It is exponential with mean 53, or LogNormal(mu, 1.3) with mu = 3.1 as printed or 3.125.
- lC = 256 / 3.75: the work after which a job's memory is full. Its rate then falls from 1 to beta = 0.3.
- (x)+ = max(x, 0).
- S: a job's service time, with E[S] = E[L] + (1/beta - 1) E[(L - lC)+].

Argument. By Lemma 3.1 (claim queue.fcfs.stability), the highest stable rate is 1 / E[S] with the constraint,
and 1 / E[L] without it. The machine encloses these rates and the measure of the tail in balls, and compares
them. The formula under test is the measure.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

from flint import arb

from kvproof.evidence.toolkit import WHOLE, Case, Certified, Claim, Mutant, Origin, Verdict, less
from kvproof.proofs.queue.figures.figure_2_mean import REPAIRED_LOGNORMAL
from kvproof.proofs.queue.slowdown.mean_service import MEAN_SERVICE
from kvproof.proofs.queue.stability.without_preemption import FCFS_STABILITY
from kvproof.proofs.queue.support.paper import EXPONENTIAL, LOGNORMAL, figure_2
from kvproof.theory.numbers.systems import Balls
from kvproof.theory.queue.service import Server, server


def share_beyond(parameters: Server) -> arb:
    """P(L > lC)."""
    return arb(parameters.size.beyond(0, parameters.lC))


def work_beyond(parameters: Server) -> arb:
    """E[(L - lC)+]."""
    return arb(parameters.size.beyond(1, parameters.lC) - parameters.lC * share_beyond(parameters))


def _in_balls(size: str) -> Server:
    return server(figure_2(size), Balls())


def explains_the_regions(measure: Callable[[Server], arb]) -> Iterator[Case]:
    exponential = _in_balls(EXPONENTIAL)
    for size in (LOGNORMAL, REPAIRED_LOGNORMAL):
        lognormal = _in_balls(size)
        label = f"the tail beyond lC of {EXPONENTIAL} against that of {size}"
        yield less(label, measure(exponential), measure(lognormal))
        label = f"the highest stable rate of {size} against that of {EXPONENTIAL}"
        yield less(label, 1 / lognormal.service_moment(1), 1 / exponential.service_moment(1))
    for size in (EXPONENTIAL, LOGNORMAL, REPAIRED_LOGNORMAL):
        parameters = _in_balls(size)
        share_left = parameters.size.moment(1) / parameters.service_moment(1)
        yield less(
            f"{size}: the share of the highest stable rate that the constraint leaves",
            share_left,
            Fraction(2, 3),
        )


def more_jobs_are_slowed(share: Callable[[Server], arb]) -> Iterator[Case]:
    exponential = share(_in_balls(EXPONENTIAL))
    lognormal = share(_in_balls(LOGNORMAL))
    yield less("the shares beyond lC", exponential, lognormal).otherwise(
        f"Only {float(lognormal):.1%} of the log-normal jobs go beyond lC, while "
        f"{float(exponential):.1%} of the exponential ones do."
    )


TAIL_PROBABILITY = Claim(
    id="queue.figure-2.tail-probability",
    title='"Tail mass", if it is a probability',
    origin=Origin.READING,
    source='Fig. 2, if its "tail mass" is read as a probability',
    statement="More of the log-normal jobs than of the exponential ones go beyond the slowdown age lC.",
    expected=Verdict.REFUTED,
    formula=share_beyond,
    checks=[Certified("the figure's parameters", more_jobs_are_slowed)],
)

REGION = Claim(
    id="queue.figure-2.stability-region",
    title="The slowdown cuts the highest stable rate",
    origin=Origin.PAPER,
    source="Fig. 2",
    statement=(
        "Let the sizes L be exponential with mean 53, or LogNormal(mu, 1.3) with mu = 3.1 or 3.125. A "
        "slowdown to rate 0.3 at the age lC = 256 / 3.75 cuts the highest stable rate of each by over a "
        "third. The log-normal sizes have the larger mean work beyond that age, E[(L - lC)+], and with the "
        "slowdown they have the smaller stability region."
    ),
    uses=[MEAN_SERVICE.id, FCFS_STABILITY.id],
    formula=work_beyond,
    checks=[
        Certified("the figure's parameters, with mu = 3.1 or 3.125", explains_the_regions, proves=(WHOLE,))
    ],
    mutants=[Mutant("compares P(L > lC)", share_beyond)],
)

CLAIMS = (TAIL_PROBABILITY, REGION)
