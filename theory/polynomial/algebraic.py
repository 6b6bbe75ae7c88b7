"""The roots of a polynomial whose coefficients are algebraic numbers.

Each coefficient is a rational polynomial in one algebraic number, the generator. Multiplying the polynomial
by its conjugates gives the norm, which has rational coefficients and has every root that is sought.

Balls tell which roots of the norm those are. If the k-th derivative of the polynomial is proved not to
vanish at a root, then its multiplicity there is at most k. Once these bounds sum to the degree, all of
them are exact.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from flint import acb, acb_poly, arb, fmpq, fmpq_mpoly_ctx, fmpq_poly, fmpz_poly

from kvproof.runtime.precision import arb_precision
from kvproof.theory.polynomial import radius
from kvproof.theory.polynomial.budget import Budget
from kvproof.theory.polynomial.exact import integers
from kvproof.theory.polynomial.factors import (
    WORK,
    ZERO,
    Factor,
    IntegerFactor,
    largest_modulus,
    radius_is_one,
)
from kvproof.theory.polynomial.polish import Disc
from kvproof.theory.polynomial.real import irreducible_factors
from kvproof.theory.polynomial.sides import FIRST_BITS, Root, Side, located_roots, precisions


@dataclass(frozen=True)
class Generator:
    """An algebraic number: its irreducible polynomial, and a function that encloses it at Arb's precision."""

    minimal: fmpq_poly
    ball: Callable[[], acb]


def factor_over(coefficients: Sequence[fmpq_poly], generator: Generator) -> Factor | None:
    """The polynomial whose coefficients are the values of these at the generator, or None if all are 0."""
    reduced = [c % generator.minimal for c in coefficients]
    while reduced and reduced[-1].is_zero():
        reduced.pop()
    if not reduced:
        return None
    if all(c.degree() <= 0 for c in reduced):
        return IntegerFactor(integers(fmpq_poly([c[0] for c in reduced]).numer()))
    return AlgebraicFactor(reduced, generator)


class AlgebraicFactor:
    """A `Factor` with algebraic coefficients. Make one with `factor_over`."""

    def __init__(self, coefficients: Sequence[fmpq_poly], generator: Generator) -> None:
        self.degree = len(coefficients) - 1
        self._zeros = next(power for power, c in enumerate(coefficients) if not c.is_zero())
        self._coefficients = coefficients[self._zeros :]
        self._generator = generator
        self._found: dict[int, list[tuple[Root, fmpz_poly]]] = {}

    @cached_property
    def counts(self) -> Counter[Side]:
        return Counter([root.side for root, _ in self._nonzero_roots()] + [Side.INSIDE] * self._zeros)

    def radius_bounds(self) -> radius.Bounds:
        if self.degree == self._zeros:
            return radius.exactly(0)
        if radius_is_one(self):
            return radius.exactly(1)
        return radius.narrowed(lambda bits: largest_modulus(self.roots(bits)))

    def roots(self, bits: int) -> list[Disc]:
        return [root.disc for root, _ in self._nonzero_roots(max(bits, FIRST_BITS))] + [ZERO] * self._zeros

    def orders(self) -> set[int]:
        return {minimal.is_cyclotomic() for _, minimal in self._nonzero_roots()} - {0}

    @cached_property
    def _factors_of_norm(self) -> list[fmpz_poly]:
        ring = fmpq_mpoly_ctx.get(("x", "generator"))
        terms: dict[tuple[int, ...], fmpq] = {
            (i, j): c for i, row in enumerate(self._coefficients) for j, c in enumerate(row.coeffs())
        }
        minimal = ring.from_dict({(0, j): c for j, c in enumerate(self._generator.minimal.coeffs())})
        norm = ring.from_dict(terms).resultant(minimal, "generator")
        in_x = fmpq_poly([norm[power, 0] for power in range(norm.total_degree() + 1)])
        return [factor.numer() for factor in irreducible_factors(in_x)]

    def _nonzero_roots(self, bits: int = FIRST_BITS) -> list[tuple[Root, fmpz_poly]]:
        """Each root with its minimal polynomial, repeated by multiplicity."""
        budget = Budget(WORK)
        more_bits = precisions(bits)
        while bits not in self._found:
            found = self._candidates(next(more_bits), budget)
            if len(found) == self.degree - self._zeros:
                self._found[bits] = found
        return self._found[bits]

    def _candidates(self, bits: int, budget: Budget) -> list[tuple[Root, fmpz_poly]]:
        """Each root of the norm, repeated as often as the bound on its multiplicity."""
        found = []
        with arb_precision(2 * bits):
            generator = self._generator.ball()
            derivatives = [acb_poly([acb_poly(c)(generator) for c in self._coefficients])]
            for _ in self._coefficients[2:]:
                derivatives.append(derivatives[-1].derivative())
            for minimal in self._factors_of_norm:
                for root in located_roots(integers(minimal), bits, budget):
                    error = arb(0, root.disc.radius.upper())
                    ball = root.disc.centre + acb(error, error)
                    for derivative in derivatives:
                        if not derivative(ball).contains(0):
                            break
                        found.append((root, minimal))
        return found
