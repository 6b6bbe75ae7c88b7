"""Words for witnesses.

A failed case is shown as its label and then its two sides, as in "the predicted against the simulated
period: 3 differs from 4". So a label names both sides in their order, and a truth value is put in words.
A case that is simply true or false is `asserted`, and is shown as one sentence with no sides.
"""

from collections.abc import Iterable

from kvproof.model.batching import BatchServer, Workload

_MOST_LISTED = 6


def in_brackets(values: Iterable[object]) -> str:
    return f"({', '.join(map(str, values))})"


def described(workload: Workload) -> str:
    """The decode lengths and the inputs, and the shares unless they are equal.

    >>> from kvproof.batch import workload
    >>> described(workload("18:2:1/3", "100:7:2/3"))
    'decode lengths (2, 7) with inputs (18, 100) and shares (1/3, 2/3)'
    """
    lengths = [c.length for c in workload.classes]
    inputs = [c.input for c in workload.classes]
    shares = [c.share for c in workload.classes]
    if len(lengths) == 1:
        return f"decode length {lengths[0]} with input {inputs[0]}"
    if len(lengths) > _MOST_LISTED:
        return f"{len(lengths)} decode lengths from {min(lengths)} to {max(lengths)}"
    text = f"decode lengths {in_brackets(lengths)} with "
    text += f"input {inputs[0]}" if len(set(inputs)) == 1 else f"inputs {in_brackets(inputs)}"
    if len(set(shares)) > 1:
        text += f" and shares {in_brackets(shares)}"
    return text


def described_server(server: BatchServer) -> str:
    return f"{described(server.workload)} in memory {server.memory}"


def stable_or_not(stable: bool) -> str:
    return "stable" if stable else "unstable"


def growth_or_not(grows: bool) -> str:
    return "growth" if grows else "no growth"
