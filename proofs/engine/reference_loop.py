"""The engine's reference loop follows its stated rules.

The loop, in `sim/engine/reference.py`, defines the engine. In each step it serves the running requests,
oldest first, within a budget of tokens. While blocks are short it preempts the newest, which then waits at
the front. If it preempted none, it admits waiting requests that fit beside the watermark's reserve. Each
request whose tokens are all cached then generates one more.

The machine runs the loop on small schedules, each of which shows one rule, and compares it exactly with the
results written here. That the rules are vLLM's is not claimed: the tests compare them with recordings of its
scheduler.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from kvproof.evidence.toolkit import Case, Claim, Exact, Mutant, Origin, equal
from kvproof.model.engine import Config, config
from kvproof.sim.engine import reference

Served = tuple[list[reference.Request], list[reference.EngineStep]]
# Serves requests with these prompts and outputs, as `reference.run` does.
Loop = Callable[[Config, list[int], list[int]], Served]

# The engine, and each request's prompt, output, last step and preemptions. One block of a cache is not
# usable, so config(9, block_size=1) holds 8 tokens.
_SCHEDULES = {
    "an exact fit": (
        config(9, block_size=1),
        [(2, 3, 3, 0), (2, 3, 3, 0)],
    ),
    "the newest is preempted and keeps its token": (
        config(6, block_size=1),
        [(2, 3, 3, 0), (2, 3, 5, 1)],
    ),
    "the newest restarts": (
        config(6, block_size=1, evict="restart"),
        [(2, 3, 3, 0), (2, 3, 6, 1)],
    ),
    "the preempted wait at the front": (
        config(6, block_size=1),
        [(2, 3, 3, 0), (2, 3, 5, 1), (3, 1, 6, 0)],
    ),
    "no admission in a step that preempts": (
        config(4, block_size=1, evict="restart"),
        [(1, 2, 2, 0), (1, 2, 4, 1)],
    ),
    "a prompt in chunks": (
        config(10, block_size=1, max_num_batched_tokens=2),
        [(3, 2, 3, 0), (2, 1, 3, 0)],
    ),
    "the watermark, waived when none runs": (
        config(8, block_size=1, watermark=0.5),
        [(4, 1, 1, 0), (1, 1, 2, 0)],
    ),
    "a limit on running requests": (
        config(10, block_size=1, max_num_seqs=1),
        [(1, 2, 2, 0), (1, 2, 4, 0)],
    ),
    "whole blocks": (
        config(12, block_size=4),
        [(4, 2, 2, 0), (1, 2, 3, 1)],
    ),
}


def as_worked(serve: Loop) -> Iterator[Case]:
    for name, (engine, rows) in _SCHEDULES.items():
        prompts = [row[0] for row in rows]
        outputs = [row[1] for row in rows]
        requests, _ = serve(engine, prompts, outputs)
        found = [(request.finish_step, request.preemptions) for request in requests]
        yield equal(name, found, [row[2:] for row in rows])

    # A step takes 100, plus 10 for each token prefilled, plus 1 for each token cached. The five steps prefill
    # 4, 0, 0, 3 and 0 tokens, and cache 4, 3, 4, 3 and 4.
    requests, _ = serve(config(6, block_size=1, step_time="100,10,1"), [2, 2], [3, 3])
    delivered = [request.delivered for request in requests]
    yield equal("the times of tokens", delivered, [(144, 247, 351), (144, 484, 588)])


def always_restarts(engine: Config, prompts: list[int], outputs: list[int]) -> Served:
    return reference.run(replace(engine, evict="restart"), prompts, outputs)


REFERENCE = Claim(
    id="batching.engine.reference",
    origin=Origin.SELF_CHECK,
    source="kvproof",
    statement="The engine's reference loop admits, chunks, preempts and keeps time by its stated rules.",
    formula=reference.run,
    checks=[Exact(f"{len(_SCHEDULES) + 1} schedules of two or three requests", as_worked)],
    mutants=[Mutant("always restarts", always_restarts)],
)

CLAIMS = (REFERENCE,)
