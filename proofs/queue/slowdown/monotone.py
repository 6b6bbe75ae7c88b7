"""More memory, or a milder slowdown, lengthens no job.

Result. S does not rise with lC or with beta. So neither does the base load lam E[S].

Source. Section 3 of J. Ni and V. Tripathi, "Queuing for Inference: Dynamic Memory Footprints and Costly
Preemption", arXiv:2610.33923v1.

Symbols.
- lam: the rate of the Poisson arrivals.
- L: a job's size, which is the time that it would take at rate 1.
- lC, beta: the work after which a job's memory is full, and its rate from then on, with 0 < beta < 1. A
  larger capacity gives a later lC.
- S = L + (1/beta - 1) max(L - lC, 0): the job's service time (claim queue.slowdown.service-time).
- u, v, w, epsilon: gaps, of which only epsilon must be positive.

Argument. Both factors of the second term of S are non-negative. The first falls with beta, and the second
with lC. The machine proves both inequalities for L before, between and beyond the two slowdown ages. The step
from each job to the mean is left to the reader.
"""

from collections.abc import Iterator

import sympy

from kvproof.evidence.toolkit import WHOLE, Case, Claim, Mutant, Origin, Symbolic, Verdict, at_most
from kvproof.proofs.queue.slowdown.service_time import SERVICE_TIME, ServiceTime, service_time

u, v, w = sympy.symbols("u v w", nonnegative=True)
epsilon = sympy.Symbol("epsilon", positive=True)


def lengthens_no_job(S: ServiceTime) -> Iterator[Case]:
    beta = 1 / (1 + w)
    smaller_beta = 1 / (1 + w + epsilon)
    for name, L, lC, delay in (
        ("L <= lC", u, u + v, epsilon),
        ("L is between the old and the new lC", u + v, u, v + epsilon),
        ("L is the new lC", u + epsilon, u, epsilon),
        ("L is beyond the new lC", u + v + epsilon, u, v),
    ):
        yield at_most(f"a larger capacity, {name}", S(L, lC + delay, beta), S(L, lC, beta))
        yield at_most(f"a larger beta, {name}", S(L, lC, beta), S(L, lC, smaller_beta))


MONOTONE = Claim(
    id="queue.slowdown.monotone",
    title="More memory never raises the load",
    origin=Origin.PAPER,
    source="Section 3",
    statement=(
        "A larger memory capacity, or a larger rate beta once memory is full, lengthens no job. So it never "
        "raises the base load, which is the load without resume costs."
    ),
    uses=[SERVICE_TIME.id],
    expected=Verdict.PROVED,
    formula=service_time,
    checks=[Symbolic("every size, slowdown age and beta", lengthens_no_job, proves=(WHOLE,))],
    mutants=[Mutant("has beta for 1 / beta", lambda L, lC, beta: service_time(L, lC, 1 / beta))],
)

CLAIMS = (MONOTONE,)
