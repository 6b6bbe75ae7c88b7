"""One class's part of the reversed characteristic polynomial, in closed form.

G(x) = sum_j W_j x^j has the coefficients of F in reverse, so its roots are x = 1 / z for the roots z of F.
A class with input length l0 and decode length n adds its share times

    sum_(j < n) (l0 + 1 + j) x^j = l0 a + (x a)',    where a(x) = (1 - x^n) / (1 - x).

Both sides are rational in x, so they agree at complex x if they do at every real x other than 0 and 1.
"""

import sympy
from sympy import Expr

from kvproof.proofs.batching.support.lemmas import summed
from kvproof.theory.batching.formulas import tokens

x = sympy.Symbol("x", real=True, nonzero=True)
n = sympy.Symbol("n", integer=True, positive=True)


def geometric_sum(n: Expr) -> Expr:
    """The function a(x)."""
    return (1 - x**n) / (1 - x)


def class_part(input_length: Expr) -> Expr:
    """The sum on the left."""
    return summed(lambda j: tokens(input_length, j) * x**j, 0, n - 1)
