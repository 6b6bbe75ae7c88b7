"""The law of a service time or of the noise, as partial moments that are quick to read at any point.

A law either has finitely many values, or is continuous. A continuous law is tabulated from its survival
function alone. Its other moments are integrals of that table, so they agree with each other to rounding, and
none is the small difference of two large moments.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from kvproof.model.sizes import Discrete, PlainSize
from kvproof.runtime.errors import InputError
from kvproof.theory.numbers.systems import Value
from kvproof.theory.queue.grids import Array, inverse_survival
from kvproof.theory.queue.ranked import panels
from kvproof.theory.queue.ranked.panels import Interpolant, Panels
from kvproof.theory.queue.service import Server

# The first panels end where the survival function has these values.
_LANDMARKS = np.array([0.999, 0.5, 1e-3, 1e-18])
# A table ends where the tail adds this little to the second moment, in units of the law's scale.
_NEGLIGIBLE = 1e-22
# The range of a table of service times, in units of their mean. Their squares must not overflow.
_LEAST_SERVICE = 1e-20
_MOST_SERVICE = 1e140
# A polynomial may miss by these shares of the largest value on its panel, and of the largest up to there.
_LOCAL_TOLERANCE = 1e-13
_OVERALL_TOLERANCE = 2e-15
_MOST_HALVINGS = 4000
# A rise that is steeper than this is spread over this width, within which the integrals can still resolve it.
_STEP_WIDTH = 2e-10
_EPSILON = float(np.finfo(float).eps)


class Moments(NamedTuple):
    """The partial moments of a variable V at some points x."""

    share_above: Array  # P(V > x)
    mean_above: Array  # E[V; V > x]
    mean_below: Array  # E[V; V <= x]
    square_below: Array  # E[V^2; V <= x]


class Atoms:
    """A law with finitely many values, in increasing order. They may be floats or exact fractions."""

    error = 0.0

    def __init__(self, values: Array, shares: Array) -> None:
        self.values = values
        self.shares = shares
        self.marks = values[values > 0]
        above = [np.r_[np.cumsum((shares * values**n)[::-1])[::-1], 0] for n in (0, 1)]
        below = [np.r_[0, np.cumsum(shares * values**n)] for n in (1, 2)]
        self._table = np.array([*above, *below])

    def at(self, x: Array) -> Moments:
        return Moments(*self._table[:, np.searchsorted(self.values, x, side="right")])


@dataclass(frozen=True)
class Smooth:
    """A continuous law. `marks` are a few points that locate it, from the first edge to the last.

    On each panel, `rising` differs from P(V <= x) by a constant. `error` is an estimate, and is relative.
    """

    table: Interpolant
    rising: Interpolant
    marks: Array
    error: float

    def at(self, x: Array) -> Moments:
        return Moments(*self.table(x))

    def rule(self, cuts: Array, points: int) -> tuple[NDArray[np.intp], Array, Array]:
        """Gauss rules for means over this law, of functions that are smooth between the cuts.

        There is a rule for each row of `cuts`. Returns the row, the node and the weight of every point.
        """
        edges = self.table.edges
        own = np.broadcast_to(edges, (len(cuts), len(edges)))
        ends = np.sort(np.c_[own, np.clip(cuts, edges[0], edges[-1])], axis=1)
        rows, columns = np.nonzero(ends[:, 1:] > ends[:, :-1])
        left = ends[rows, columns][:, None]
        widths = np.log(ends[rows, columns + 1][:, None] / left)
        nodes, weights = legendre.leggauss(points)
        offsets = widths * (nodes + 1) / 2
        panel = np.searchsorted(edges, left, side="right") - 1
        shares = np.clip((np.log(left / edges[panel]) + offsets) / self.table.widths[panel], 0, 1 - 1e-12)
        masses = self.rising.slopes(panel.astype(float), shares) * widths * weights / 2
        return np.repeat(rows, points), (left * np.exp(offsets)).ravel(), masses.ravel()


Law = Atoms | Smooth


@dataclass(frozen=True)
class Source:
    """What a table is made from. `scale` is a typical value, and `kinks` are where the density jumps.

    With `share_below`, which is P(V <= x), the table's density is accurate even far in the lower tail.
    `log_unit` is the size of the logarithm of the unit in which the survival function reads its argument.
    """

    survival: Callable[[Array], Array]
    mean_above: Callable[[float], float]
    scale: float
    kinks: tuple[float, ...] = ()
    share_below: Callable[[Array], Array] | None = None
    log_unit: float = 0.0


def service_law(size: PlainSize, numbers: Server, unit: Value) -> Law:
    """The service time of one class, in this unit of time. A continuous law needs `numbers` in floats."""
    if isinstance(size, Discrete):
        return Atoms(numbers.service_age(numbers.ar.array(size.values)) / unit, numbers.ar.array(size.shares))

    def survival(time: Array) -> Array:
        return np.asarray(numbers.size.beyond(0, numbers.work_age(time * unit)))

    def mean_above(time: float) -> float:
        return float(numbers.service_tails(numbers.work_age(time * unit), 1)[1] / unit)

    mean = float(numbers.service_moment(1)) / unit
    kinks = () if numbers.lC is None else (numbers.lC / unit,)
    source = Source(survival, mean_above, mean, kinks, log_unit=abs(np.log(unit)))
    low = float(np.nextafter(inverse_survival(survival, np.array([1 - 1e-15]))[0], 0))
    return tabulated(source, max(low, _LEAST_SERVICE * mean), _MOST_SERVICE)


def tabulated(source: Source, low: float, most: float) -> Smooth:
    """The table of a continuous law, up to `most` at most. What lies below `low` counts as lying at 0."""
    landmarks = inverse_survival(source.survival, _LANDMARKS)
    probes = np.geomspace(min(landmarks[-1], most), most, 400)
    matters = np.flatnonzero(source.survival(probes) * (probes / source.scale) ** 2 > _NEGLIGIBLE)
    high = float(probes[min(matters[-1] + 1, len(probes) - 1) if len(matters) else 0])
    if not high > low * (1 + _STEP_WIDTH):
        raise InputError("A distribution is too narrow for floating point. Give it as discrete:VALUE=1.")
    marks = np.unique(np.clip(np.r_[low, landmarks, source.kinks, high], low, high))
    edges = panels.edges_between(low, high, marks)
    # Edges that crowd each other would leave a step that is too narrow to resolve.
    inner = edges[1:-1]
    is_apart = np.minimum(inner / edges[:-2], high / inner) > 1 + _STEP_WIDTH / 2
    edges = np.r_[low, inner[is_apart], high]

    def weighted(x: Array) -> Array:
        """x^n P(V > x) for n = 0, 1 and 2, and then P(V <= x) if it is known."""
        rows = source.survival(x) * x ** np.arange(3)[:, None]
        return np.vstack([rows, source.share_below(x)]) if source.share_below else np.asarray(rows)

    def excess(found: Panels) -> Array:
        peaks = found.values.max(axis=-1)
        # A point is known only to rounding, and a steep function magnifies that.
        blur = 4 * _EPSILON * (1 + source.log_unit + np.abs(np.log(found.left))) / found.widths
        allowed = _LOCAL_TOLERANCE * peaks + _OVERALL_TOLERANCE * np.maximum.accumulate(peaks, axis=1)
        allowed += blur * np.ptp(found.values, axis=-1)
        return np.asarray((panels.misfit(found.values) / allowed).max(axis=0))

    def worth_halving(found: Panels) -> Array:
        return excess(found) * (found.widths > _STEP_WIDTH)

    found = panels.refined(weighted, edges[:-1], edges[1:], worth_halving, _MOST_HALVINGS)
    areas = (found.values.max(axis=-1) * found.widths).sum(axis=1)
    error = float(((panels.misfit(found.values) * found.widths).sum(axis=1) / areas)[1:3].max())
    # A polynomial overshoots a step that it cannot resolve, so a straight line takes its place.
    lines = found.values[..., :1] + (found.values[..., -1:] - found.values[..., :1]) * panels.SHARES
    is_step = (found.widths <= _STEP_WIDTH) & (excess(found) > 1)
    values = np.where(is_step[:, None], lines, found.values)
    shares = values[0]
    rising = np.where(shares[:, :1] > 0.75, values[3], -shares) if source.share_below else -shares
    table = Interpolant(_with_moments(found, shares, source.mean_above(high)))
    return Smooth(table, Interpolant(Panels(found.left, found.right, rising[None])), marks, error)


def _with_moments(found: Panels, shares: Array, mean_left_out: float) -> Panels:
    """All the partial moments, from the survival function's values `shares`, by integration by parts."""
    x = found.points

    def below(n: int) -> Array:
        """E[V^n; left < V <= x], where `left` is the start of the panel of x."""
        weighted = x**n * shares
        return np.asarray(weighted[:, :1] - weighted + n * panels.running_integral(weighted, found.widths))

    def from_start(parts: Array) -> Array:
        return np.asarray(parts + np.r_[0, np.cumsum(parts[:-1, -1])][:, None])

    means = below(1)
    above = mean_left_out + np.cumsum(means[::-1, -1])[::-1, None] - means
    return Panels(found.left, found.right, np.array([shares, above, from_start(means), from_start(below(2))]))
