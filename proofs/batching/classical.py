"""Textbook results on polynomials, numbers and averaging that the claims quote."""

from kvproof.evidence.toolkit import classical

ENESTROM_KAKEYA = classical(
    "batching.classical.enestrom-kakeya",
    "the Enestrom-Kakeya theorem",
    "With positive coefficients, each root's modulus lies between the least and the greatest ratio of "
    "neighbours.",
)
VIETA = classical(
    "batching.classical.vieta",
    "Vieta's product of the roots",
    "The moduli of a polynomial's roots multiply to that of its last coefficient over its first.",
)
SCHUR_COHN = classical(
    "batching.classical.schur-cohn",
    "the Schur-Cohn test",
    "Every root lies inside the unit circle if and only if each reflection coefficient has modulus below 1.",
)
IMPLICIT_FUNCTION = classical(
    "batching.classical.implicit-function",
    "the implicit function theorem",
    "The roots of a polynomial depend continuously on its coefficients, "
    "and a simple root does so analytically.",
)
ROUCHE = classical(
    "batching.classical.rouche",
    "Rouche's theorem",
    "If polynomials P and Q have |P - Q| < |Q| all along a circle, they have equally many roots inside it.",
)
ARGUMENT_PRINCIPLE = classical(
    "batching.classical.argument-principle",
    "the argument principle",
    "If a polynomial has no root on a circle, its value winds round 0 once for each root inside that circle.",
)
COHN = classical(
    "batching.classical.cohn",
    "Cohn's theorem",
    "If a polynomial's roots are symmetric under reflection in the unit circle, it has as many roots outside "
    "that circle as its derivative has.",
)
INTERMEDIATE_VALUE = classical(
    "batching.classical.intermediate-value",
    "the intermediate value theorem",
    "A continuous real function vanishes between two points at which its signs differ.",
)
BEZOUT = classical(
    "batching.classical.bezout",
    "Bezout's identity",
    "The gcd of integers is an integer combination of them. So z^n = 1 for each n if and only if z^gcd = 1.",
)
DOEBLIN = classical(
    "batching.classical.doeblin",
    "Doeblin's contraction",
    "Averages that all give one value a weight of at least w have at most 1 - w times the spread of the "
    "values.",
)

# What each of the library's counts of roots rests on, and so each of its verdicts on stability.
ROOT_COUNTING = (ARGUMENT_PRINCIPLE.id, COHN.id)

CLAIMS = (
    ENESTROM_KAKEYA,
    VIETA,
    SCHUR_COHN,
    IMPLICIT_FUNCTION,
    ROUCHE,
    ARGUMENT_PRINCIPLE,
    COHN,
    INTERMEDIATE_VALUE,
    BEZOUT,
    DOEBLIN,
)
