"""Certified answers about the roots of any polynomial."""

from kvproof.polynomial.families import stable_set
from kvproof.polynomial.spectrum import Stability, roots, roots_of_unity, stability

__all__ = ["Stability", "roots", "roots_of_unity", "stability", "stable_set"]
