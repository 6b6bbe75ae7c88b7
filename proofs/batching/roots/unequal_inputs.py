"""The gcd criterion also holds when the classes have long inputs of different lengths.

Result. Let the inputs be l0_k = r_k s, with s large. The limit of F is then the survival polynomial A with
shares in proportion to p_k r_k, so the mix is stable if and only if the decode lengths are coprime. The roots
of unity of that polynomial move out to

    |z| = 1 + sum_k p_k l_k / sum_k p_k l_k l0_k + O(s^-2).

Source. Derived here, with no claim to priority.

Symbols.
- l0_k, l_k, p_k: the input length, the decode length and the share of class k. L is the greatest l_k.
- r_k, s: a fixed positive number for each class, and the common scale of the inputs.
- F(z) = sum_k p_k sum_(j < l_k) (l0_k + 1 + j) z^(L-1-j): the characteristic polynomial.
- A(z) = sum_k p_k sum_(j < l_k) z^(L-1-j): the survival polynomial. The limit of F is taken up to a factor.
- x = 1 / z, and G(x) = x^(L-1) F(1 / x): the polynomial F with its coefficients reversed.
- l0, n: the input length and the decode length of one class.
- a(x) = 1 + x + ... + x^(n-1) = (1 - x^n) / (1 - x).
- l_1, l_2, n_1, n_2, p_1, p_2: in the symbolic check only, the inputs, lengths and shares of two classes.

Argument.
1. One class adds l0 a + (x a)' to G, times its share. So G / s tends to the sum of p_k r_k a, which is A
   reversed, with other shares. The roots of A on the circle are simple roots of unity, and the rest are
   strictly inside (claim batching.roots.unit-circle).
2. At such a root of unity every a vanishes. By the implicit function theorem, the root moves by
   -sum p_k (x a)' / sum p_k l0_k a', up to O(s^-2).
3. That shift is -x times sum p_k l_k / sum p_k l_k l0_k. So z = 1 / x gains this positive fraction of itself.

The machine checks one class's part of G in step 1, and step 3 for two classes with symbols for all their
parameters. The numerator and the denominator are sums over the classes, so two stand for any number. The
limit in step 1 is left to the reader, and the implicit function theorem is quoted. It also compares the
modulus with the simulated growth of a departure from the equilibrium of two mixes.
"""

import math
from collections.abc import Callable, Iterator, Sequence

import sympy

from kvproof.evidence.toolkit import (
    WHOLE,
    Case,
    Claim,
    Mutant,
    Origin,
    Prediction,
    Simulation,
    Symbolic,
    Verdict,
    equal,
    less,
)
from kvproof.model.batching import of_classes
from kvproof.proofs.batching.classical import IMPLICIT_FUNCTION
from kvproof.proofs.batching.roots.unit_circle import UNIT_CIRCLE
from kvproof.proofs.batching.support.credits import DERIVED
from kvproof.proofs.batching.support.departures import Floats, growth_sample
from kvproof.proofs.batching.support.reversed_polynomial import class_part, geometric_sum, x
from kvproof.proofs.batching.support.wording import described
from kvproof.theory.numbers.systems import Value

n = sympy.Symbol("n", integer=True, positive=True)

# The input length, the decode length and the share of each class.
Classes = Sequence[tuple[Value, Value, Value]]
Modulus = Callable[[Classes], Value]


def moved_modulus(classes: Classes) -> Value:
    """The modulus of a root of unity after it has moved, to first order."""
    mean_length = sum(p * length for _, length, p in classes)
    return 1 + mean_length / sum(p * length * l0 for l0, length, p in classes)


def moves_outward(modulus: Modulus) -> Iterator[Case]:
    # Step 1.
    yield from class_part()
    # Step 2: the derivatives of a and of x a, where x^n = 1.
    a = geometric_sum(n)
    slope_of_a = sympy.factor(sympy.expand(a.diff(x)).subs(x**n, 1))
    slope_of_xa = sympy.factor(sympy.expand((x * a).diff(x)).subs(x**n, 1))
    inputs = sympy.symbols("l_1 l_2", positive=True)
    lengths = sympy.symbols("n_1 n_2", positive=True)
    shares = sympy.symbols("p_1 p_2", positive=True)
    classes = list(zip(inputs, lengths, shares, strict=True))
    numerator = sum(p * slope_of_xa.subs(n, length) for _, length, p in classes)
    denominator = sum(p * l0 * slope_of_a.subs(n, length) for l0, length, p in classes)
    shift = -numerator / denominator
    # Step 3.
    yield equal("the stated against the derived gain in a root's modulus", modulus(classes) - 1, -shift / x)
    yield less("1 against the moved root's modulus", 1, modulus(classes))


EVEN_MIXES = (of_classes(["1000:2", "5000:4"]), of_classes(["9000:2:1/3", "2000:6:2/3"]))


def predicts_the_growth(modulus: Modulus, simulated: Floats) -> Iterator[Prediction]:
    for workload, rates in zip(EVEN_MIXES, simulated, strict=True):
        predicted = modulus([(c.input, c.length, c.share) for c in workload.classes])
        yield Prediction(f"the growth rate for {described(workload)}", math.log(predicted), rates)


UNEQUAL_INPUTS = Claim(
    id="batching.roots.unequal-inputs",
    origin=Origin.NEW,
    source=DERIVED,
    statement=(
        "Let class k have decode length l_k, share p_k and input l0_k = r_k s, with r_k fixed and s large. "
        "The limit of the characteristic polynomial F is then the same as for a common input and shares in "
        "proportion to p_k r_k, so the gcd criterion holds. The limit's roots of unity move out to "
        "|z| = 1 + sum p_k l_k / sum p_k l_k l0_k + O(s^-2)."
    ),
    assumptions=["Every r_k is positive."],
    uses=[UNIT_CIRCLE.id, IMPLICIT_FUNCTION.id],
    expected=Verdict.PROVED,
    formula=moved_modulus,
    checks=[
        Symbolic("every mix", moves_outward, where=[sympy.Ne(x, 1)], proves=(WHOLE,)),
        Simulation("two mixes with gcd 2", growth_sample("unequal inputs", EVEN_MIXES), predicts_the_growth),
    ],
    mutants=[
        Mutant("uses the plain mean input", lambda classes: 1 + 1 / sum(p * l0 for l0, _, p in classes))
    ],
)
