"""No run of an engine beats the library's ceilings, and each ceiling is attained by some run.

- A request has `prompt` tokens in and `output` tokens out. Means are over the requests.
- The cache has U usable blocks of B tokens.
- D is a request's block-steps, the sum of ceil((prompt + j) / B) over j < output.
- T is its token-steps, the sum of prompt + j over j < output.
- With step times, a step takes BASE seconds, plus PREFILL for each token prefilled in it, plus CACHE for
  each token in the cache.

The ceilings, from `theory/engine/bounds.py`, are in requests a step:

    kv_tokens                  U / mean D
    max_num_seqs               max_num_seqs / mean output
    concurrency                concurrency / mean output
    max_num_batched_tokens     max_num_batched_tokens / mean (prompt + output - 1)

With step times the cache's ceiling is 1 / (BASE mean D / U + PREFILL mean prompt + CACHE mean T) requests a
second.

Each is what a step has to give, divided by the least that a request uses of it. So no run is faster, and a
run that wastes none of it has that very rate. Being full is not enough: a request whose prompt is prefilled
in chunks holds its place for more than `output` steps.

The machine does not check this argument. It searches small engines and logs for a run that beats a ceiling,
which catches a formula that is too low. It also checks that one or two small runs of the reference loop
attain each ceiling, which catches a formula that is too high.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np

from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, Searched, at_most
from kvproof.model.engine import Config, config
from kvproof.proofs.engine.reference_loop import REFERENCE
from kvproof.proofs.engine.support.small_runs import SMALL_RUNS, SMALL_RUNS_SCOPE, small_run
from kvproof.proofs.engine.support.wording import DERIVED, RULES
from kvproof.sim.engine import reference
from kvproof.theory.engine.bounds import TokenCounts, cache_ceiling, step_ceilings

Ceiling = Callable[[str, Config, TokenCounts, TokenCounts], float]

# The library gives its ceilings in floats.
_ROUNDING = 1e-12


def ceiling(setting: str, engine: Config, prompts: TokenCounts, outputs: TokenCounts) -> float:
    """The setting "step_time" stands for the cache's ceiling in seconds, or in steps without step times."""
    if setting == "step_time":
        return cache_ceiling(engine, prompts, outputs)
    return step_ceilings(engine, prompts, outputs)[setting]


# The setting, the engine, and the prompts and outputs of a group of requests that leaves none of it idle.
_FULLY_USED = (
    ("max_num_seqs", config(999, max_num_seqs=2), [5, 9, 4], [6, 2, 4]),
    ("concurrency", config(999, concurrency=2), [5, 9, 4], [6, 2, 4]),
    ("max_num_batched_tokens", config(999, max_num_batched_tokens=2), [5, 9, 2], [1, 1, 1]),
    ("max_num_batched_tokens", config(999, max_num_batched_tokens=1), [5, 9], [3, 4]),
    ("kv_tokens", config(48, block_size=8), [11, 17], [4, 4]),
    ("step_time", config(48, block_size=8), [11, 17], [4, 4]),
    ("step_time", config(48, block_size=8, step_time="7,3,2"), [11, 17], [4, 4]),
)


def attained(rate: Ceiling) -> Iterator[Case]:
    for setting, engine, group_prompts, group_outputs in _FULLY_USED:
        # The log is the group three times over.
        prompts = np.tile(group_prompts, 3)
        outputs = np.tile(group_outputs, 3)
        _, steps = reference.run(engine, prompts.tolist(), outputs.tolist())
        taken = float(steps[-1].time) if engine.step_time else len(steps)
        error = abs(rate(setting, engine, prompts, outputs) * taken / len(prompts) - 1)
        label = f"{setting}, on prompts {group_prompts}: the relative gap to the run's rate"
        yield at_most(label, error, _ROUNDING)


def slack(rate: Ceiling, **point: int) -> Fraction:
    """The share by which the lowest ceiling exceeds a run's rate, with an allowance for rounding."""
    engine, prompts, outputs, outcome = small_run(point)
    taken = dict.fromkeys(
        ("kv_tokens", "max_num_seqs", "concurrency", "max_num_batched_tokens"), outcome.steps
    )
    taken["step_time"] = int(outcome.duration)
    allowed = min(Fraction(rate(setting, engine, prompts, outputs)) * taken[setting] for setting in taken)
    return allowed / len(prompts) - 1 + Fraction(_ROUNDING)


CEILINGS = Claim(
    id="batching.engine.ceilings",
    origin=Origin.NEW,
    source=DERIVED,
    statement=(
        "The library gives a ceiling for an engine's cache, for its limit on running requests, for its limit "
        "on concurrency and for its token budget. No run finishes its requests at a higher rate than any of "
        "them, and each is attained by some run."
    ),
    assumptions=[RULES],
    uses=[REFERENCE.id],
    formula=ceiling,
    checks=[
        Observed("small logs that fill each setting, the cache with step times too", attained),
        Searched(slack, SMALL_RUNS, evaluations=300, scope=SMALL_RUNS_SCOPE),
    ],
    mutants=[
        Mutant(
            "caches the last token too",
            lambda setting, engine, prompts, outputs: ceiling(setting, engine, prompts + 1, outputs),
        )
    ],
)

CLAIMS = (CEILINGS,)
