"""The table of the gains over FCFS that Ni and Tripathi print, beside the exact ones."""

from collections.abc import Iterator

from kvproof.evidence.check import RunContext
from kvproof.evidence.table import Row, Table, rounded, rows_of, verified
from kvproof.evidence.toolkit import Observed, at_most
from kvproof.model.numbers import Number, whole
from kvproof.proofs.queue.support import paper
from kvproof.proofs.queue.tables.row_checks import BY_SEARCH, agrees_with_printed_theorem, basis_of
from kvproof.queue.formulas import solve

# This many runs of the paper's length estimate the sampling error of its protocol.
_RUNS = 128


def _shared_parameters() -> str:
    stated = paper.setup(6).stated()
    del stated["slowdown_at"]
    return ", ".join(f"{name} {text}" for name, text in stated.items())


def printed_gains(*, seed: Number = 0) -> Table:
    """The gains that Ni and Tripathi print, beside the exact ones and their protocol's sampling error."""
    seed_number = whole(seed, "`seed`", least=0)

    def row(printed: paper.PrintedGain) -> Iterator[Row]:
        queue = paper.setup(printed.memory)
        exact_gain = paper.exact_gain(printed)
        standard_error = paper.protocol_error(paper.protocol_gains(printed, _RUNS, seed_number))
        solution = solve(queue, printed.policy)
        assert solution.mean_response is not None
        cells: Row = {
            "figure": printed.figure,
            "slowdown_at": f"{printed.memory}x",
            "levels": printed.levels,
            "quantum": "rule of thumb" if printed.by_rule else "best",
            "printed_percent": rounded(100 * printed.gain, most=3),
            "exact_percent": rounded(100 * exact_gain, 0.005),
            # A standard deviation from this many runs is itself uncertain by about a tenth.
            "standard_error_percent": rounded(100 * standard_error, most=1),
        }

        gap = abs(float(printed.gain) - exact_gain)
        case = at_most("the gap, against 5 standard errors", gap, 5 * standard_error)
        checks = [
            *agrees_with_printed_theorem(queue, printed.policy, solution.mean_response),
            Observed("the printed gain is within 5 standard errors of the exact one", lambda _: [case]),
        ]
        basis = basis_of(solution)
        if not printed.by_rule:
            basis += f"; {BY_SEARCH}"
        yield verified(cells, checks, RunContext(), basis)

    protocol = f"{paper.SEEDS} runs of {paper.JOBS:,} jobs"
    return Table(
        name="printed-gains",
        title="Printed and exact gains",
        rows=rows_of("printed-gains", paper.PRINTED_GAINS, row),
        parameters={"protocol": protocol, "runs": _RUNS},
        seed=seed_number,
        notes=(
            f"In every row: {_shared_parameters()}.",
            "The exact gains are those of Theorem 4.5, which is supported and not proved.",
            f"The printed gains are simulated. The standard error is that of their protocol, {protocol}.",
        ),
    )
