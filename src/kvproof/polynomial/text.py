"""The polynomial's record, laid out for a reader."""

from collections.abc import Iterator

from kvproof.polynomial.spectrum import Stability
from kvproof.render.blocks import Block, facts
from kvproof.render.numbers import yes_no
from kvproof.render.radius import radius_text


def stability(result: Stability) -> Iterator[Block]:
    counts = f"{result.inside:,} inside the unit circle, {result.on:,} on it and {result.outside:,} outside"
    yield facts(
        [
            ("stable", f"{yes_no(result.stable)} (certified)"),
            ("roots", counts),
            ("radius", radius_text(result.radius, result.error_bound, result.margin)),
        ]
    )
