"""The list of built-in claims, and the way to run them and a user's own."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from kvproof.evidence.claim import Claim
from kvproof.evidence.claim_file import load_claims
from kvproof.evidence.graph import claim_graph, matching
from kvproof.evidence.kernel import program
from kvproof.evidence.kernel.absence import needing_coq
from kvproof.evidence.records import ClaimResult, Origin, Report, Verdict
from kvproof.evidence.suite import Suite
from kvproof.model.numbers import Number, whole, worker_count
from kvproof.proofs import batching, queue
from kvproof.proofs import engine as serving_engine
from kvproof.runtime.backends import known_backend
from kvproof.runtime.errors import InputError, quoted

CLAIMS: tuple[Claim, ...] = (*queue.CLAIMS, *batching.CLAIMS, *serving_engine.CLAIMS)

# The claims that only Coq proves, as `claims` lists them where there is no Coq.
_NEEDING_COQ = needing_coq(CLAIMS)
_WITHOUT_COQ = {
    claim.id: replace(claim, expected=Verdict.SUPPORTED) for claim in CLAIMS if claim.id in _NEEDING_COQ
}

Selector = str | os.PathLike[str] | Claim | Iterable["Selector"]


def _flat(selectors: Iterable[object]) -> Iterable[str | Claim]:
    """Globs and claims, with each file replaced by its claims."""
    for item in selectors:
        if isinstance(item, os.PathLike) or (isinstance(item, str) and item.lower().endswith(".py")):
            yield from load_claims(Path(item))
        elif isinstance(item, str | Claim):
            yield item
        elif isinstance(item, Iterable) and not isinstance(item, bytes):
            yield from _flat(item)
        else:
            raise InputError(f"Expected a claim, a glob of ids or a .py file, not {quoted(item)}.")


def _as_a_users(claim: Claim) -> Claim:
    """A copy of a built-in claim that a user has changed is no longer a paper's."""
    return claim if claim.classical else replace(claim, origin=Origin.USER, title=None)


def select(selectors: Iterable[Selector]) -> tuple[list[Claim], list[Claim]]:
    """All the claims that may be used as premises, and the chosen ones."""
    given = list(selectors)
    items = list(_flat(given))
    if given and not items:
        raise InputError("The list of claims is empty, so there is nothing to check.")
    own = [item for item in items if isinstance(item, Claim)]
    # A file may name one claim twice, or import a built-in one.
    needed = (premise for claim in own for premise in claim.with_own_premises())
    built_in = set(map(id, (*CLAIMS, *_WITHOUT_COQ.values())))
    distinct = {id(claim): claim for claim in needed if id(claim) not in built_in}
    known = [*CLAIMS, *map(_as_a_users, distinct.values())]
    claim_graph(known)
    globs = [item for item in items if isinstance(item, str)]
    ids = {claim.id for claim in own + (matching(known, globs) if globs or not own else [])}
    return known, [claim for claim in known if claim.id in ids]


def claims(*selectors: Selector) -> tuple[Claim, ...]:
    """The claims that `verify` would take from these selectors. No check is run.

    >>> [claim.source for claim in claims("queue.fcfs.stability", "queue.mlpt.stability")]
    ['Lemma 3.1', 'Lemma 4.2']
    """
    known, chosen = select(selectors)
    needing = needing_coq(known).intersection(claim.id for claim in chosen)
    if not needing or isinstance(program.find(), program.Coq):
        return tuple(chosen)
    return tuple(_lowered(claim) if claim.id in needing else claim for claim in chosen)


def _lowered(claim: Claim) -> Claim:
    return _WITHOUT_COQ.get(claim.id) or replace(claim, expected=Verdict.SUPPORTED)


def _installed() -> dict[str, Claim]:
    return {claim.id: claim for claim in CLAIMS}


def prepare(
    selectors: Iterable[Selector],
    seed: Number,
    thorough: bool,
    backend: str = "numba",
    kernel: bool = False,
    workers: Number | None = None,
) -> tuple[Suite, list[Claim]]:
    if kernel and isinstance(missing := program.find(), program.NoCoq):
        raise InputError(f"`kernel` needs Coq, but {missing.reason}. Try: {missing.remedy}")
    seed_number = whole(seed, "`seed`", least=0)
    cores = worker_count(workers)
    known, chosen = select(selectors)
    return Suite(known, _installed, seed_number, thorough, known_backend(backend), cores), chosen


def verify(
    *selectors: Selector,
    thorough: bool = False,
    seed: Number = 0,
    engine: str = "numba",
    fail_fast: bool = False,
    on_result: Callable[[ClaimResult], None] | None = None,
    kernel: bool = False,
    workers: Number | None = None,
) -> Report:
    """Check the selected claims, and those that they use. With no selector, check all the built-in ones.

    A selector is a glob of ids, a `Claim`, a .py file of claims, or a list of those. `thorough` buys tighter
    margins with longer simulations. `engine` runs the FCFS and MLPT queues: numba, numpy or cupy.
    `on_result` sees each claim as it is judged. Proofs in Coq are rechecked if Coq is installed, and with
    `kernel` its absence is an error.

    With `workers`, that many processes check built-in claims side by side, and the result is the same.
    Without it, the claims take turns in this process.

    >>> print(verify("queue.slowdown.service-time").claims[0].verdict)
    proved
    """
    suite, chosen = prepare(selectors, seed, thorough, engine, kernel, workers)
    return suite.run(chosen, fail_fast, on_result)
