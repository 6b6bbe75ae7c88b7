"""A figure for each batching result."""

from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from kvproof.batch.orbits import Cycles
from kvproof.batch.simulation import Run
from kvproof.batch.spectrum import Stability, stability
from kvproof.batch.thresholds import Threshold
from kvproof.model.batching import Workload, with_input
from kvproof.render.figures import BLUE, GREEN, GREY, ORANGE, RED, new_figure
from kvproof.runtime import limits
from kvproof.runtime.errors import InputError
from kvproof.runtime.progress import Task
from kvproof.theory.batching.formulas import scaled_weights
from kvproof.theory.polynomial.budget import TooHard
from kvproof.theory.polynomial.guesses import guess_roots

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A longer run is thinned to about this many points.
_MOST_POINTS = 5000


def check_roots(workload: Workload) -> None:
    """Refuses a workload with too many roots for `roots` to draw."""
    limits.at_most(workload.length, limits.ALL_ROOTS_LENGTH, "For `plot`, the decode length", "Leave it out.")


def roots(workload: Workload, result: Stability) -> "Figure":
    """The roots of the characteristic polynomial F in the plane, and their moduli by angle.

    Their positions come from floats. Only the numbers outside, on and inside the circle are certified.
    """
    weights, _ = scaled_weights(workload)
    try:
        found = guess_roots(weights[::-1])
    except TooHard:
        raise InputError("Floats cannot locate these roots. Leave `plot` out.") from None
    largest_first = found[np.argsort(-np.abs(found))]
    counts = [result.unstable_roots or 0, result.unit_roots or 0]
    outside, on, inside = np.split(largest_first, np.cumsum(counts))

    figure = new_figure(10, 4.4)
    plane, moduli = figure.subplots(1, 2, width_ratios=[1, 1.25])
    circle = np.exp(2j * np.pi * np.linspace(0, 1, 400))
    plane.plot(circle.real, circle.imag, color=GREY, linewidth=1, label="unit circle")
    moduli.axhline(0, color=GREY, linewidth=1)
    groups = [(outside, "outside", RED, "x"), (on, "on it", ORANGE, "s"), (inside, "inside", BLUE, "o")]
    for z, place, colour, marker in groups:
        style = {"color": colour, "marker": marker, "s": 30 if len(found) < 60 else 6, "zorder": 3}
        if len(z):
            plane.scatter(z.real, z.imag, label=f"{len(z):,} {place}", **style)
            moduli.scatter(np.abs(np.angle(z)) / np.pi, np.abs(z) - 1, **style)
    plane.set(xlabel="Re z", ylabel="Im z", aspect="equal")
    moduli.set(xlabel="angle of the root, in units of $\\pi$", ylabel="|z| - 1", xlim=(-0.03, 1.03))
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    figure.suptitle(f"Roots of F for {workload}: {'stable' if result.stable else 'not stable'}")
    return figure


def margins(mix: Workload, result: Threshold) -> "Figure":
    """The spectral radius against the common input length."""
    # numpy cannot hold an integer of over 64 bits, which a tiny share makes the threshold.
    centre = float(max(result.threshold or mix.length, 4))
    # Each point takes a spectral radius, which is slow for long decode lengths.
    points = 25 if mix.length < 5000 else 9
    inputs = np.unique(np.rint(np.geomspace(centre / 4, centre * 4, points)))
    task = Task("drawing", len(inputs))
    excess = []
    for l0 in inputs:
        margin = stability(with_input(mix, Fraction(l0))).margin
        excess.append(np.nan if margin is None else -margin)
        task.advance()

    figure = new_figure()
    axes = figure.subplots()
    axes.plot(inputs, excess, "o-", color=BLUE, markersize=4, label="spectral radius - 1")
    axes.axhline(0, color=GREY, linewidth=1)
    if result.threshold:
        shown = f"{result.threshold:,}" if result.threshold < 10**15 else f"{result.threshold:.6g}"
        axes.axvline(float(result.threshold), color=GREEN, linestyle="--", label=f"threshold {shown}")
    _, top = axes.get_ylim()
    if top > 0:
        axes.axhspan(0, top, color=RED, alpha=0.08, label="unstable")
        axes.set_ylim(top=top)
    if len(mix.classes) <= 8:
        lengths = ", ".join(str(c.length) for c in mix.classes)
    else:
        lengths = f"up to {mix.length}"
    axes.set(xscale="log", xlabel="input length (tokens)", ylabel="growth of a disturbance, per step")
    axes.set_title(f"Stability of decode lengths {lengths}")
    axes.legend()
    return figure


def check_collapse(workload: Workload) -> None:
    """Refuses a workload with too many orbits for `collapse` to draw."""
    limits.at_most(workload.length, limits.DRAWN_LENGTH, "For `plot`, the decode length", "Leave it out.")


def collapse(workload: Workload, cycles: Cycles) -> "Figure":
    """The orbits by their number of cohorts, with an arrow wherever losing one leads."""
    graph = cycles.collapse_graph()
    length = workload.length
    rows = [sorted(gaps for gaps in graph if len(gaps) == cohorts) for cohorts in range(1, length + 1)]
    widest = max(map(len, rows))
    # Each row is centred on x = 0, at the height of its number of cohorts.
    position = {}
    for row in rows:
        for i, gaps in enumerate(row):
            position[gaps] = (i - (len(row) - 1) / 2, len(gaps))

    figure = new_figure(max(1.45 * widest + 1, 6.5), 1.15 * length + 1.2)
    axes = figure.subplots()
    for gaps, node in graph.nodes(data=True):
        pattern = "".join("●" if stage in node["stages"] else "○" for stage in range(length))
        label = f"{pattern}\nthroughput {float(node['throughput']):.4g}\nperiod {node['period']}"
        box = {"boxstyle": "round", "facecolor": "#FBE3D5" if node["stable"] else "white", "edgecolor": BLUE}
        axes.text(*position[gaps], label, ha="center", va="center", fontsize=8, bbox=box)
    for source, target in graph.edges:
        x, y = position[source]
        to_x, to_y = position[target]
        arrow = {"arrowstyle": "->", "color": GREY, "linewidth": 0.7}
        axes.annotate("", (to_x, to_y + 0.24), (x, y - 0.24), arrowprops=arrow, zorder=0)
    axes.set(xlim=(-widest / 2, widest / 2), ylim=(0.5, length + 0.5), xticks=[], yticks=range(1, length + 1))
    axes.set_ylabel("occupied stages")
    axes.set_xlabel(
        "Dots are stages, first to last. An arrow loses one cohort.\nOnly the shaded cycle is stable."
    )
    axes.set_title(f"Cycles of the class {workload}; throughput per step")
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    return figure


def run(workload: Workload, result: Run) -> "Figure":
    """The masses of the first steps, and the throughput over the whole run."""
    figure = new_figure(8, 6)
    early, whole = figure.subplots(2)
    shown = min(result.steps, max(12 * workload.length, 40))
    steps = np.arange(1, result.steps + 1)
    series = [
        ("admitted", result.admitted, BLUE),
        ("completed", result.completed, GREEN),
        ("evicted", result.evicted, RED),
    ]
    for name, masses, colour in series:
        early.plot(steps[:shown], masses[:shown], drawstyle="steps-mid", color=colour, lw=1, label=name)
    early.set(xlabel="step", ylabel="requests in a step", title=f"Batching {workload}")
    early.set_ylim(top=1.2 * early.get_ylim()[1])
    early.legend(loc="upper right", ncols=3)

    window = min(result.period or workload.length, result.steps)
    total = np.r_[0, np.cumsum(result.completed)]
    mean = (total[window:] - total[:-window]) / window
    stride = result.steps // _MOST_POINTS + 1
    label = f"completed, mean of {window} steps"
    whole.plot(steps[window - 1 :: stride], mean[::stride], color=GREEN, label=label)
    whole.axhline(result.equilibrium, color=GREY, linestyle="--", label="equilibrium")
    whole.set(xlabel="step", ylabel="requests per step", ylim=(0, 1.1 * max(mean.max(), result.equilibrium)))
    whole.legend(loc="lower right")
    return figure
