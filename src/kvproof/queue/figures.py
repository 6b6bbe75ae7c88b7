"""The natural picture of each queue result."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from kvproof.model.numbers import Number, level_count
from kvproof.model.policy import Gittins, Policy, fcfs
from kvproof.model.queue import Queue
from kvproof.model.sizes import Discrete, as_classes
from kvproof.queue.comparison import Comparison
from kvproof.queue.formulas import has_finite_mean, has_formula, require_formula, response_by_size
from kvproof.queue.optimum import Optimum
from kvproof.render.figures import BLUE, GREEN, GREY, ORANGE, RED, new_figure
from kvproof.runtime.errors import InputError
from kvproof.theory.queue.grids import Array, atoms, size_quantiles
from kvproof.theory.queue.search import Search

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MEAN = "mean response time (time units)"


def curve(queue: Queue, levels: int | None, quanta: Array) -> Array:
    with np.errstate(all="ignore"):
        return Search(queue).at_quanta(quanta, levels, 1024)


def mark_unstable(
    axes: "Axes",
    x: Array,
    unstable: NDArray[np.bool_],
    colour: str,
    row: int = 0,
    label: str | None = "unstable",
) -> None:
    """A bar along the top of the axes, over the range in which a policy is unstable."""
    if unstable.any():
        top = 1 - 0.025 * row
        axes.fill_between(
            x,
            top - 0.02,
            top,
            where=unstable.tolist(),
            transform=axes.get_xaxis_transform(),
            color=colour,
            alpha=0.55,
            linewidth=0,
            label=label,
        )


def _continuous_sizes(queue: Queue) -> list[Array]:
    """For each class that has a density, sizes that cover nearly all of its jobs."""
    parts = [part for part in as_classes(queue.size).sizes if not isinstance(part, Discrete)]
    ranges = [size_quantiles(replace(queue, size=part), np.array([0.99, 1e-4])) for part in parts]
    count = max(1000 // max(len(parts), 1), 20)
    # The least size is kept above 0, and the greatest inside the class's range.
    return [np.geomspace(max(least, 1e-300), most * (1 - 1e-9), count) for least, most in ranges]


def by_size(queue: Queue, policy: Policy) -> "Figure":
    """The mean response time of each size of job, under the policy and, if its mean is finite, under FCFS."""
    is_split_by_size = has_formula(queue, policy) and not isinstance(policy, Gittins)
    if not (is_split_by_size and has_finite_mean(queue, require_formula(queue, policy))):
        raise InputError(
            "`plot` shows the mean by size, which needs a finite mean and a policy with a formula, "
            "other than Gittins. Leave it out."
        )
    dots = atoms(queue)
    lines = _continuous_sizes(queue)
    sizes = np.concatenate([dots, *lines])
    colours = {fcfs(): GREY, policy: BLUE} if has_finite_mean(queue, fcfs()) else {policy: BLUE}
    figure = new_figure()
    axes = figure.subplots()
    for shown, colour in colours.items():
        means = response_by_size(queue, shown, sizes)
        label = str(shown)[:70]
        if len(dots):
            axes.plot(
                dots, means[: len(dots)], "o", markersize=3, color=colour, label=None if lines else label
            )
        for number, line in enumerate(lines):
            line_means = means[len(dots) + number * len(line) :][: len(line)]
            axes.plot(line, line_means, color=colour, label=None if number else label)
    axes.set(
        xscale="log",
        yscale="log",
        xlabel="job size (time units at full speed)",
        ylabel=MEAN,
        title="Who waits",
    )
    axes.legend()
    return figure


def by_quantum(queue: Queue, levels: Number, result: Optimum) -> "Figure":
    if result.mean_response is None:
        raise InputError("There is nothing to `plot`: no quantum gives a finite mean. Leave it out.")
    count = level_count(levels)
    search = Search(queue)
    centre = result.theta or result.rule_of_thumb or search.most / 30
    quanta = np.geomspace(centre / 30, centre * 30, 600)
    means = curve(queue, count, quanta)
    figure = new_figure()
    axes = figure.subplots()
    axes.plot(quanta, means, color=BLUE, label=f"MLPT, {count or 'infinitely many'} levels, equal quanta")
    mark_unstable(axes, quanta, np.isinf(means), RED)
    lines = {
        "FCFS": (result.fcfs_response, GREY),
        "bound for size-blind policies": (result.lower_bound, GREEN),
    }
    if result.thresholds:
        lines["best unequal thresholds"] = (result.mean_response, RED)
    for name, (value, colour) in lines.items():
        if value:
            axes.axhline(value, color=colour, linestyle="--", label=name)
    if result.theta:
        axes.plot(
            result.theta, result.mean_response, "*", color=RED, markersize=11, zorder=4, label="best quantum"
        )
    if result.rule_of_thumb and result.rule_of_thumb_response:
        axes.plot(
            result.rule_of_thumb, result.rule_of_thumb_response, "d", color=ORANGE, label="rule of thumb"
        )
    top = 1.6 * (result.fcfs_response or 2 * result.mean_response)
    axes.set(
        xscale="log", xlabel="quantum (time units)", ylabel=MEAN, ylim=(0, top), title="Choosing the quantum"
    )
    axes.legend(loc="lower right", fontsize=8, ncols=2)
    return figure


def gains(result: Comparison) -> "Figure":
    figure = new_figure(8, 3.4)
    axes = figure.subplots()
    for row, item in enumerate(result.policies[1:]):
        if item.gain is None:
            axes.text(
                0,
                row,
                " diverges" if item.diverging else " no gain to show: a mean is missing",
                color=RED,
                va="center",
            )
        else:
            width = 50 * (item.gain_interval[1] - item.gain_interval[0]) if item.gain_interval else 0
            axes.errorbar(100 * item.gain, row, xerr=width, fmt="o", color=BLUE, capsize=3)
    axes.axvline(0, color=GREY, linewidth=1)
    axes.set_yticks(range(len(result.policies) - 1), [item.name for item in result.policies[1:]])
    axes.set(
        xlabel="cut in mean response time (%), with paired 95% intervals",
        ylim=(len(result.policies) - 1.5, -0.5),
    )
    axes.set_title("Gain over FCFS, simulated")
    return figure
