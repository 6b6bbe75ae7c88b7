"""`kvproof trace`."""

from typing import TYPE_CHECKING

from kvproof.cli.log_options import with_log
from kvproof.cli.options import Json, Plot
from kvproof.cli.output import answer
from kvproof.render.figures import plot_target, save

if TYPE_CHECKING:
    from kvproof.traces.log import Log


@with_log
def trace(log: "Log", plot: Plot = None, as_json: Json = False) -> None:
    """How a request log was read, its lengths, and how far its arrivals are from Poisson."""
    from kvproof.logs import figures, text
    from kvproof.render import documents
    from kvproof.traces.summary import summarize

    target = plot_target(plot, log.path)
    result = summarize(log)
    if target:
        save(figures.overview(log, result), target)
    answer(as_json, lambda: documents.record(result), lambda: text.summary(result), result.notes)
