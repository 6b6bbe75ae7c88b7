"""The quantity that a ready-made statistical check measures at each of its points."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import sympy

from kvproof.checks.points import Named, label_of
from kvproof.evidence.run_length import Estimates
from kvproof.model.numbers import Number, positive, whole, written
from kvproof.model.policy import Policy
from kvproof.model.queue import Queue, shares_of_jobs
from kvproof.proofs.queue.support import measures
from kvproof.proofs.queue.support.stable_rate import highest_rate
from kvproof.runtime.errors import InputError, nearest, quoted

# A number, or the name of the key that holds it in each point.
Setting: TypeAlias = Number | sympy.Symbol | None
# Gives the estimates for a queue and a policy, from so many jobs and a seed.
Measure = Callable[[Queue, Policy, int, int], Estimates]

_MEASURED = ("response", "max_rate")
_LEAST_QUANTILE_MARGIN = 0.001


@dataclass(frozen=True)
class Quantity:
    """The arguments of `simulated` and `beats` that say what is measured."""

    of: str
    quantile: Setting
    size: Setting
    job_class: Setting

    def check(self, points: list[Named], margin: float) -> None:
        """Refuses what is wrong whatever the queue is, so that it shows where the check is written."""
        if not isinstance(self.of, str) or self.of not in _MEASURED:
            raise InputError(f"`of` cannot be {quoted(self.of)}. {nearest(str(self.of), _MEASURED)}")
        given = list(self._settings)
        if self.is_rate and given:
            raise InputError(f"The highest stable rate is that of the whole queue. Leave out `{given[0]}`.")
        if self.quantile is not None and len(given) > 1:
            raise InputError(f"A `quantile` is measured over all jobs. Leave out `{given[1]}`.")
        if self.quantile is not None and margin < _LEAST_QUANTILE_MARGIN:
            raise InputError("A quantile is measured only to 0.1%, so `margin` must be at least 0.001.")
        for point in points:
            self._share_at(point)
            self._size_at(point)
            self._class_at(point)

    @property
    def is_rate(self) -> bool:
        return self.of == "max_rate"

    @property
    def is_plain_mean(self) -> bool:
        return not self.is_rate and not self._settings

    @property
    def keys(self) -> list[str]:
        """The keys of a point that say what is measured."""
        return [str(setting) for setting in self._settings.values() if _is_key(setting)]

    @property
    def name(self) -> str:
        if self.is_rate:
            return "highest stable rate"
        if self.quantile is not None:
            return f"quantile {self.quantile} of the response time"
        at_size = "" if self.size is None else f" at size {self.size}"
        in_class = "" if self.job_class is None else f" in class {self.job_class}"
        return f"mean response time{at_size}{in_class}"

    def measure(self, point: Named, queue: Queue) -> Measure:
        if self.is_rate:
            return highest_rate
        if (share := self._share_at(point)) is not None:
            return partial(measures.of_quantile, share)
        job_class = self._class_at(point)
        if job_class is not None and not queue.classes:
            raise InputError("`job_class` needs a queue with `job_classes`.")
        if job_class is not None and job_class > queue.classes:
            raise InputError(f"`job_class` counts from 1 to {queue.classes} here, and cannot be {job_class}.")
        if (size := self._size_at(point)) is not None:
            if job_class is None and queue.classes > 1:
                raise InputError("The queue has several classes, so give the `job_class` along with `size`.")
            return partial(measures.of_size, size, job_class or 1)
        return measures.of_all if job_class is None else partial(measures.of_class, job_class)

    @property
    def _settings(self) -> dict[str, Setting]:
        settings = {"quantile": self.quantile, "size": self.size, "job_class": self.job_class}
        return {name: setting for name, setting in settings.items() if setting is not None}

    def _value_at(self, name: str, point: Named) -> object:
        setting = self._settings[name]
        if not _is_key(setting):
            return setting
        if str(setting) not in point:
            raise InputError(
                f"`{name}` names the key {quoted(str(setting))}, which is missing at {label_of(point)}. "
                "Add it to each point of `at`, or give a number."
            )
        return point[str(setting)]

    def _share_at(self, point: Named) -> float | None:
        if self.quantile is None:
            return None
        share = positive(self._value_at("quantile", point), "`quantile`")
        try:
            (checked,) = shares_of_jobs(written(share)).values()
        except InputError as error:
            raise InputError(str(error).replace("Each of `quantiles`", "`quantile`")) from None
        return checked

    def _size_at(self, point: Named) -> float | None:
        return None if self.size is None else float(positive(self._value_at("size", point), "`size`"))

    def _class_at(self, point: Named) -> int | None:
        return None if self.job_class is None else whole(self._value_at("job_class", point), "`job_class`")


def _is_key(setting: Setting) -> bool:
    return isinstance(setting, sympy.Symbol) or (isinstance(setting, str) and setting.isidentifier())
