"""What equal lengths cost an engine whose queue never runs out.

- The cache has U usable blocks of B tokens, so M = U B usable tokens.
- Every request has a prompt of l0 tokens and an output of L tokens.
- The memory bound is U / D requests a step, where D is the sum of ceil((l0 + j) / B) over j < L.
- The worst cycle of the fluid model finishes M / (L (l0 + L)) requests a step. In it all requests start
  together, so memory stands idle until they near their end.
- A preempted request loses the tokens that it has generated under restart, and keeps them under keep.

Under restart, as in the fluid model, the evicted requests fall into step with each other, and the engine
comes within 10% of the worst cycle. Under keep a request is readmitted at its old size, so the cache stays
full and the engine comes within 3% of the memory bound. It pays instead by computing tokens again.

Nothing here is proved. The machine runs 6,000 requests in each of the five settings of `support/runs.py`,
and the percentages are rounded from those same runs.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

from kvproof.evidence.toolkit import Case, Claim, Mutant, Observed, Origin, Verdict, at_most
from kvproof.proofs.batching.cycles.single_cohort import worst
from kvproof.proofs.engine.support.runs import SETTINGS, RunSetting, equal_run, throughput
from kvproof.proofs.engine.support.wording import EXTRAPOLATED, MEMORY_BOUND_DEFINED, OBSERVED, SATURATED
from kvproof.sim.engine.driver import EngineOutcome

# The requests that a setting is predicted to finish in a step.
Throughput = Callable[[RunSetting], Fraction]

_WORST_CYCLE_DEFINED = (
    "That cycle finishes M / (L (l0 + L)) requests a step, where M is the usable cache in tokens, l0 the "
    "prompt and L the output."
)


def worst_cycle(setting: RunSetting) -> Fraction:
    """M / (L (l0 + L))."""
    return Fraction(worst(setting.prompt, Fraction(setting.usable_tokens), setting.output))


def _near(setting: RunSetting, outcome: EngineOutcome, predicted: Fraction, margin: float) -> Iterator[Case]:
    ratio = float(throughput(outcome) / predicted)
    yield at_most(f"{setting}: the throughput over the prediction", ratio, 1 + margin)
    yield at_most(f"{setting}: the lower limit against the throughput over the prediction", 1 - margin, ratio)


def within_a_tenth(evict: str) -> Observed:
    def cases(predict: Throughput) -> Iterator[Case]:
        for setting in SETTINGS:
            yield from _near(setting, equal_run(setting, evict), predict(setting), margin=0.1)

    return Observed("five settings", cases)


RESTART_LOSES = Claim(
    id="batching.engine.equal-lengths.restart",
    origin=Origin.NEW,
    source=OBSERVED,
    statement=(
        "Under restart, equal lengths bring the engine within 10% of the fluid model's worst cycle. "
        f"{_WORST_CYCLE_DEFINED}"
    ),
    assumptions=SATURATED,
    formula=worst_cycle,
    checks=[within_a_tenth("restart")],
    mutants=[Mutant("expects the memory bound", RunSetting.memory_bound)],
)

KEEP_LOSES = Claim(
    id="batching.engine.equal-lengths.keep-loses-too",
    origin=Origin.GUESS,
    source=EXTRAPOLATED,
    statement=(
        "Under keep too, equal lengths bring the engine within 10% of the fluid model's worst cycle. "
        f"{_WORST_CYCLE_DEFINED}"
    ),
    assumptions=SATURATED,
    expected=Verdict.REFUTED,
    formula=worst_cycle,
    checks=[within_a_tenth("keep")],
)


def recomputes_instead(predict: Throughput) -> Iterator[Case]:
    for setting in SETTINGS:
        outcome = equal_run(setting, "keep")
        yield from _near(setting, outcome, predict(setting), margin=0.03)
        # Without preemption, each token of a request but its last is computed once.
        needed = len(outcome.fates) * (setting.prompt + setting.output - 1)
        added = Fraction(outcome.scheduled_tokens - needed, needed)
        yield at_most(f"{setting}: a third against the share that recomputation adds", Fraction(1, 3), added)


KEEP_RECOMPUTES = Claim(
    id="batching.engine.equal-lengths.keep",
    origin=Origin.NEW,
    source=OBSERVED,
    statement=(
        "Under keep, equal lengths finish within 3% of the memory bound in steps. The loss shows instead as "
        f"recomputation, which adds more than a third to the tokens computed. {MEMORY_BOUND_DEFINED}"
    ),
    assumptions=SATURATED,
    formula=RunSetting.memory_bound,
    checks=[Observed("five settings", recomputes_instead)],
    mutants=[Mutant("expects the worst cycle", worst_cycle)],
)

CLAIMS = (RESTART_LOSES, KEEP_LOSES, KEEP_RECOMPUTES)
