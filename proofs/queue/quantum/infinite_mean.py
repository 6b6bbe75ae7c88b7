"""With infinitely many levels, a stable queue can have an infinite mean response time.

Result. With infinitely many levels, and a resume cost that grows linearly with age, a finite mean needs
E[S^3] to be finite. So Pareto sizes of shape in (2, 3] have a finite mean under FCFS, and are stable with
an infinite one under MLPT.

Source. Derived here.

Model. One server runs MLPT with k levels and the quantum theta. A job that has not ended after r theta of
service, for r < k, is preempted and demoted to level r + 1. Lower-numbered levels go first.

Symbols.
- S: a job's service time, which includes its slowdown but no resume cost. For Pareto sizes, E[S^n] is finite
  if and only if the shape exceeds n.

Argument. The resume cost at level r grows in proportion to r. A job's costs therefore add up to the order of
S^2, and stability needs only E[S^2]. But every wait includes the sum over the levels of the squares of a
job's slices (claim queue.mlpt.slice-form), which is of the order of S^3.

The machine does not check this argument. For four shapes it certifies that the mean's increments, as k goes
from 128 to 512 to 2,048, shrink if the shape exceeds 3 and grow otherwise. That suggests convergence or
divergence, and proves neither. It also checks what the solver answers for infinitely many levels.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

from flint import arb

from kvproof.evidence.toolkit import Case, Certified, Claim, Mutant, Origin, equal, less
from kvproof.model.policy import mlpt
from kvproof.model.queue import Queue
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.queue.construction import model
from kvproof.queue.formulas import solve
from kvproof.queue.mlpt_solver import solve_roughly


def has_finite_mean(shape: Fraction) -> bool:
    return shape > 3


def _mean(queue: Queue, levels: int) -> arb:
    ball = solve(queue, mlpt(5, levels)).ball
    assert ball is not None
    return ball


def predicts_convergence(is_finite: Callable[[Fraction], bool]) -> Iterator[Case]:
    for shape in map(Fraction, ("2.5", "2.8", "3.2", "4")):
        queue = model(f"pareto:{shape},1", arrival_rate=0.1, gamma=0.5)
        means = [_mean(queue, levels) for levels in (128, 512, 2048)]
        first_step = abs(means[1] - means[0])
        second_step = abs(means[2] - means[1])
        if is_finite(shape):
            yield less(
                f"shape {shape}: the mean's second increment against its first", second_step, first_step
            )
        else:
            yield less(
                f"shape {shape}: the mean's first increment against its second", first_step, second_step
            )

        # This kind of check compares numbers only, so the solver's two findings are counted.
        solution = solve_roughly(queue, mlpt(5, "inf"))
        findings = [solution.stable, solution.mean_response is not None]
        label = f"shape {shape}: how many of stability and a finite mean the solver finds"
        yield equal(label, findings.count(True), 2 if is_finite(shape) else 1)


INFINITE_MEAN = Claim(
    id="queue.mlpt.stable-with-infinite-mean",
    origin=Origin.NEW,
    source="kvproof",
    statement=(
        "With infinitely many levels and linear memory, a finite mean response time needs the service time "
        "S to have a finite E[S^3]. So Pareto sizes of shape in (2, 3] have a finite mean under FCFS, and "
        "are stable with an infinite one under MLPT."
    ),
    assumptions=["Resuming is not free: its cost grows in proportion to the memory, which grows with age."],
    uses=[MEAN_RESPONSE.id],
    formula=has_finite_mean,
    checks=[Certified("four Pareto shapes, as k goes from 128 to 2,048", predicts_convergence)],
    mutants=[Mutant("needs only a finite variance", lambda shape: shape > 2)],
)

CLAIMS = (INFINITE_MEAN,)
