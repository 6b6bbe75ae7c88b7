"""A mix of lengths that is stable in the fluid model is still preempted in an engine.

- A mix is a prompt length and a distribution of output lengths. Here the outputs are uniform from 50 to 150.
- It is stable if small disturbances of the fluid model's equilibrium die away. The library decides this
  exactly, from the roots of a polynomial.

At that equilibrium the fluid model evicts nothing. But it admits each length in its exact share at every
step, whereas an engine meets the lengths at random, which keeps disturbing it.

The machine runs 32 logs of 6,000 requests, all ready at once, in each of three settings of
`support/runs.py`. The first half of a log is the engine's time to settle. The claim is refuted by a stable
mix for which every log has a preemption among the requests of its second half. One check does so under keep,
where a preempted request keeps the tokens that it has generated, and one under restart, where it loses them.
"""

from collections.abc import Iterator

from kvproof.evidence.toolkit import Case, Claim, Observed, Origin, Verdict, equal
from kvproof.model.batching import of_lengths
from kvproof.model.engine import EVICTIONS
from kvproof.proofs.engine.support.runs import (
    REQUESTS,
    SHORT_SETTINGS,
    SPREAD_RUNS,
    SPREAD_SCOPE,
    SpreadRuns,
    spread_outputs,
)
from kvproof.proofs.engine.support.wording import EXTRAPOLATED, SATURATED
from kvproof.sim.engine.driver import EngineOutcome
from kvproof.theory.batching.stability import is_stable


def _late_preemptions(outcome: EngineOutcome) -> int:
    return int(outcome.fates["preemptions"][REQUESTS // 2 :].sum())


def settles(evict: str) -> Observed:
    def cases(claimed: int, runs: SpreadRuns) -> Iterator[Case]:
        for setting in SHORT_SETTINGS:
            mix = of_lengths(spread_outputs(setting).tolist(), input=setting.prompt)
            if is_stable(mix):
                counts = [_late_preemptions(outcome) for outcome in runs[setting, evict]]
                label = f"{setting}: the fewest preemptions in the second half of {len(counts)} logs"
                yield equal(label, min(counts), claimed).otherwise(
                    f"With {setting}, the mix is stable in the fluid model, but each of {len(counts)} logs "
                    f"has at least {min(counts):,} preemptions in its second half."
                )

    return Observed(f"the stable mixes of {SPREAD_SCOPE}, under {evict}", cases, SPREAD_RUNS)


STABLE_MIX = Claim(
    id="batching.engine.stable-mix-stops-preempting",
    origin=Origin.GUESS,
    source=EXTRAPOLATED,
    statement="Where the fluid model finds a mix of lengths stable, the engine settles and stops preempting.",
    assumptions=SATURATED,
    expected=Verdict.REFUTED,
    formula=0,
    checks=[settles(evict) for evict in EVICTIONS],
)

CLAIMS = (STABLE_MIX,)
