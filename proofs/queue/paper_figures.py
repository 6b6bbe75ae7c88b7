"""Figures 2 to 10 of Ni and Tripathi, drawn afresh.

Here `memory` is the slowdown age lC, in mean sizes. Lines come from the formulas, and points from simulation.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from kvproof.model.policy import Policy, fcfs, gittins, mlpt
from kvproof.model.queue import Queue
from kvproof.proofs.queue.support import paper
from kvproof.queue.construction import resolved
from kvproof.queue.curves import mean_response
from kvproof.queue.figures import MEAN, curve, mark_unstable
from kvproof.queue.formulas import solve
from kvproof.queue.optimum import Optimum
from kvproof.queue.simulation import simulate
from kvproof.render.figures import BLUE, GREEN, GREY, ORANGE, RED, new_figure
from kvproof.theory.queue.two_levels import ratio_and_hazard

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PURPLE = "#CC79A7"
_KEY = "lines: theory; points: simulation, with 95% intervals"


def _plot_simulated(
    axes: "Axes",
    runs: Mapping[float, tuple[Queue, Policy]],
    colour: str,
    marker: str = "o",
    marker_size: int = 3,
    label: str | None = None,
) -> list[float]:
    """Draws the simulated mean of each run above its key, and returns the keys of the runs without a mean."""
    points = []
    without_mean = []
    for x, (queue, policy) in runs.items():
        estimate = simulate(queue, policy, jobs=400_000, replications=8)
        mean = estimate.mean_response
        if mean is None:
            without_mean.append(x)
        else:
            points.append((x, mean, estimate.interval[1] - mean if estimate.interval else math.nan))
    if points:
        places, means, half_widths = zip(*points, strict=True)
        axes.errorbar(
            places,
            means,
            half_widths,
            fmt=marker,
            color=colour,
            markersize=marker_size,
            capsize=2,
            label=label,
        )
    return without_mean


def _highest_rate(size: str, slowed: bool) -> float:
    rate = resolved(paper.figure_2(size, slowed, load=1)).arrivals
    assert isinstance(rate, Fraction)
    return float(rate)


def stability_region() -> "Figure":
    """Figure 2: the mean under FCFS by arrival rate, with and without the slowdown."""
    figure = new_figure(8, 5)
    axes = figure.subplots()
    rates = np.linspace(1e-4, 0.0205, 800)
    cases = product((True, False), (paper.EXPONENTIAL, paper.LOGNORMAL))
    for row, ((slowed, size), colour) in enumerate(zip(cases, (BLUE, RED, GREEN, ORANGE), strict=True)):
        kind = "memory-constrained" if slowed else "plain M/G/1"
        means = mean_response(paper.figure_2(size, slowed), arrival_rate=rates)
        axes.plot(rates, means, color=colour, label=f"{size}, {kind}")
        highest_rate = _highest_rate(size, slowed)
        axes.axvline(highest_rate, color=colour, linestyle="--", linewidth=1)
        mark_unstable(axes, rates, np.isinf(means), colour, row, label=None)
        simulated_rates = [highest_rate * load for load in (0.2, 0.4, 0.6, 0.8)]
        runs = {rate: (paper.figure_2(size, slowed, arrival_rate=rate), fcfs()) for rate in simulated_rates}
        _plot_simulated(axes, runs, colour)
    axes.set(yscale="log", ylim=(40, 3e4), xlabel="arrival rate (jobs per time unit)", ylabel=MEAN)
    axes.set_title(f"Fig. 2. Stability under FCFS; dashes and top bars mark instability\n{_KEY}", fontsize=10)
    axes.legend(loc="upper left", fontsize=8)
    return figure


def _crossing_panel(axes: "Axes", memory: int, parameter: str, values: Sequence[float]) -> None:
    slowdown_at = resolved(paper.setup(memory)).slowdown_at
    assert isinstance(slowdown_at, Fraction)
    slowdown_age = float(slowdown_at)
    thresholds = np.linspace(20, 2400, 1200)
    for row, (value, colour) in enumerate(zip(values, (BLUE, RED, GREEN), strict=False)):
        queue = paper.setup(memory, **{parameter: value})
        ratio, hazard = ratio_and_hazard(queue, thresholds)
        mark_unstable(axes, thresholds, np.isnan(ratio), colour, row)
        # The ratio jumps at the slowdown age, and the line should break there.
        ratio[np.searchsorted(thresholds, slowdown_age)] = np.nan
        axes.plot(thresholds, ratio, color=colour, label=f"A / B, $\\{parameter}$ = {value}")

        # The quantum counts service time, but the axis counts work.
        quantum = paper.best(memory, 2, **{parameter: value}).theta or np.nan
        work = np.array([min(quantum, slowdown_age) + max(quantum - slowdown_age, 0) * float(queue.beta)])
        _, hazard_at_optimum = ratio_and_hazard(paper.setup(memory), work)
        axes.plot(work, hazard_at_optimum, "*", color=colour, markersize=11, zorder=4)
    # The hazard rate is the same for every value of the parameter.
    axes.plot(thresholds, hazard, color="black", label="hazard rate $h_L$")
    axes.axvline(slowdown_age, color=GREY, linestyle=":", label="$\\ell_C$")
    axes.set(xlabel="threshold x (time units of work)", ylim=(0, 0.012), title=f"$\\ell_C$ = {memory} E[L]")
    axes.legend(fontsize=8, loc="upper right")


def crossings(number: int, parameter: str, values: Sequence[float]) -> "Figure":
    """Figures 3 to 5: where the slope of the two-level mean changes sign, as beta or gamma varies."""
    figure = new_figure(10, 4.4)
    for axes, memory in zip(figure.subplots(1, 2, sharey=True), (3, 8), strict=True):
        _crossing_panel(axes, memory, parameter, values)
    figure.supylabel("rate (per time unit)", fontsize=10)
    figure.suptitle(
        f"Fig. {number}. With two levels, E[T] falls where A / B is below the hazard rate; stars mark optima"
    )
    return figure


def _printed_gains_caption(number: int) -> str:
    lines = ["Gain over FCFS"]
    for printed in paper.PRINTED_GAINS:
        if printed.figure == number:
            error = paper.protocol_error(paper.protocol_gains(printed))
            lines.append(
                f"{printed}: printed {float(printed.gain):.1%}, formula {paper.exact_gain(printed):.2%}, "
                f"error of the paper's protocol {100 * error:.1f} points"
            )
    return "\n".join(lines)


def by_quantum(number: int, memory: int) -> "Figure":
    """Figures 6 to 8: the mean under MLPT by quantum, for several numbers of levels."""
    figure = new_figure(9, 6.2)
    axes = figure.subplots()
    queue = paper.setup(memory)
    fcfs_mean = solve(queue).mean_response or np.nan
    axes.axhline(fcfs_mean, color=GREY, linestyle="--", label="FCFS")
    top = 1.7 * fcfs_mean

    quanta = np.linspace(2, 3000, 750)
    simulated_quanta: list[float] = [100, 250, 450, 700, 1000, 1400, 1900, 2400, 2900]
    for row, (levels, colour) in enumerate(((2, BLUE), (5, ORANGE), (10, GREEN), (None, RED))):
        means = curve(queue, levels, quanta)
        axes.plot(quanta, means, color=colour, label=f"MLPT, k = {levels or '∞'}")
        mark_unstable(axes, quanta, np.isinf(means), colour, row, label=None)
        in_view = [theta for theta in simulated_quanta if np.interp(theta, quanta, means) < top]
        _plot_simulated(axes, {theta: (queue, mlpt(theta, levels or "inf")) for theta in in_view}, colour)

    # The lazy points stand just right of those for infinitely many levels, so that both can be seen.
    lazy_quanta = [theta + 40 for theta in in_view]
    lazy_runs = {theta: (queue, mlpt(theta, "inf", lazy=True)) for theta in lazy_quanta}
    _plot_simulated(axes, lazy_runs, _PURPLE, marker="x", marker_size=5, label="lazy MLPT, k = ∞")

    figure.supxlabel(_printed_gains_caption(number), fontsize=8)
    axes.set(xlabel="quantum (time units)", ylabel=MEAN, xlim=(0, 3000), ylim=(0.4 * fcfs_mean, top))
    axes.set_title(
        f"Fig. {number}. $\\ell_C$ = {memory} E[L]; top bars mark unstable quanta\n{_KEY}", fontsize=10
    )
    axes.legend(loc="upper right", fontsize=8)
    return figure


def by_load() -> "Figure":
    """Figure 9: the mean under FCFS, the best MLPT and capped Gittins, by load."""
    figure = new_figure(8, 5)
    axes = figure.subplots()
    loads = [0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.925, 0.95]
    queues = {load: paper.setup(6, load=load) for load in paper.LOADS}
    lines = ((1, "FCFS", GREY), (2, "best MLPT, k = 2", BLUE), ("inf", "best MLPT, k = ∞", RED))
    for levels, name, colour in lines:
        means = [paper.best(6, levels, load=load).mean_response or np.nan for load in loads]
        axes.plot(loads, means, color=colour, label=name)
        best = {load: (queue, paper.best(6, levels, load=load).policy) for load, queue in queues.items()}
        _plot_simulated(axes, best, colour)

    for cap, colour in ((2, GREEN), (3, ORANGE)):
        capped = {load: (queue, gittins(cap)) for load, queue in queues.items()}
        without_mean = _plot_simulated(axes, capped, colour, marker="s", label=f"capped Gittins, k = {cap}")
        for load in without_mean:
            axes.plot(
                load,
                0.97,
                "^",
                color=colour,
                transform=axes.get_xaxis_transform(),
                label="no mean: its load is 1, or too near it",
            )
    axes.set(yscale="log", ylim=(250, 2.5e4), xlabel="base load", ylabel=MEAN)
    axes.set_title(f"Fig. 9. Policies at $\\ell_C$ = 6 E[L]\n{_KEY}", fontsize=10)
    axes.legend(loc="upper left", fontsize=8)
    return figure


def _best_with(memory: int, parameter: str, value: float, levels: int | str) -> Optimum:
    return paper.best(memory, levels, **{parameter: value})


def _quanta_panel(
    axes: "Axes",
    values: Sequence[float],
    best: Callable[[float, int | str], Optimum],
    title: str,
    xlabel: str,
) -> None:
    """Draws the quantum of `best(value, levels)` and the rule of thumb, for each of a parameter's values."""
    for levels, shown, colour, dashes in ((2, "2", BLUE, "--"), ("inf", "∞", RED, ":")):
        optima = [best(value, levels) for value in values]
        best_quanta = [optimum.theta or np.nan for optimum in optima]
        rule_quanta = [optimum.rule_of_thumb or np.nan for optimum in optima]
        axes.plot(values, best_quanta, color=colour, label=f"best quantum, k = {shown}")
        axes.plot(values, rule_quanta, dashes, color=colour, label=f"rule of thumb, k = {shown}")
    axes.set(title=title, xlabel=xlabel, ylabel="quantum (time units)", ylim=(0, None))


def quantum_trends() -> "Figure":
    """Figure 10: the best quantum and the rule of thumb, as lC, beta and gamma vary."""
    figure = new_figure(12, 7)
    panels = figure.subplots(2, 3)
    by_memory = panels[0, 0]
    _quanta_panel(
        by_memory, paper.MEMORIES, paper.best, "$\\beta$ = 0.39, $\\gamma$ = 0.1", "$\\ell_C$ / E[L]"
    )
    for row, memory in enumerate((3, 8)):
        for column, (parameter, values) in enumerate(
            (("beta", paper.BETAS), ("gamma", paper.GAMMAS)), start=1
        ):
            best = partial(_best_with, memory, parameter)
            _quanta_panel(panels[row, column], values, best, f"$\\ell_C$ = {memory} E[L]", f"$\\{parameter}$")
    legend = panels[1, 0]
    legend.axis("off")
    legend.legend(*by_memory.get_legend_handles_labels(), loc="center")
    figure.suptitle("Fig. 10. The best quantum and the rule of thumb, by theory")
    return figure


FIGURES: dict[int, Callable[[], "Figure"]] = {
    2: stability_region,
    3: lambda: crossings(3, "beta", [0.39]),
    4: lambda: crossings(4, "beta", [0.3, 0.5, 0.8]),
    5: lambda: crossings(5, "gamma", [0.02, 0.1, 0.2]),
    6: lambda: by_quantum(6, memory=6),
    7: lambda: by_quantum(7, memory=3),
    8: lambda: by_quantum(8, memory=8),
    9: by_load,
    10: quantum_trends,
}
