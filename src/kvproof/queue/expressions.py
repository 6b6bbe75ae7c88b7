"""The mean response time as a sympy expression, and the condition under which that expression holds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from kvproof.model.numbers import listed
from kvproof.model.policy import Mlpt, Policy
from kvproof.model.queue import Queue, checked, memory_values, require_plain
from kvproof.queue.formulas import require_formula, solve
from kvproof.queue.variables import PARAMETERS, check_variables
from kvproof.runtime import limits
from kvproof.runtime.errors import InputError
from kvproof.theory.numbers.systems import Symbols, Value
from kvproof.theory.queue import slices
from kvproof.theory.queue.levels import ages_of
from kvproof.theory.queue.service import Server, server
from kvproof.theory.queue.tails import abstract_tails

if TYPE_CHECKING:
    import sympy
    from sympy.logic.boolalg import Boolean


def expression(
    queue: Queue, policy: Policy | None = None, *, symbols: Iterable[str] | str = ()
) -> "sympy.Expr":
    """The mean response time as a sympy expression, valid only where `stability_condition` holds.

    The parameters named in `symbols` become positive symbols: lambda, rho_0, theta, l_C, beta,
    gamma, g_0 and alpha. With "size" among them the result holds for every distribution, in
    terms of M_n(x) = E[L^n; L > x].

    >>> from kvproof.queue import model
    >>> expression(model("exponential:2", load=0.5), symbols=["arrival_rate"]).simplify()
    -2/(2*lambda - 1)
    """
    import sympy

    system = _in_symbols(queue, policy, symbols)
    if system.server.size.order <= 2:
        return sympy.oo
    result = slices.mean_response(system.server, system.levels(order=2))[0][0]
    if system.is_a_number(result) and not solve(queue, system.policy).stable:
        return sympy.oo
    return result


def stability_condition(
    queue: Queue, policy: Policy | None = None, *, symbols: Iterable[str] | str = ()
) -> "Boolean":
    """The sympy relation under which `expression`, given the same arguments, is the mean response time.

    It says that the load, with the resume costs, is below 1. If beta is a symbol, it also says that beta is
    at most 1. Without symbols it is `sympy.true` or `sympy.false`.

    >>> from kvproof.queue import model
    >>> stability_condition(model("exponential:2", load=0.5), symbols=["arrival_rate"])
    2*lambda < 1
    """
    import sympy

    system = _in_symbols(queue, policy, symbols)
    if system.server.size.order <= 1:
        return sympy.false
    load = system.server.lam * slices.effective_service(system.server, system.levels(order=1))[0]
    # The solver compares a number with 1 in balls, where sympy would compare it in floats.
    is_stable = solve(queue, system.policy).stable if system.is_a_number(load) else load < 1
    return sympy.And(is_stable, system.server.beta <= 1)


@dataclass(frozen=True)
class _SymbolicSystem:
    """A queue and a policy, with symbols in place of the parameters in `names`."""

    queue: Queue
    policy: Mlpt
    names: list[str]
    server: Server
    ages: Value

    def levels(self, order: int) -> slices.Slices:
        """The slices of the levels, with their moments up to this order."""
        try:
            if self.queue.memory is not None:
                thresholds = [float(self.policy.threshold(level)) for level in range(1, len(self.ages))]
                memory_values(self.queue.memory, thresholds)
            return slices.slices(self.server, self.ages, closed=True, order=order)
        except TypeError as error:
            raise InputError(f"`memory` must accept sympy values to give an expression: {error}") from error

    def is_a_number(self, value: "sympy.Expr") -> bool:
        return not value.free_symbols and "size" not in self.names


def _in_symbols(queue: Queue, policy: Policy | None, symbols: Iterable[str] | str) -> _SymbolicSystem:
    import sympy

    policy = checked(queue, policy)
    names = [str(name) for name in listed(symbols, "`symbols`")]
    policy = require_formula(queue, policy)
    require_plain(queue, "An expression")
    if not isinstance(policy, Mlpt):
        raise InputError("An expression needs FCFS or MLPT. Use `solve` for a number.")
    check_variables(names, [*PARAMETERS, "size"], queue, policy)
    if policy.levels is None:
        raise InputError("An expression needs a finite number of `levels`.")
    limits.at_most(policy.levels, limits.SYMBOLIC_LEVELS, "`levels`", "Use `solve` for a number.")
    arithmetic = Symbols()
    given = {name: sympy.Symbol(PARAMETERS[name], positive=True) for name in names if name != "size"}
    if "size" in names:
        given["size"] = abstract_tails()
    elif replace(queue, memory=None).floats_only:
        raise InputError("A scipy.stats distribution has no closed form here. Add 'size' to `symbols`.")
    ages = ages_of(policy, policy.levels, arithmetic)
    if "quantum" in given:
        ages = arithmetic.array(range(policy.levels)) * given["quantum"]
    return _SymbolicSystem(queue, policy, names, server(queue, arithmetic, given), ages)
