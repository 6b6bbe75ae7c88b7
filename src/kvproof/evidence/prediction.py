"""The statistical test of one prediction: an equation, a bound, a bracket or a gain."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kvproof.evidence.check import Finding
from kvproof.evidence.records import Outcome, Reading, Relation
from kvproof.evidence.statistics import mean_interval

# With fewer, a skewed mean makes Student's interval unreliable at these error levels.
LEAST_REPLICATIONS = 16
_STRADDLES = "which straddles the margin; that takes a longer run or a wider margin"


@dataclass(frozen=True)
class Prediction:
    """What a claim says of a mean, and one estimate of that mean from each independent replication.

    Replications that mostly give one value suggest an event too rare for the run, and settle nothing,
    unless the quantity is known to be `constant`. Nor does a run about which there is a `doubt`.

    A bracket runs from `predicted` to `predicted_high`. The relation "above" is for a relative gain, so its
    margin is not scaled by the prediction. `resolution` bounds an error that all replications may share, such
    as that of a histogram, and widens the interval. `parameters` and `quantity` go into the `Reading`.
    """

    label: str
    predicted: SupportsFloat
    observed: ArrayLike
    constant: bool = False
    doubt: str | None = None
    _: KW_ONLY
    relation: Relation = Relation.EQUAL
    predicted_high: float | None = None
    resolution: float = 0.0
    parameters: Mapping[str, object] = field(default_factory=dict, hash=False)
    quantity: str | None = None


class Tested(NamedTuple):
    """What was found for one prediction. The gap and the interval's half-width are in units of the margin."""

    reading: Reading
    detail: str
    gap: float
    half_width: float


def claimed_range(relation: Relation, predicted: float, predicted_high: float | None) -> tuple[float, float]:
    """The least and the greatest value that a claim allows."""
    if relation is Relation.AT_MOST:
        return -math.inf, predicted
    if relation in (Relation.AT_LEAST, Relation.ABOVE):
        return predicted, math.inf
    return predicted, predicted if predicted_high is None else predicted_high


def tested(prediction: Prediction, margin: float, error_level: float) -> Tested:
    predicted = float(prediction.predicted)
    observed = np.asarray(prediction.observed, dtype=float)

    def reading(outcome: Outcome, measured: float | None, interval: tuple[float, float] | None) -> Reading:
        return Reading(
            label=prediction.label,
            outcome=outcome,
            predicted=predicted,
            measured=measured,
            interval=interval,
            parameters=prediction.parameters,
            quantity=prediction.quantity,
            relation=prediction.relation,
            predicted_high=prediction.predicted_high,
        )

    if reason := _why_untestable(prediction, predicted, observed):
        is_measured = observed.ndim == 1 and observed.size and np.isfinite(observed).all()
        untested = reading(Outcome.UNDECIDED, float(observed.mean()) if is_measured else None, None)
        return Tested(untested, f"{prediction.label}: {reason}", 0.0, math.inf)
    interval = mean_interval(observed, error_level)
    assert interval.half_width is not None
    mean = interval.mean
    half_width = interval.half_width + prediction.resolution
    ends = mean - half_width, mean + half_width
    low, high = claimed_range(prediction.relation, predicted, prediction.predicted_high)
    if prediction.relation is Relation.ABOVE:
        outcome, detail = _of_gain(predicted, mean, half_width, margin)
        allowed = margin
    else:
        outcome, remark = _of_range(low, high, ends, margin)
        simulated = f"{mean:.6g} +- {half_width:.2g}"
        detail = f"predicted {_in_words(prediction.relation, low, high)}, simulated {simulated}{remark}"
        nearest = min(low, high, key=lambda end: abs(end - mean))
        allowed = margin * (abs(nearest) or abs(mean) or 1.0)
    gap = max(low - mean, mean - high, 0.0)
    return Tested(
        reading(outcome, mean, ends), f"{prediction.label}: {detail}", gap / allowed, half_width / allowed
    )


def _in_words(relation: Relation, low: float, high: float) -> str:
    if relation is Relation.BETWEEN:
        return f"between {low:.6g} and {high:.6g}"
    if relation is Relation.AT_MOST:
        return f"at most {high:.6g}"
    return f"at least {low:.6g}" if relation is Relation.AT_LEAST else f"{low:.6g}"


def _of_range(low: float, high: float, ends: tuple[float, float], margin: float) -> Finding:
    """The outcome for a value that is claimed to lie from `low` to `high`, and a remark if it is open."""
    lowest = low - margin * abs(low)
    highest = high + margin * abs(high)
    if ends[1] < lowest or ends[0] > highest:
        return Outcome.REFUTES, ""
    if ends[0] < lowest or ends[1] > highest:
        return Outcome.UNDECIDED, f", {_STRADDLES}"
    # An equation claims only to be near. A bound claims a side, and the data say that it is the wrong one.
    if low < high and (ends[1] < low or ends[0] > high):
        return Outcome.UNDECIDED, ", which is beyond the bound by less than the margin; try a narrower margin"
    return Outcome.AGREES, ""


def _of_gain(predicted: float, mean: float, half_width: float, margin: float) -> Finding:
    measured = f"the gain is {mean:.2%} +- {half_width:.2%}"
    if mean - half_width > predicted + margin:
        return Outcome.AGREES, measured
    if mean + half_width < predicted - margin:
        return Outcome.REFUTES, f"{measured}, so the order is the other way round"
    return Outcome.UNDECIDED, (
        f"{measured}, which shows no order beyond the margin and rules out a gain above "
        f"{mean + half_width:.2%}"
    )


def _why_untestable(prediction: Prediction, predicted: float, observed: NDArray[np.float64]) -> str | None:
    if prediction.doubt:
        return prediction.doubt
    if observed.ndim != 1 or len(observed) < LEAST_REPLICATIONS:
        return f"it takes {LEAST_REPLICATIONS} replications, and there are {observed.size}"
    if not np.isfinite(observed).all():
        return "a replication gave no estimate"
    differing = np.count_nonzero(observed != np.median(observed))
    if not prediction.constant and differing < LEAST_REPLICATIONS / 2:
        return "the replications hardly differ, so they give no interval"
    for value in (predicted, prediction.predicted_high or 0.0):
        if not math.isfinite(value):
            return f"a prediction of {value} has no relative margin"
    if prediction.relation is Relation.EQUAL and predicted == 0:
        return f"a prediction of {predicted} has no relative margin"
    return None
