"""Advice as lines that each name their model, for the terminal and the page."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from kvproof.engine.advice import latency_text, levels
from kvproof.engine.advice.findings import Advice, LeftOut
from kvproof.engine.advice.flags import (
    HIGHEST_STEP_COST,
    LITTLE_WASTE,
    LOWEST_STEP_COST,
    RESPONSE,
    Recommendation,
    flag_name,
)
from kvproof.engine.simulation import Run
from kvproof.engine.text import arrivals
from kvproof.render.blocks import Block, Fact, Facts, styled
from kvproof.render.numbers import percent, seconds, three_digits
from kvproof.runtime.words import counted

BOUND = "bound"
FLUID = "fluid"
ENGINE = "engine"
QUEUE = "queue"
_MODELS = {
    BOUND: "memory bound, without prefix caching",
    ENGINE: "simulated vLLM rules, without prefix caching",
    FLUID: "fluid batching, where eviction restarts",
    QUEUE: "one server, without batching or the first prefill",
}
_MODELS_WITH_CACHING = {
    BOUND: "memory bound, with shared blocks counted once",
    ENGINE: "simulated vLLM rules, with prefix caching",
    FLUID: "fluid batching, where eviction restarts and nothing is shared",
    QUEUE: "one server, without batching, prefix caching or the first prefill",
}

# A mix that takes longer than this many mean lifetimes of a request to settle is treated as unstable.
_SLOW_LIFETIMES = 100


@dataclass(frozen=True)
class Line:
    """One finding, and the key in `models` of the model that it rests on."""

    topic: str
    text: str
    model: str


def lines(advice: Advice) -> Iterator[Line]:
    if advice.left_out:
        yield Line("left out", _left_out(advice.left_out), ENGINE)
    for topic, finding in latency_text.findings(advice):
        yield Line(topic, finding, ENGINE)
    yield Line("rate limit", _ceiling(advice), BOUND)
    yield Line("rate reached", _sustained(advice), ENGINE)
    yield Line("length mix", _mix(advice), FLUID)
    yield Line("preemptions", _preemptions(advice), ENGINE)
    if advice.repeated_share:
        yield Line("prefix hits", _hits(advice), ENGINE)
    yield Line("ample cache", _ample_cache(advice), ENGINE)
    for change in advice.recommendations:
        not_enough = latency_text.remedy(advice, change.after)
        also = f" That is not enough. {not_enough}" if not_enough else ""
        if burst := latency_text.burst(advice):
            also += f" {burst}"
        yield Line("change", _change(change, advice.objective) + also, ENGINE)
        yield Line("before, after", _effect(change, advice.objective), ENGINE)
    if not advice.recommendations:
        yield Line("change", _no_change(advice), ENGINE)
    yield Line("multi-level", _multilevel(advice), QUEUE)


def _left_out(left_out: LeftOut) -> str:
    return (
        f"{counted(left_out.count, 'request')} can never fit, the first at {left_out.first}. "
        f"All fit in --kv-tokens {left_out.kv_tokens}."
    )


def _ceiling(advice: Advice) -> str:
    count = advice.config.replicas
    caches = "This cache allows" if count == 1 else f"These {count:,} caches allow"
    text = f"{caches} at most {three_digits(advice.max_rate)} {advice.rate_unit}"
    text += " of this log, even if no shared block is ever lost." if advice.repeated_share else "."
    if advice.bottleneck != "kv_tokens":
        text += (
            f" {flag_name(advice.bottleneck)} {getattr(advice.config, advice.bottleneck)} is a tighter limit."
        )
    return text


def _sustained(advice: Advice) -> str:
    if advice.sustained_rate is None:
        return "Not measured: filling the engine would take a longer simulation than the limit allows."
    text = f"{three_digits(advice.sustained_rate)} {advice.rate_unit} with a full queue."
    if advice.offered_rate is None:
        return text
    load = advice.offered_rate / advice.sustained_rate
    text += f" Arrivals average {three_digits(advice.offered_rate)}"
    if load < 1:
        return f"{text}, or {percent(load)} of that."
    replicas = three_digits(math.floor(advice.config.replicas * load) + 1)
    return f"{text}: it is overloaded. Just to keep up takes at least {replicas} replicas."


def _mix(advice: Advice) -> str:
    if advice.stable is None:
        return "Not decided; see the note."
    verdict = "Stable" if advice.stable else "Unstable"
    change = "shrinks" if advice.stable else "grows"
    text = f"{verdict}."
    if advice.margin is not None and advice.time_scale:
        text = (
            f"{verdict}, margin {advice.margin:.2g}: a disturbance {change} by a factor e in "
            f"{three_digits(advice.time_scale)} steps."
        )
        if advice.stable and advice.time_scale > _SLOW_LIFETIMES * advice.mean_output:
            text += " That is too slow to help: treat it as unstable."
    if not advice.stable:
        text += " A full cache will tend to evict in waves."
    if advice.repeated_share:
        text += " This counts each prompt in full, so it may not hold for shared ones."
    return text


def _preemptions(advice: Advice) -> str:
    run = advice.expected
    requests = f"{counted(run.requests, 'request')}, {arrivals(run)}"
    if run.requests < advice.requests:
        sample = "the first" if advice.repeated_share else "a random"
        part = "the busiest" if run.replayed or run.arrival_rate else sample
        requests = f"{part} {requests}"
    if not run.preemptions:
        return f"None in {requests}."
    share = run.recomputed_tokens / run.scheduled_tokens
    hit = percent(run.preempted_requests / run.requests)
    text = (
        f"{run.preemptions:,} in {requests}. They hit {hit} of requests and recompute "
        f"{run.recomputed_tokens:,} tokens, {percent(share)} of all computed"
    )
    text += ": little waste." if share < LITTLE_WASTE else "."
    if run.time_between_tokens:
        text += f" The longest pause in an answer is {seconds(run.time_between_tokens.max)}."
    return text


def _hits(advice: Advice) -> str:
    run = advice.expected
    return (
        f"{percent(run.hit_tokens / run.prompt_tokens)} of their prompt tokens are found in the cache. "
        f"In the log, {percent(advice.repeated_share)} repeat an earlier prompt."
    )


def _ample_cache(advice: Advice) -> str:
    cache = f"A cache of {advice.ample_kv_tokens:,} tokens"
    where = " on each replica" if advice.config.replicas > 1 else ""
    if advice.repeated_share:
        return f"{cache}{where} would delay or preempt none of those requests, and lose no hit."
    return f"{cache} or more{where} would delay or preempt none of those requests."


def _no_change(advice: Advice) -> str:
    remedy = latency_text.remedy(advice, advice.expected) or latency_text.burst(advice)
    if remedy:
        return f"{remedy} No watermark or cap is advised: {advice.reason}."
    return f"Change nothing: {advice.reason}."


def _change(change: Recommendation, objective: str) -> str:
    if change.before.duration_s is not None:
        return (
            f"{change.flag} saves {percent(change.gain)} of the {objective} "
            f"({percent(change.held_out_gain)} on the half of the log not used to choose it)."
        )
    assumed = f"{LOWEST_STEP_COST:,} to {HIGHEST_STEP_COST:,}"
    if change.break_even is None:
        return (
            f"{change.flag} pays if a step costs as much as prefilling {assumed} tokens, "
            "as is assumed without --step-time."
        )
    return (
        f"{change.flag} pays if a step costs less than prefilling {three_digits(change.break_even)} tokens. "
        f"Without --step-time, a step is assumed to cost as much as {assumed} tokens."
    )


def _effect(change: Recommendation, objective: str) -> str:
    return "; ".join(_changed_figures(change.before, change.after, objective)) + "."


def _changed_figures(old: Run, new: Run, objective: str) -> Iterator[str]:
    yield f"Preemptions {old.preemptions:,} to {new.preemptions:,}"
    yield f"recomputed tokens {old.recomputed_tokens:,} to {new.recomputed_tokens:,}"
    if not (old.response_time and new.response_time and old.time_to_first_token and new.time_to_first_token):
        yield f"steps {old.steps:,} to {new.steps:,}"
        return
    if objective == RESPONSE:
        yield f"mean response {seconds(old.response_time.mean)} to {seconds(new.response_time.mean)}"
    else:
        yield f"{old.rate_unit} {old.throughput:.4g} to {new.throughput:.4g}"
    # Under overload the waits grow with the log's length, so they are left out.
    overloaded = old.arrival_rate is not None and objective != RESPONSE
    if not overloaded:
        waits = f"{seconds(old.time_to_first_token.p99)} to {seconds(new.time_to_first_token.p99)}"
        yield f"p99 time to first token {waits}"


def _saving(gain: float) -> str:
    verb = "saves" if gain >= 0 else "adds"
    return f"{verb} {percent(abs(gain))}"


def _multilevel(advice: Advice) -> str:
    found = advice.multilevel
    if found is None:
        if advice.requests < levels.LEAST_REQUESTS:
            return f"Not tested: it takes {levels.LEAST_REQUESTS} requests."
        return "Not tested: with these step times, decoding takes no time."
    if not found.thresholds:
        return f"Would not pay: at load {found.load}, no threshold beats first come, first served."
    if found.pays is None:
        verdict = "Would pay only if prefill is cheap"
    elif found.pays:
        verdict = "Would pay, on output lengths alone"
    else:
        verdict = "Would not pay"
    ages = ", ".join(map(three_digits, found.thresholds))
    text = f"{verdict}: at load {found.load}, demoting at {ages} tokens"
    if found.gain is None:
        return f"{text} overloads the server on the log's later half."
    text += f" {_saving(found.gain)} of the mean response on the log's later half with Poisson arrivals"
    if found.replay_gain is not None:
        text += f", and {_saving(found.replay_gain)} with its own arrivals"
    text += "."
    if found.pays is not False:
        text += " vLLM has no such flag."
    elif found.gain >= levels.LEAST_GAIN:
        text += f" To pay, it must save {levels.LEAST_GAIN:.0%} with both kinds of arrivals."
    return text


def models(advice: Advice) -> dict[str, str]:
    """What each model that a line can name is."""
    if not advice.config.prefix_caching:
        return _MODELS
    if advice.repeated_share:
        return _MODELS_WITH_CACHING
    unshared = {BOUND: "memory bound", ENGINE: f"{_MODELS_WITH_CACHING[ENGINE]} but no shared prompts"}
    return _MODELS_WITH_CACHING | unshared


def legend(advice: Advice) -> str:
    return "Models. " + "; ".join(f"{name}: {meaning}" for name, meaning in models(advice).items()) + "."


def text(advice: Advice) -> Iterator[Block]:
    yield Facts(tuple(Fact(line.topic, line.text, tag=line.model) for line in lines(advice)))
    yield styled(legend(advice), "dim")
