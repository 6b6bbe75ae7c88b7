"""The library's root counts are right on polynomials whose roots are known.

`count_roots` counts the roots of an integer polynomial inside and on the unit circle, by multiplicity.
`schur_cohn` tells whether all of them are inside.

Nothing here is proved. The machine tries both on products of factors whose roots have a known modulus. A
linear factor a + b x has a root of modulus |a / b|. A quadratic a + b x + c x^2 with b^2 < 4 a c has two
roots of modulus sqrt(a / c). So a factor's roots are inside if its constant term is smaller in size than its
leading coefficient, and on the circle if the two are the same size.

These products reach the branches that workloads seldom do: tied coefficients, repeated and mirrored roots,
and roots so near the circle that an arc and its chord pass them on different sides.
"""

from collections.abc import Callable, Iterator
from itertools import combinations_with_replacement, product

from flint import fmpz_poly

from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Origin, equal
from kvproof.proofs.batching.classical import ROOT_COUNTING, SCHUR_COHN
from kvproof.theory.polynomial.budget import Budget
from kvproof.theory.polynomial.count import count_roots, schur_cohn

# Coefficients, with the constant term first.
Factor = tuple[int, ...]
# The numbers of roots inside and on the circle, and whether all are inside.
Locator = Callable[[list[int]], tuple[int, int, bool]]

LINEAR = ((0, 1), (1, 2), (2, 1), (1, 1), (-1, 1), (-3, 2))
QUADRATIC = ((5, -6, 5), (1, 1, 1), (1, 2, 2), (2, 2, 1))


def known_products() -> Iterator[tuple[Factor, ...]]:
    for count in (1, 2, 3):
        yield from combinations_with_replacement(LINEAR + QUADRATIC, count)
    # These have roots within a millionth of the circle, on either side and at four angles.
    leading = 10**6
    near_the_circle = [
        (leading + side, sevenths * leading // 7, leading)
        for side, sevenths in product((-1, 1), (-9, -2, 3, 11))
    ]
    for pair in combinations_with_replacement(near_the_circle, 2):
        yield (*pair, (3, 1))


PRODUCTS = tuple(known_products())


def located(coefficients: list[int]) -> tuple[int, int, bool]:
    inside, on_circle = count_roots(coefficients, Budget(1e7))
    return inside, on_circle, schur_cohn(coefficients)


def matches_the_factors(locate: Locator) -> Iterator[Case]:
    for factors in PRODUCTS:
        polynomial = fmpz_poly([1])
        inside = 0
        on_circle = 0
        for factor in factors:
            polynomial *= fmpz_poly(list(factor))
            degree = len(factor) - 1
            if abs(factor[0]) < factor[-1]:
                inside += degree
            elif abs(factor[0]) == factor[-1]:
                on_circle += degree
        yield equal(
            f"the found against the known (roots inside, roots on the circle, all inside) for {polynomial}",
            locate([int(coefficient) for coefficient in polynomial.coeffs()]),
            (inside, on_circle, inside == polynomial.degree()),
        )


def located_in_reverse(coefficients: list[int]) -> tuple[int, int, bool]:
    if coefficients[0] == 0:
        # Its reverse would have the leading coefficient 0.
        return located(coefficients)
    return located(coefficients[::-1])


ROOT_COUNTS = Claim(
    id="batching.stability.root-counts",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement=(
        "The library counts an integer polynomial's roots inside and on the unit circle, by multiplicity, "
        "and its Schur-Cohn test tells whether all are inside."
    ),
    uses=[SCHUR_COHN.id, *ROOT_COUNTING],
    formula=located,
    checks=[Exact(f"{len(PRODUCTS)} products of known factors, of degree up to 6", matches_the_factors)],
    mutants=[Mutant("reverses the coefficients", located_in_reverse)],
)
