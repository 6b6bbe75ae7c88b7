"""Job-size distributions, as parameters only."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from kvproof.model.numbers import nonnegative, positive, rational, shares, written
from kvproof.model.ratios import Ratios
from kvproof.runtime import limits
from kvproof.runtime.errors import InputError, nearest, quoted
from kvproof.runtime.progress import tracked

if TYPE_CHECKING:
    from scipy.stats.distributions import rv_frozen


@dataclass(frozen=True)
class _Family:
    def __str__(self) -> str:
        values = (getattr(self, item.name) for item in fields(self))
        return f"{type(self).__name__.lower()}:{','.join(map(written, values))}"


def _between(value: Fraction, low: str, high: str, name: str) -> None:
    if not Fraction(low) <= value <= Fraction(high):
        raise InputError(f"{name} in `size` must lie between {low} and {high}, not {written(value)}.")


@dataclass(frozen=True)
class LogNormal(_Family):
    mu: Fraction
    sigma: Fraction

    def __post_init__(self) -> None:
        _between(self.mu, "-100", "100", "MU (the mean of the size's logarithm)")
        _between(self.sigma, "1e-6", "10", "SIGMA")


@dataclass(frozen=True)
class Exponential(_Family):
    mean: Fraction

    def __post_init__(self) -> None:
        positive(self.mean, "MEAN in `size`")


@dataclass(frozen=True)
class Pareto(_Family):
    shape: Fraction
    min: Fraction

    def __post_init__(self) -> None:
        _between(self.shape, "0.05", "1e4", "SHAPE")
        positive(self.min, "MIN in `size`")


@dataclass(frozen=True)
class _ShapeScale(_Family):
    shape: Fraction
    scale: Fraction

    def __post_init__(self) -> None:
        _between(self.shape, "0.05" if isinstance(self, Weibull) else "1e-4", "1e4", "SHAPE")
        positive(self.scale, "SCALE in `size`")


class Weibull(_ShapeScale):
    pass


class Gamma(_ShapeScale):
    pass


@dataclass(frozen=True)
class Uniform(_Family):
    lo: Fraction
    hi: Fraction

    def __post_init__(self) -> None:
        if nonnegative(self.lo, "LO in `size`") >= self.hi:
            raise InputError("LO in `size` must be below HI. For one fixed size write discrete:VALUE=1.")


def _pairs(values: Iterable[Fraction], weights: Iterable[Fraction]) -> str:
    return ",".join(f"{written(v)}={written(p)}" for v, p in zip(values, weights, strict=True))


@dataclass(frozen=True)
class HyperExponential:
    means: tuple[Fraction, ...]
    shares: tuple[Fraction, ...]

    def __str__(self) -> str:
        return f"hyperexponential:{_pairs(self.means, self.shares)}"


@dataclass(frozen=True)
class Discrete:
    """Finitely many sizes, in increasing order.

    `origin` names the log or distribution that they came from. `rounded` marks shares that
    were computed in floating point, so that no exact result is claimed for them.
    """

    values: tuple[Fraction, ...]
    shares: tuple[Fraction, ...]
    origin: str | None = None
    rounded: bool = False
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.values[-1] == 0:
            raise InputError("Every job in `size` has size 0. Give at least one positive size.")

    @classmethod
    def of(
        cls, pairs: Iterable[tuple[object, Fraction]], origin: str | None = None, rounded: bool = False
    ) -> "Discrete":
        """From (size, weight) pairs in any order. Weights of equal sizes add up."""
        weights: dict[Fraction, Fraction] = {}
        for value, weight in tracked(list(pairs), "reading the sizes"):
            size = nonnegative(value, "Each value in `size`")
            weights[size] = weights.get(size, Fraction(0)) + weight
        limits.at_most(len(weights), limits.ATOMS, "The number of distinct sizes", "Round the sizes.")
        # Floats compare far faster than fractions, which then only break their ties.
        ordered = sorted(weights.items(), key=lambda pair: (float(pair[0]), pair[0]))
        scaled = Ratios.of([weight for _, weight in ordered], "the shares in `size`").numerators
        total = sum(scaled)
        parts = tuple(Fraction(weight, total) for weight in tracked(scaled, "weighing the sizes"))
        return cls(tuple(value for value, _ in ordered), parts, origin, rounded)

    @cached_property
    def value_ratios(self) -> Ratios:
        return Ratios.of(self.values, "the values in `size`")

    @cached_property
    def share_ratios(self) -> Ratios:
        return Ratios.of(self.shares, "the shares in `size`")

    def __str__(self) -> str:
        return self.origin or f"discrete:{_pairs(self.values, self.shares)}"


@dataclass(frozen=True)
class Continuous:
    """A frozen continuous distribution from scipy.stats."""

    distribution: "rv_frozen" = field(repr=False)

    def __str__(self) -> str:
        return _scipy_name(self.distribution)


PlainSize = (
    LogNormal | Exponential | Pareto | Weibull | Gamma | Uniform | HyperExponential | Discrete | Continuous
)


@dataclass(frozen=True)
class Classes:
    """Jobs of several classes, highest first: each class's sizes, and its share of the arrivals."""

    sizes: tuple[PlainSize, ...]
    shares: tuple[Fraction, ...]

    def __str__(self) -> str:
        pairs = zip(self.shares, self.sizes, strict=True)
        return "classes of " + " and ".join(f"{size} (share {written(share)})" for share, size in pairs)


Size = PlainSize | Classes


def as_classes(size: Size) -> Classes:
    """The classes of these jobs. Jobs that were given no class are all of one."""
    return size if isinstance(size, Classes) else Classes((size,), (Fraction(1),))


def is_in_floats(size: Size) -> bool:
    """Whether the distribution is known only in floating point."""
    parts = as_classes(size).sizes
    return any(
        isinstance(part, Continuous) or (isinstance(part, Discrete) and part.rounded) for part in parts
    )


_FAMILIES: dict[str, type[LogNormal | Exponential | Pareto | Weibull | Gamma | Uniform]] = {
    kind.__name__.lower(): kind for kind in (LogNormal, Exponential, Pareto, Weibull, Gamma, Uniform)
}
_NAMES = (*_FAMILIES, "hyperexponential", "discrete", "trace")


def as_size(value: object) -> Size:
    """A size from a spec, a mapping of sizes to shares, or a frozen scipy.stats distribution.

    >>> print(as_size("LogNormal: 5, 0.9"), as_size({3: "1/3", 1: "2/3"}))
    lognormal:5,0.9 discrete:1=2/3,3=1/3
    """
    if isinstance(value, Size):
        return value
    if isinstance(value, str):
        return _parse(value)
    if isinstance(value, Mapping):
        return Discrete.of(zip(value, shares(list(value.values()), "`size`"), strict=True))
    if hasattr(value, "dist") and hasattr(value, "support"):
        return _from_scipy(value)
    raise InputError(
        "`size` must be a spec such as 'lognormal:5,0.9', a mapping of sizes to shares, a log, "
        f"or a frozen scipy.stats distribution such as gamma(2), not {quoted(value)}."
    )


def _parse(spec: str) -> Size:
    name, _, rest = spec.partition(":")
    name = name.strip().lower()
    items = rest.split(",")
    if name in _FAMILIES:
        kind = _FAMILIES[name]
        names = [item.name.upper() for item in fields(kind)]
        if len(items) != len(names) or not rest.strip():
            raise InputError(f"`size` must be written {name}:{','.join(names)}, not {quoted(spec)}.")
        return kind(*(rational(item, f"{part} in `size`") for item, part in zip(items, names, strict=True)))
    if name not in ("discrete", "hyperexponential"):
        raise InputError(f"`size` names no known distribution: {quoted(name)}. {nearest(name, _NAMES)}")
    pairs = [item.split("=") for item in items]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError(f"`size` must be written like {name}:1=0.7,3=0.3, not {quoted(spec)}.")
    weights = shares([pair[1] for pair in pairs], "`size`")
    if name == "discrete":
        return Discrete.of(zip((pair[0] for pair in pairs), weights, strict=True))
    return HyperExponential(tuple(positive(pair[0], "Each MEAN in `size`") for pair in pairs), weights)


def _scipy_name(frozen: "rv_frozen") -> str:
    arguments = [*map(str, frozen.args), *(f"{key}={value}" for key, value in frozen.kwds.items())]
    return f"scipy.stats.{frozen.dist.name}({', '.join(arguments)})"


def _from_scipy(frozen: "rv_frozen") -> Size:
    import numpy as np

    name = _scipy_name(frozen)
    low, high = frozen.support()
    if np.ndim(low) or np.isnan(low):
        raise InputError(f"`size` {name} needs one valid number for each parameter.")
    if low < 0:
        raise InputError(f"`size` {name} can be negative. Truncate or shift it so that it starts at 0.")
    if hasattr(frozen, "pdf"):
        return Continuous(frozen)
    if hasattr(frozen.dist, "xk"):
        values = frozen.dist.xk - frozen.dist.xk[0] + low
        mass = frozen.dist.pk
    else:
        values = low + np.arange(min(high - low + 1, limits.ATOMS))
        mass = frozen.pmf(values)
        # Sizes are dropped only once they no longer matter to the third moment.
        weight = mass * values**3.0
        keep = (mass > 1e-25) | (weight > 1e-25 * weight.sum())
        if (keep[-1] and values[-1] < high) or mass.sum() < 1 - 1e-9:
            raise InputError(
                f"`size` {name} has weight beyond its first {limits.ATOMS:,} values, the limit. "
                "Truncate it, or use a continuous distribution."
            )
        values = values[keep]
        mass = mass[keep]
    pairs = ((value, Fraction(p)) for value, p in zip(values.tolist(), mass.tolist(), strict=True) if p)
    return Discrete.of(pairs, name, rounded=True)
