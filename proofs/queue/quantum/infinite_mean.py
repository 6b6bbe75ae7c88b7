"""With infinitely many levels, a stable queue can have an infinite mean response time.

Result. Take infinitely many levels, and gamma > 0 and alpha > 0. Then a finite mean needs E[S^3] to be
finite. So at a low enough arrival rate, Pareto sizes of shape in (2, 3] have a finite mean under FCFS, and
are stable with an infinite one under MLPT. If gamma or alpha is 0, their mean is finite.

Source. Derived here.

Model. One server runs MLPT with k levels and the quantum theta. A job that has not ended after r theta of
service, for r < k, is preempted and demoted to level r + 1. Lower-numbered levels go first.

Symbols.
- S: a job's service time, which includes its slowdown but no resume cost. For Pareto sizes, E[S^n] is finite
  if and only if the shape exceeds n.
- g0 + alpha a: the memory of a job of age a.
- gamma: the resume cost for each unit of memory. So the cost rises by gamma alpha with each unit of age.

Argument. The resume cost at level r grows in proportion to r. A job's costs therefore add up to the order of
S^2, and stability needs only E[S^2]. But every wait includes the sum over the levels of the squares of a
job's slices (claim queue.mlpt.slice-form), which is of the order of S^3. If the cost does not grow, that sum
is only of the order of S.

The machine does not check this argument. For six queues it certifies whether the mean's increments shrink or
grow, as k goes from 128 to 512 to 2,048. That suggests convergence or divergence, and proves neither. It also
checks what the solver answers for infinitely many levels.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

from kvproof.evidence.toolkit import Case, Certified, Claim, Mutant, Origin, equal, less
from kvproof.model.policy import mlpt
from kvproof.proofs.queue.mean_response import MEAN_RESPONSE
from kvproof.proofs.queue.support.assumptions import AS_A_LIMIT
from kvproof.proofs.queue.support.mean_checks import mean_ball
from kvproof.queue.construction import model
from kvproof.queue.mlpt_solver import solve_roughly

# Each is a Pareto shape, gamma and alpha.
_QUEUES = (
    ("2.5", "0.5", "1"),
    ("2.8", "0.5", "1"),
    ("3.2", "0.5", "1"),
    ("4", "0.5", "1"),
    ("2.5", "0", "1"),
    ("2.5", "0.5", "0"),
)


def has_finite_mean(shape: Fraction, gamma: Fraction, alpha: Fraction) -> bool:
    """For Pareto sizes of a shape above 2, in a stable queue."""
    return shape > 3 or gamma * alpha == 0


def predicts_convergence(has_finite_mean: Callable[[Fraction, Fraction, Fraction], bool]) -> Iterator[Case]:
    for shape, gamma, alpha in _QUEUES:
        name = f"shape {shape}, gamma {gamma} and alpha {alpha}"
        is_finite = has_finite_mean(Fraction(shape), Fraction(gamma), Fraction(alpha))
        queue = model(f"pareto:{shape},1", arrival_rate=0.1, gamma=gamma, alpha=alpha, base_memory=1)
        means = [mean_ball(queue, mlpt(5, levels)) for levels in (128, 512, 2048)]
        first_step = abs(means[1] - means[0])
        second_step = abs(means[2] - means[1])
        if is_finite:
            yield less(f"{name}: the mean's second increment against its first", second_step, first_step)
        else:
            yield less(f"{name}: the mean's first increment against its second", first_step, second_step)

        # This kind of check compares numbers only, so the solver's two findings are counted.
        solution = solve_roughly(queue, mlpt(5, "inf"))
        findings = [solution.stable, solution.mean_response is not None]
        label = f"{name}: how many of stability and a finite mean the solver finds"
        yield equal(label, findings.count(True), 2 if is_finite else 1)


INFINITE_MEAN = Claim(
    id="queue.mlpt.stable-with-infinite-mean",
    origin=Origin.NEW,
    source="kvproof",
    statement=(
        "Let resuming at age a cost gamma (g0 + alpha a), with gamma > 0 and alpha > 0. With infinitely many "
        "levels, a finite mean response time then needs the service time S to have a finite E[S^3]. So at a "
        "low enough arrival rate, Pareto sizes of shape in (2, 3] have a finite mean under FCFS, and are "
        "stable with an infinite one under MLPT. If gamma or alpha is 0, that mean is finite too."
    ),
    assumptions=["All levels have the same positive quantum.", AS_A_LIMIT],
    uses=[MEAN_RESPONSE.id],
    formula=has_finite_mean,
    checks=[Certified("six queues with Pareto sizes, as k goes from 128 to 2,048", predicts_convergence)],
    mutants=[
        Mutant("needs only a finite variance", lambda shape, gamma, alpha: shape > 2),
        Mutant("allows gamma = 0", lambda shape, gamma, alpha: shape > 3 or alpha == 0),
        Mutant("allows alpha = 0", lambda shape, gamma, alpha: shape > 3 or gamma == 0),
    ],
)

CLAIMS = (INFINITE_MEAN,)
