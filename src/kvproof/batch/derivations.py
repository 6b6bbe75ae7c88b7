"""The linear theory of a mix of decode lengths, as sympy objects.

F is the characteristic polynomial at the common input length l0, and A is the limit of F / l0.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import sympy

from kvproof.model.batching import of_lengths
from kvproof.model.numbers import listed
from kvproof.runtime import limits
from kvproof.runtime.errors import InputError
from kvproof.theory.batching import derivation
from kvproof.theory.batching.crossings import crossings
from kvproof.theory.polynomial.budget import TooHard

# The longest decode lengths for which the crossing equation is derived when the shares hold symbols.
_ELIMINATION_LENGTH_WITH_ONE_SYMBOL = 12
_ELIMINATION_LENGTH_WITH_MORE_SYMBOLS = 7


class Derivation:
    """Each attribute is a sympy object, derived when first read. Make one with `derive`.

    The symbols are attributes too: `z`, `l0`, `M`, `t`, `a`, `alpha`, `c` and the tuple `shares`.
    """

    z = derivation.z
    l0 = derivation.l0
    M = derivation.M
    t = derivation.t
    a = derivation.a
    alpha = derivation.alpha
    c = derivation.c

    def __init__(self, lengths: Sequence[int], shares: Sequence[sympy.Expr]) -> None:
        self.lengths = tuple(lengths)
        self.shares = tuple(shares)

    def __repr__(self) -> str:
        return f"<the derivation for lengths {self.lengths} and shares {self.shares}>"

    @cached_property
    def recurrence(self) -> sympy.Eq:
        """The equation that admissions a(t) obey while nothing is evicted."""
        return derivation.derive_recurrence(self.lengths, [self.l0] * len(self.lengths), self.shares)

    @cached_property
    def polynomial(self) -> sympy.Expr:
        """F(z): a departure z^t from the equilibrium solves the recurrence where F(z) = 0."""
        return derivation.polynomial_of(self.recurrence, max(self.lengths))

    @cached_property
    def limit(self) -> sympy.Expr:
        """A(z), the limit of F / l0 for long inputs."""
        self._check_symbols()
        return derivation.long_input_limit(self.polynomial)

    @cached_property
    def unit_factor(self) -> sympy.Expr:
        """The factor of A whose roots lie on the unit circle, as a product of cyclotomic polynomials."""
        return derivation.unit_factor(self.limit)

    @cached_property
    def drift(self) -> sympy.Expr:
        """Where a simple root alpha of A lies at a finite l0, to first order in 1 / l0."""
        self._check_symbols()
        moved_root = derivation.drift(self.polynomial, self.limit)
        if moved_root is None:
            raise InputError("Decode length 1 has no root to drift.")
        return moved_root

    @cached_property
    def _circle(self) -> derivation.OnTheCircle:
        self._check_symbols()
        return derivation.OnTheCircle(self.polynomial)

    def _check_symbols(self) -> None:
        size = len(_symbols_in(self.shares)) * max(self.lengths)
        what = "The number of symbols in `shares` times the decode length"
        limits.at_most(size, limits.SYMBOL_STAGES, what, "Give numbers for more of them.")

    @cached_property
    def angle_equation(self) -> sympy.Eq:
        """In c = cos(theta): where, other than at z = -1, some real l0 puts a root at exp(i theta)."""
        return self._circle.angle_equation

    @cached_property
    def crossing_equation(self) -> sympy.Eq:
        """An equation in l0 that holds wherever a root lies on the unit circle.

        It also holds where two roots off the circle are each other's reciprocals. `crossings` leaves
        those values out.
        """
        symbols = _symbols_in(self.shares)
        if not symbols:
            longest = limits.ELIMINATION_LENGTH
        elif len(symbols) == 1:
            longest = _ELIMINATION_LENGTH_WITH_ONE_SYMBOL
        else:
            longest = _ELIMINATION_LENGTH_WITH_MORE_SYMBOLS
        remedy = "Give numbers as `shares`, or use `threshold`."
        limits.at_most(max(self.lengths), longest, "The decode length", remedy)
        self._check_digits()
        return self._circle.crossing_equation

    def _check_digits(self) -> None:
        """The elimination is one call to compiled code, which nothing can interrupt."""
        numbers = [number for share in self.shares for number in share.atoms(sympy.Rational)]
        size = math.lcm(*(number.q for number in numbers)).bit_length() * max(self.lengths)
        what = "The decode length times the bits of the shares' common denominator"
        limits.at_most(size, limits.ELIMINATION_BITS, what, "Give `shares` fewer digits.")

    @cached_property
    def crossings(self) -> tuple[sympy.Expr, ...]:
        """The l0 >= 0 at which a root lies on the circle, as exact algebraic numbers, in increasing order."""
        if _symbols_in(self.shares):
            raise InputError("`crossings` needs numbers as `shares`. `crossing_equation` takes symbols.")
        limits.at_most(max(self.lengths), limits.ELIMINATION_LENGTH, "The decode length", "Use `threshold`.")
        if max(self.lengths) == 1:
            return ()
        self._check_digits()
        try:
            return crossings(self._circle)
        except TooHard:
            raise InputError(
                "The crossings are too close to tell apart. Give `shares` fewer digits."
            ) from None


def derive(lengths: object, shares: object = None) -> Derivation:
    """The linear theory of these decode lengths with a common input l0, as sympy objects.

    Without `shares` they are symbols: p for two classes, else p_1, p_2, ..., the last being the rest.

    >>> derive([2, 3]).polynomial
    -l_0*p + l_0 - 3*p + z**2*(l_0 + 1) + z*(l_0 + 2) + 3
    >>> derive([6, 9]).unit_factor, derive([2, 7]).drift
    (z**2 + z + 1, alpha + alpha/l_0)
    """
    given = None if shares is None else listed(shares, "`shares`")
    symbolic = given is None or any(getattr(share, "free_symbols", None) for share in given)
    classes = of_lengths(lengths, None if symbolic else given).classes
    decode_lengths = [item.length for item in classes]
    remedy = "`stability` takes longer ones."
    limits.at_most(max(decode_lengths), limits.SYMBOLIC_LENGTH, "The decode length", remedy)
    if not symbolic:
        return Derivation(decode_lengths, [sympy.Rational(item.share) for item in classes])
    if given is None:
        return Derivation(decode_lengths, _default_shares(len(classes)))
    return Derivation(decode_lengths, _symbolic_shares(given, len(classes)))


def _default_shares(classes: int) -> list[sympy.Expr]:
    names = ["p"] if classes == 2 else [f"p_{k}" for k in range(1, classes)]
    free = [sympy.Symbol(name, positive=True) for name in names]
    return [*free, sympy.S.One - sum(free)]


def _symbolic_shares(given: Sequence[object], classes: int) -> list[sympy.Expr]:
    """The user's shares, checked, with their decimals made exact."""
    shares = [sympy.nsimplify(share, rational=True) for share in given]
    if len(shares) != classes or sympy.simplify(sum(shares) - 1) != 0:
        raise InputError("Symbolic `shares` must be one for each length and sum to 1, as p and 1 - p do.")
    if any(share.is_positive is False for share in shares):
        raise InputError("Each of `shares` must be positive.")
    reserved = {symbol.name for symbol in derivation.SYMBOLS}
    clashes = reserved & {symbol.name for symbol in _symbols_in(shares)}
    if clashes:
        raise InputError(f"The derivation has its own symbol {min(clashes)}. Rename it in `shares`.")
    return shares


def _symbols_in(shares: Sequence[sympy.Expr]) -> set[sympy.Symbol]:
    return {symbol for share in shares for symbol in sympy.sympify(share).free_symbols}
