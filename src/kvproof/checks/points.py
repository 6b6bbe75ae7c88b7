"""The points at which a ready-made check compares a formula with something else.

A point maps parameter names to values. A formula that is a function gets them as keywords; in a sympy
expression they replace the symbols of those names.
"""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import SupportsFloat

import sympy

from kvproof.model.numbers import rational
from kvproof.model.policy import Policy, fcfs
from kvproof.model.queue import Queue
from kvproof.runtime.errors import InputError, quoted

# Its keys are names or sympy symbols.
Point = Mapping[str, object] | Mapping[sympy.Symbol, object]
Points = Point | Iterable[Point]
Named = dict[str, object]
System = Callable[..., Queue | tuple[Queue, Policy]]


def points_of(at: Points) -> list[Named]:
    given = [at] if isinstance(at, Mapping) or not isinstance(at, Iterable) else list(at)
    points = [point for point in given if isinstance(point, Mapping)]
    if not given or len(points) < len(given):
        raise InputError("`at` must list the points to check, each a dict such as {'rate': 0.3}.")
    return [{str(name): value for name, value in point.items()} for point in points]


def seeds_of(points: list[Named], seed: int) -> list[int]:
    """A seed for each point. They lie far apart, as a pilot takes those just after."""
    return [seed + 2**32 * index for index in range(len(points))]


def label_of(point: Named) -> str:
    return ", ".join(f"{name} = {value}" for name, value in point.items()) or "one setting"


def scope_of(what: str, points: list[Named]) -> str:
    shown = " and at ".join(map(label_of, points[:4]))
    if len(points) > 4:
        shown += f" and at {len(points) - 4} more points"
    return f"{what} at {shown}"


def value_at(formula: object, point: Named) -> float:
    if callable(formula):
        formula = formula(**point)
    if isinstance(formula, sympy.Basic):
        if missing := sorted(symbol.name for symbol in formula.free_symbols if symbol.name not in point):
            raise InputError(f"The formula has the symbol {missing[0]}, which `at` gives no value.")
        exact = {symbol: rational(point[symbol.name], symbol.name) for symbol in formula.free_symbols}
        formula = formula.subs(exact).evalf(40)
    return number_at(formula, "The formula", point)


def bracket_at(formula: object, point: Named) -> tuple[float, float]:
    pair = formula(**point) if callable(formula) else formula
    ends = list(pair) if isinstance(pair, tuple | list | sympy.Tuple) else []
    if len(ends) != 2:
        raise InputError(
            f"With `relation` 'between' the formula must give a pair (low, high), but at {label_of(point)} "
            f"gives {quoted(pair)}."
        )
    low, high = (value_at(end, point) for end in ends)
    if low > high:
        raise InputError(
            f"At {label_of(point)} the bracket runs from {low:.6g} down to {high:.6g}. "
            "Give its lower end first."
        )
    return low, high


def number_at(value: object, what: str, point: Named) -> float:
    try:
        if isinstance(value, SupportsFloat) and not isinstance(value, str):
            return float(value)
    except TypeError:
        pass
    raise InputError(f"{what} must give one real number, but at {label_of(point)} gives {quoted(value)}.")


def made_at(system: object, point: Named, optional: Collection[str] = ()) -> object:
    """What `system` returns. It is given the `optional` keys of the point only if it takes them."""
    if not callable(system):
        return system
    if optional:
        taken = inspect.signature(system).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken.values()):
            point = {key: value for key, value in point.items() if key in taken or key not in optional}
    return system(**point)


def system_at(system: System, point: Named, optional: Collection[str] = ()) -> tuple[Queue, Policy]:
    made = made_at(system, point, optional)
    match made:
        case Queue():
            return made, fcfs()
        case (Queue() as queue, policy) if isinstance(policy, Policy):
            return queue, policy
    raise InputError(f"`system` must return a queue, or a queue and a policy, not {quoted(made)}.")
