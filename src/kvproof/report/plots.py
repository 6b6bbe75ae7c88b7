"""Plots prediction against measurement, for a claim whose checks kept their points."""

import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from kvproof.evidence.records import ClaimResult, Evidence, Outcome, Reading, Relation
from kvproof.render.figures import BLUE, GREY, ORANGE, RED, new_figure
from kvproof.render.latex import PRINTABLE
from kvproof.runtime.words import counted, printable
from kvproof.tables.point_notes import compares_sides, lacks_interval, subject

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure

# Each check gets a pair of panels. The table lists the points of any further checks.
MOST_CHECKS = 8
# With more points than this, they are numbered and not named.
_MOST_NAMED = 16
# Values that span this ratio get logarithmic axes.
_WIDE_RANGE = 100
# Drawing needs some room around each value, which must not overflow.
_LARGEST = 1e100
# The shapes tell the outcomes apart without colour.
_STYLES = {Outcome.AGREES: (BLUE, "o"), Outcome.UNDECIDED: (ORANGE, "s"), Outcome.REFUTES: (RED, "X")}
_ALLOWED = "#cfe8dc"


class _Mark(NamedTuple):
    """A point that can be drawn. `place` counts its check's points from 1, and `top` ends a bracket."""

    place: int
    point: Reading
    predicted: float
    top: float
    measured: float
    low: float
    high: float


def _marks(item: Evidence) -> list[_Mark]:
    marks = []
    for place, point in enumerate(item.points, 1):
        if point.predicted is None or point.measured is None or lacks_interval(item, point):
            continue
        top = point.predicted if point.predicted_high is None else point.predicted_high
        low, high = point.interval or (point.measured, point.measured)
        values = (point.predicted, top, point.measured, low, high)
        if all(abs(value) < _LARGEST for value in values):
            marks.append(_Mark(place, point, *values))
    return marks


def plot(claim: ClaimResult) -> "Figure | None":
    """The figure, unless no point has both of its numbers. A single exact case needs no figure either."""
    checks = [item for item in claim.evidence if item.points]
    shown = [
        (number, item, marks)
        for number, item in enumerate(checks, 1)
        if (marks := _marks(item)) and not (item.kind.rigorous and len(item.points) == 1)
    ][:MOST_CHECKS]
    if not shown:
        return None
    figure = new_figure(9, 3.7 * len(shown))
    rows = figure.subfigures(len(shown), squeeze=False)[:, 0]
    for row, (number, item, marks) in zip(rows, shown, strict=True):
        title = f"Check {number}: {subject(item)}" if len(checks) > 1 else subject(item)
        title = textwrap.fill(_shown(title, 200), 110)
        if missing := len(item.points) - len(marks):
            title += f"\nThe table has {counted(missing, 'more point')}, which cannot be drawn."
        if item.omission:
            title += "\nSome cases are left out, as the table's notes say."
        row.suptitle(title, fontsize=10, parse_math=False)
        _draw_check(row, item, marks)
    return figure


def _shown(text: str, length: int) -> str:
    """A user's text on one line, with each character that the font may lack spelled out."""
    line = " ".join(printable(text).split())
    line = "".join(each if each in PRINTABLE else ascii(each)[1:-1] for each in line)
    return line if len(line) <= length else f"{line[: length - 3]}..."


def _draw_check(row: "SubFigure", item: Evidence, marks: Sequence[_Mark]) -> None:
    names = ("left side", "right side") if compares_sides(item) else ("predicted", "measured")
    left, right = row.subplots(1, 2, width_ratios=(1, 1.15))
    _draw_values(left, marks, names)
    _draw_gaps(right, marks, names, item.margin)
    # Both panels mark the outcomes, and the legend needs each once.
    entries = {
        label: handle
        for axes in (left, right)
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    row.legend(entries.values(), entries, loc="outside lower center", ncols=6, frameon=False, fontsize=9)


def _draw_outcomes(axes: "Axes", marks: Sequence[_Mark], places: Sequence[tuple[float, float]]) -> None:
    size = 5 if len(marks) <= 50 else 2.5
    # Refuted points come last, so that none is hidden.
    for outcome, (colour, shape) in _STYLES.items():
        own = [place for mark, place in zip(marks, places, strict=True) if mark.point.outcome is outcome]
        if own:
            across, up = zip(*own, strict=True)
            extra = 2 if outcome is Outcome.REFUTES else 0
            axes.plot(across, up, shape, color=colour, markersize=size + extra, label=str(outcome))
    axes.tick_params(labelsize=8)


def _colours(marks: Sequence[_Mark]) -> list[str]:
    return [_STYLES[mark.point.outcome][0] for mark in marks]


def _draw_values(axes: "Axes", marks: Sequence[_Mark], names: tuple[str, str]) -> None:
    """Measurement against prediction. A bracket is a level line, which should cross the diagonal."""
    low = min(min(mark.predicted, mark.low) for mark in marks)
    high = max(max(mark.top, mark.high) for mark in marks)
    if low > 1 / _LARGEST and high > _WIDE_RANGE * low:
        axes.set(xscale="log", yscale="log")
        spare = (high / low) ** 0.06
        ends = (low / spare, high * spare)
    else:
        spare = max(0.08 * (high - low), 0.02 * abs(high)) or 1
        ends = (low - spare, high + spare)
    axes.set(xlim=ends, ylim=ends, xlabel=names[0], ylabel=names[1])
    axes.plot(ends, ends, color=GREY, linewidth=0.8, label="equality")
    middles = [(mark.predicted + mark.top) / 2 for mark in marks]
    measured = [mark.measured for mark in marks]
    axes.hlines(
        measured, [mark.predicted for mark in marks], [mark.top for mark in marks], _ALLOWED, lw=5, zorder=1
    )
    axes.vlines(middles, [mark.low for mark in marks], [mark.high for mark in marks], _colours(marks))
    _draw_outcomes(axes, marks, list(zip(middles, measured, strict=True)))


def _allowed(mark: _Mark, margin: float) -> tuple[float, float]:
    """The values that the claim allows at this point. An equation allows those within the margin."""
    match mark.point.relation:
        case Relation.AT_MOST:
            return -math.inf, mark.predicted
        case Relation.AT_LEAST | Relation.ABOVE:
            return mark.predicted, math.inf
        case Relation.BETWEEN:
            return mark.predicted, mark.top
    room = margin * abs(mark.predicted)
    return mark.predicted - room, mark.predicted + room


def _draw_gaps(axes: "Axes", marks: Sequence[_Mark], names: tuple[str, str], margin: float | None) -> None:
    """Each point's gap on a line of its own, where even a narrow interval can be seen."""
    is_relative = all(abs(mark.predicted) > 1 / _LARGEST for mark in marks)

    def gap(mark: _Mark, value: float) -> float:
        return (value - mark.predicted) * (100 / abs(mark.predicted) if is_relative else 1)

    places = [mark.place for mark in marks]
    lows = [gap(mark, mark.low) for mark in marks]
    highs = [gap(mark, mark.high) for mark in marks]
    bands = [[gap(mark, end) for end in _allowed(mark, margin or 0)] for mark in marks]
    finite = [0, *lows, *highs, *(end for band in bands for end in band if math.isfinite(end))]
    spare = 0.12 * (max(finite) - min(finite)) or 1
    least = min(finite) - spare
    most = max(finite) + spare
    if any(start < end for start, end in bands):
        _draw_bands(axes, places, [(max(start, least), min(end, most)) for start, end in bands])
    axes.axvline(0, color=GREY, linewidth=0.8)
    if lows != highs:
        axes.hlines(places, lows, highs, _colours(marks))
        axes.plot([], [], color="black", label="confidence interval")
    _draw_outcomes(axes, marks, [(gap(mark, mark.measured), mark.place) for mark in marks])
    unit = f", in % of {names[0]}" if is_relative else ""
    room = max(0.7, 0.02 * (places[-1] - places[0]))
    axes.set(xlim=(least, most), ylim=(places[-1] + room, places[0] - room))
    axes.set_xlabel(f"{names[1]} \N{MINUS SIGN} {names[0]}{unit}")
    axes.locator_params(axis="x", nbins=6)
    axes.ticklabel_format(axis="x", scilimits=(-3, 5), useMathText=True)
    if len(marks) <= _MOST_NAMED:
        axes.set_yticks(places, _names(marks), parse_math=False)
    else:
        axes.locator_params(axis="y", integer=True)
        axes.set_ylabel("the check's points, in order")


def _draw_bands(axes: "Axes", places: Sequence[int], bands: Sequence[tuple[float, float]]) -> None:
    heights = [place + side for place in places for side in (-0.5, 0.5)]
    starts = [start for start, _ in bands for _ in range(2)]
    ends = [end for _, end in bands for _ in range(2)]
    axes.fill_betweenx(heights, starts, ends, color=_ALLOWED, linewidth=0, label="allowed by the claim")


def _names(marks: Sequence[_Mark]) -> list[str]:
    has_several = len({mark.point.quantity for mark in marks}) > 1
    names = []
    for mark in marks:
        point = mark.point
        needs_quantity = has_several and point.quantity and point.quantity not in point.label
        names.append(f"{point.quantity}, {point.label}" if needs_quantity else point.label)
    lines = 2 if len(marks) <= _MOST_NAMED // 2 else 1
    return [textwrap.fill(_shown(name, 34 * lines), 36) for name in names]
