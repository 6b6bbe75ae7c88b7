"""numpy's own exponential and normal streams, about three times as fast.

The generator is SFC64 and the method is the ziggurat of Marsaglia and Tsang, with numpy's layers and its use
of each word's bits. So the numbers are those of `Generator(SFC64(seed))`, up to rounding in the tables, and
the tests hold them to that. The time is saved by inlining the generator and setting the sign without a
branch.

The ziggurat covers a density with horizontal layers of equal area. A draw picks a layer and a point x across
it. Most of a layer is surely under the curve, and there x is accepted at once. Elsewhere a random height
decides. Layer 0 is the lowest, and its overhang stands for the tail. The others count down from the top.
"""

import math
from collections.abc import Callable

import numpy as np
from numba import njit, uint64
from numpy.random import SFC64
from numpy.typing import NDArray

from kvproof.sim.compiling import compiled

Floats = NDArray[np.float64]
# The state of SFC64 is four unsigned 64-bit words: as a tuple in a loop, and as an array between calls.
State = tuple[int, int, int, int]
SavedState = NDArray[np.uint64]

_LAYERS = 256
# Where the lowest layer meets the curve.
_EXPONENTIAL_EDGE = 7.697117470131049714
_NORMAL_EDGE = 3.654152885361008772


def _layers(
    edge: float, tail: float, height: Callable[[float], float], inverse: Callable[[float], float]
) -> Floats:
    """For each layer: its width, how much of that is surely under the curve, and the height at its end.

    The curve is `height`, with the area `tail` beyond `edge`.
    """
    area = edge * height(edge) + tail
    ends = [edge]
    while len(ends) < _LAYERS - 1:
        ends.insert(0, inverse(area / ends[0] + height(ends[0])))
    widths = [area / height(edge), *ends]
    sure = [edge, 0, *ends[:-1]]
    heights = [1, *map(height, ends)]
    return np.array([widths, sure, heights])


_EXPONENTIAL = _layers(
    _EXPONENTIAL_EDGE, math.exp(-_EXPONENTIAL_EDGE), lambda x: math.exp(-x), lambda y: -math.log(y)
)
_NORMAL = _layers(
    _NORMAL_EDGE,
    math.sqrt(math.pi / 2) * math.erfc(_NORMAL_EDGE / math.sqrt(2)),
    lambda x: math.exp(-x * x / 2),
    lambda y: math.sqrt(-2 * math.log(y)),
)


@njit(inline="always")  # type: ignore[untyped-decorator]
def _word(state: State) -> tuple[int, State]:
    """One step of SFC64: a random word, and the next state."""
    a, b, c, count = state
    word = a + b + count
    rotated = (c << uint64(24)) | (c >> uint64(40))
    return word, (b ^ (b >> uint64(11)), c + (c << uint64(3)), rotated + word, count + uint64(1))


@njit(inline="always")  # type: ignore[untyped-decorator]
def _unit(word: int) -> float:
    """The leading 53 bits, as a number in [0, 1)."""
    return np.int64(word >> uint64(11)) * 2.0**-53


@compiled()
def _exponential(saved: SavedState, layers: Floats, scale: float, out: Floats) -> None:
    state = (saved[0], saved[1], saved[2], saved[3])
    width, sure, height = layers
    for index in range(len(out)):
        while True:
            word, state = _word(state)
            layer = (word >> uint64(3)) & uint64(_LAYERS - 1)
            x = _unit(word) * width[layer]
            if x < sure[layer]:
                break
            word, state = _word(state)
            if layer == 0:
                # The tail is exponential again.
                x = sure[0] - math.log1p(-_unit(word))
                break
            y = height[layer] + _unit(word) * (height[layer - uint64(1)] - height[layer])
            if y < math.exp(-x):
                break
        out[index] = scale * x
    saved[0], saved[1], saved[2], saved[3] = state


@compiled()
def _normal(saved: SavedState, layers: Floats, mean: float, deviation: float, out: Floats) -> None:
    state = (saved[0], saved[1], saved[2], saved[3])
    width, sure, height = layers
    for index in range(len(out)):
        while True:
            # From the lowest bit up: 8 for the layer, 1 for the sign, and 52 for x.
            bits, state = _word(state)
            layer = bits & uint64(_LAYERS - 1)
            negative = (bits >> uint64(8)) & uint64(1)
            x = _unit((bits >> uint64(9)) << uint64(12)) * width[layer]
            if x < sure[layer]:
                break
            if layer == 0:
                # Marsaglia's method for the tail. numpy takes the sign from another bit here.
                while True:
                    word, state = _word(state)
                    beyond = -math.log1p(-_unit(word)) / sure[0]
                    word, state = _word(state)
                    if beyond * beyond < -2 * math.log1p(-_unit(word)):
                        break
                x = sure[0] + beyond
                negative = (bits >> uint64(17)) & uint64(1)
                break
            word, state = _word(state)
            y = height[layer] + _unit(word) * (height[layer - uint64(1)] - height[layer])
            if y < math.exp(-x * x / 2):
                break
        out[index] = mean + deviation * x * (1 - 2 * np.int64(negative))
    saved[0], saved[1], saved[2], saved[3] = state


class Ziggurat:
    """Stands in for a numpy Generator that is asked only for exponential and normal numbers."""

    def __init__(self, bits: SFC64) -> None:
        self._state = bits.state["state"]["state"].copy()

    def exponential(self, scale: float, size: int) -> Floats:
        out = np.empty(size)
        _exponential(self._state, _EXPONENTIAL, scale, out)
        return out

    def normal(self, mean: float, deviation: float, size: int) -> Floats:
        out = np.empty(size)
        _normal(self._state, _NORMAL, mean, deviation, out)
        return out
