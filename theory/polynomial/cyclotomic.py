"""Which roots of unity are roots of an integer polynomial."""

import math
from itertools import count

import sympy
from flint import fmpz_poly

from kvproof.runtime.progress import tracked

# The degree of a cyclotomic polynomial is over a sixth of its order, for every order below 223,092,870.
_ORDER_TO_DEGREE = 6


def cyclotomic_orders(polynomial: fmpz_poly) -> list[int]:
    """The order of each cyclotomic factor, by trial division. Factoring would take far longer.

    >>> cyclotomic_orders(fmpz_poly([-1, 0, 0, 0, 1]) * fmpz_poly([5, -6, 5]))
    [1, 2, 4]
    """
    # A factor's value at a whole number divides the polynomial's, which rules out most orders cheaply.
    point = next(point for point in count(2) if polynomial(point))
    value = polynomial(point)
    degrees = list(sympy.sieve.totientrange(1, _ORDER_TO_DEGREE * polynomial.degree() + 1))
    candidates = [(order, degree) for order, degree in enumerate(degrees, 1) if degree <= polynomial.degree()]
    orders = []
    for order, degree in tracked(candidates, "trying roots of unity"):
        if degree > polynomial.degree():
            continue
        factor = fmpz_poly.cyclotomic(order)
        if value % factor(point) == 0 and (polynomial % factor).is_zero():
            orders.append(order)
            polynomial //= factor
    return orders


def orders_of_roots(order: int, index: int) -> list[int]:
    """The orders of the x for which x^index is a root of unity of this order.

    >>> orders_of_roots(2, 6)
    [4, 12]
    """
    return [order * d for d in sympy.divisors(index) if math.gcd(index // d, order) == 1]
