"""The table of best quanta and their gains over FCFS."""

from collections.abc import Iterable, Iterator
from decimal import ROUND_CEILING, ROUND_HALF_EVEN, Context, Decimal
from functools import partial
from itertools import product

from kvproof.evidence.check import Check, RunContext
from kvproof.evidence.run_length import relative
from kvproof.evidence.suite import error_level
from kvproof.evidence.table import Row, Table, rounded, rows_of, verified
from kvproof.model.numbers import Number, level_count, whole
from kvproof.model.policy import fcfs, mlpt
from kvproof.model.queue import Queue
from kvproof.proofs.queue.support import paper
from kvproof.proofs.queue.support.means import means
from kvproof.proofs.queue.tables.grid import Levels, QueueGrid, level_counts
from kvproof.proofs.queue.tables.row_checks import (
    agrees_with_printed_theorem,
    agrees_with_simulation,
    basis_of,
    no_quantum_is_better,
)
from kvproof.queue.coverage import has_interval
from kvproof.queue.formulas import solve
from kvproof.queue.optimum import optimize
from kvproof.queue.solution import Solution

_NOTES = (
    "The mean is that at the quantum shown, which has as many digits as that mean can tell apart.",
    "Certified means that it is proved the least, to the digits shown. No quantum is shown if none beat "
    "FCFS.",
)


def _shortened(queue: Queue, levels: int | str, best_quantum: float) -> Decimal:
    """The quantum, to as few digits as keep its mean within a relative 1e-7 of the best."""
    mean_at = partial(paper.mean_at, queue, level_count(levels))
    acceptable = (1 + 1e-7) * mean_at(best_quantum)
    exact = Decimal(repr(best_quantum))
    # The mean can jump just below the best quantum, so rounding up is tried too.
    for digits, rounding in product(range(2, 17), (ROUND_HALF_EVEN, ROUND_CEILING)):
        short = Context(digits, rounding).plus(exact)
        if mean_at(float(short)) <= acceptable:
            # 1200 reads better than 1.2E+3, unless the number is huge.
            return Decimal(f"{short:f}") if short.adjusted() < 9 else short
    return exact


def _gain_percent(solution: Solution, baseline: Solution) -> Decimal | None:
    if solution.mean_response is None or baseline.mean_response is None:
        return None
    gain = 1 - solution.mean_response / baseline.mean_response
    error = ((solution.error_bound or 0) + (baseline.error_bound or 0)) / baseline.mean_response
    return rounded(100 * gain, max(100 * error, 0.005))


def optimal_quanta(
    queues: Iterable[Queue] | Queue | None = None,
    levels: Levels = (2, 3, "inf"),
    *,
    margin: Number = 0.05,
    seed: Number = 0,
) -> Table:
    """The best quantum and its gain over FCFS, for each queue and number of levels.

    The default queues are the paper's. Each mean is also simulated, within the relative `margin`, unless
    the sizes' fourth moment is infinite.
    """
    if queues is None:
        queues = [paper.setup(memory) for memory in (3, 6, 8)]
    grid = QueueGrid(queues)
    counts = level_counts(levels)
    points = list(product(grid.queues, counts))
    relative_margin = relative(margin, "`margin`")
    seed_number = whole(seed, "`seed`", least=0)
    context = RunContext(seed_number, error_level=error_level(len(points)))

    def row(point: tuple[Queue, int | str]) -> Iterator[Row]:
        queue, count = point
        best = optimize(queue, count)
        quantum = None if best.theta is None else _shortened(queue, count, best.theta)
        policy = fcfs() if quantum is None else mlpt(str(quantum), count)
        solution = solve(queue, policy)
        baseline = solve(queue, fcfs())
        mean = solution.mean_response

        checks: list[Check] = []
        if mean is not None:
            checks += agrees_with_printed_theorem(queue, policy, mean)
            checks += no_quantum_is_better(queue, count, mean)
            if has_interval(queue):
                estimate = partial(means, queue, policy)
                checks.append(agrees_with_simulation(f"{queue}; {policy}", estimate, [mean], relative_margin))

        cells = grid.cells(queue) | {
            "levels": count,
            "stable": solution.stable,
            "quantum": quantum,
            "mean_response": rounded(mean, solution.error_bound),
            "fcfs_response": rounded(baseline.mean_response, baseline.error_bound),
            "gain_percent": _gain_percent(solution, baseline),
            "certified": best.certified,
        }
        basis = basis_of(solution)
        if best.certified:
            basis += ", and the global optimum"
        yield verified(cells, checks, context, basis)

    return Table(
        name="optimal-quanta",
        title="Optimal quanta and gains",
        rows=rows_of("optimal-quanta", points, row),
        parameters={"queues": grid.stated, "levels": counts, "margin": relative_margin},
        seed=seed_number,
        notes=grid.notes + _NOTES,
    )
