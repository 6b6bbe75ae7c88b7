"""With two classes, throughput can rise with the cap on admissions.

False statement. As the cap rises above x*, throughput falls gradually towards that of greedy admission. This
project inferred it from one class, and claim batching.admission.higher-cap-for-one-class is what remains.

Here x* is the equilibrium's throughput, and a cap of x* reaches it (claim batching.admission.rate-limit).
Greedy admission has no cap.

Counterexample. Take the input length 1, and the decode lengths 1 and 6 in the shares 41/50 and 9/50. Greedy
admission has an orbit that beats x* by 2.8%, because its evictions fall on the long class
(claim batching.equilibrium.coexisting-orbit). A cap of 4 x* is too high to disturb that orbit, whereas a cap
of x* brings the throughput down to x*. The machine runs both caps in exact fractions from the orbit, until a
state recurs. It also runs them in floats from an empty server.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from kvproof.batch.ensembles import simulate_many
from kvproof.evidence.toolkit import Case, Claim, Exact, Observed, Origin, Verdict, at_most
from kvproof.proofs.batching.admission.rate_limit import RATE_LIMIT
from kvproof.proofs.batching.attraction.coexisting_orbit import (
    SERVER,
    WORKLOAD,
    pivots_from_empty,
    solved_orbit,
)
from kvproof.proofs.batching.support.credits import ONCE_CONJECTURED
from kvproof.proofs.batching.support.runs import until_periodic
from kvproof.proofs.batching.support.wording import described
from kvproof.proofs.batching.support.workloads import MEMORY
from kvproof.theory.batching.formulas import equilibrium

# The higher cap, as a multiple of x*.
HIGHER = 4


def does_not_rise(at_x_star: Fraction | float, at_higher: Fraction | float) -> Case:
    """Both throughputs are multiples of x*."""
    case = at_most("the throughput at the higher cap against that at x*", at_higher, at_x_star)
    return case.otherwise(
        f"For {described(WORKLOAD)}, raising the cap from x* to {HIGHER} x* raises the throughput from "
        f"{float(at_x_star):.3f} x* to {float(at_higher):.3f} x*."
    )


def falls_from_the_orbit(_: None) -> Iterator[Case]:
    x_star = equilibrium(WORKLOAD, MEMORY)
    orbit = solved_orbit(pivots_from_empty)
    if orbit is None:
        return
    at_x_star = until_periodic(replace(SERVER, cap=x_star), orbit.state).throughput
    at_higher = until_periodic(replace(SERVER, cap=HIGHER * x_star), orbit.state).throughput
    if at_x_star is not None and at_higher is not None:
        yield does_not_rise(at_x_star / x_star, at_higher / x_star)


def falls_from_empty(_: None) -> Iterator[Case]:
    x_star = float(equilibrium(WORKLOAD, MEMORY))
    runs = simulate_many(WORKLOAD, MEMORY, steps=700, cap=[x_star, HIGHER * x_star])
    at_x_star, at_higher = (runs.throughput / x_star).tolist()
    yield does_not_rise(at_x_star, at_higher)


HIGHER_CAP = Claim(
    id="batching.admission.higher-cap",
    origin=Origin.NEW,
    source=ONCE_CONJECTURED,
    statement=(
        "As a cap on admissions rises above the equilibrium's throughput x*, throughput falls gradually "
        "towards that of greedy admission."
    ),
    uses=[RATE_LIMIT.id],
    expected=Verdict.REFUTED,
    checks=[
        Exact("two classes, from a periodic orbit", falls_from_the_orbit),
        Observed("the same classes, from empty", falls_from_empty),
    ],
)
