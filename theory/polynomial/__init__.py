"""Where the roots of a polynomial lie with respect to a circle, with proof.

Everywhere in this package a polynomial is the list of its coefficients, constant term first:
g stands for G(x) = g[0] + g[1] x + g[2] x^2 + ...
The coefficients are integers, except in `algebraic`, `family` and `real`.
"""
