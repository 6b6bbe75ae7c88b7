"""Prefix caching, presets, replicas and arrivals, through the library's own functions."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from kvproof import InputError, engine
from kvproof.engine.advice import documents, text
from kvproof.engine.offers import is_closed_loop, offered
from kvproof.runtime import limits
from kvproof.traces.log import HashIds, Measured
from kvproof.traces.read import read_log

STEP_TIME = "0.006,2e-5,4e-8"


@pytest.fixture(autouse=True)
def modest_work(monkeypatch):
    monkeypatch.setattr(limits, "ADVICE_REQUEST_STEPS", 1_000_000)


def log(prompts, outputs, arrivals=None, ids=None, **fields):
    prompts, outputs = np.broadcast_arrays(prompts, outputs)
    times = {} if arrivals is None else {"arrived_at": np.asarray(arrivals, dtype=float)}
    found = read_log(pl.DataFrame(times | {"num_prefill_tokens": prompts, "num_decode_tokens": outputs}))
    if ids is not None:
        ids = [own or [] for own in ids]
        values = np.array([value for own in ids for value in own], dtype=np.int64)
        fields["hash_ids"] = HashIds(values, np.cumsum([0, *map(len, ids)]))
    return replace(found, **fields)


def chats(count=400, families=8, rate=None):
    """Each prompt begins with its family's 1,024 tokens."""
    rng = np.random.default_rng(0)
    prompts = rng.integers(1030, 1500, count)
    ids = [[family, family, 100 + number] for number, family in enumerate(rng.integers(0, families, count))]
    arrivals = None if rate is None else np.cumsum(rng.exponential(1 / rate, count))
    return prompts, rng.integers(20, 300, count), arrivals, ids


def notes_with(words, result):
    return [note for note in result.notes if words in note]


def test_a_recording_with_shared_prompts():
    record = json.loads((Path(__file__).parents[1] / "sim/engine/vllm/prefix_tree.json").read_text())
    flags = dict(record["config"])
    del flags["async_scheduling"]
    settings = engine.config((flags.pop("usable_blocks") + 1) * flags["block_size"], **flags)
    run = engine.simulate(log(*np.transpose(record["requests"]), ids=record["hash_ids"]), settings)
    for name, expected in record["result"].items():
        assert np.array_equal(getattr(run, name), expected)
    assert run.hit_tokens == sum(record["result"]["hit_tokens_per_request"])


@pytest.mark.parametrize(
    ("preset", "expected"),
    [
        (None, (256, 8192, False)),
        ("a100", (256, 2048, True)),
        ("H100", (1024, 8192, True)),
        ("b200", (1024, 16384, True)),
    ],
)
def test_other_settings_override_a_preset_even_at_their_own_defaults(preset, expected):
    settings = engine.config(10**5, preset=preset)
    assert (settings.max_num_seqs, settings.max_num_batched_tokens, settings.prefix_caching) == expected
    given = {"max_num_seqs": 256, "max_num_batched_tokens": 8192, "prefix_caching": False}
    assert engine.config(10**5, preset=preset, **given) == engine.config(10**5)


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ({"preset": "h200"}, "h100"),
        ({"preset": "h100", "evict": "restart"}, "--no-prefix-caching"),
        ({"prefix_caching": "no"}, "True or False"),
        ({"hash_block_size": 0}, "hash_block_size"),
        ({"replicas": 0}, "replicas"),
        ({"replicas": 10**6}, "limit"),
    ],
)
def test_bad_settings(flags, named):
    with pytest.raises(InputError, match=named):
        engine.config(10**5, **flags)


@pytest.mark.parametrize(
    ("requests", "kv_tokens", "cause", "choice"),
    [
        (log(5, [9] * 257), 10**5, "`max_num_seqs` 256", {"max_num_seqs": 256}),
        (log([8193], [2]), 10**5, "`max_num_batched_tokens` 8192", {"max_num_batched_tokens": 8192}),
        (log(20, [60] * 4), 160, "no prefix caching", {"prefix_caching": False}),
    ],
)
def test_a_default_is_pointed_out_if_it_shapes_the_run_and_was_not_chosen(requests, kv_tokens, cause, choice):
    (note,) = notes_with("`preset`", engine.simulate(requests, engine.config(kv_tokens)))
    assert cause in note
    assert not engine.simulate(requests, engine.config(kv_tokens, **choice)).notes
    assert not engine.simulate(requests, engine.config(kv_tokens, preset="a100")).notes


@pytest.mark.parametrize("requests", [log(5, [9] * 256), log([8192], [2])])
def test_a_default_that_is_only_just_enough_is_not_pointed_out(requests):
    assert not engine.simulate(requests, engine.config(10**5)).notes


def test_advice_points_out_a_default_that_limits_only_the_highest_rate():
    requests = log(20, [50] * 60, np.arange(60))
    assert not engine.simulate(requests, engine.config(10**6, step_time=STEP_TIME)).notes
    assert notes_with("`preset`", engine.advise(requests, engine.config(10**6, step_time=STEP_TIME)))
    limited = engine.config(10**6, step_time=STEP_TIME, concurrency=8)
    assert not notes_with("`preset`", engine.advise(requests, limited))


def test_hash_ids_that_go_unused_or_do_not_fit_are_pointed_out():
    requests = log([40, 70, 700], 2, ids=[list(range(3)), list(range(5)), list(range(44))])

    def notes(**flags):
        return " ".join(engine.simulate(requests, engine.config(10**5, **flags)).notes)

    assert "go unused" in notes() and "`preset`" in notes()
    with pytest.raises(InputError, match=r"Give `hash_block_size` 16\."):
        notes(preset="h100")
    assert "Give `hash_block_size` 16." in notes(preset="h100", hash_block_size=512)
    assert "Give `hash_block_size` 16." in notes(preset="h100", hash_block_size=4)
    assert not notes(preset="h100", hash_block_size=16)


def sharing_one_id(size, **more):
    prompts = np.arange(1024, 2048, 37).tolist()
    ids = [[0, *range(1000 * prompt, 1000 * prompt + (prompt - 1) // size)] for prompt in prompts]
    return pl.DataFrame({"input_length": prompts, "output_length": 2, "hash_ids": ids} | more)


def test_a_format_that_fixes_the_tokens_of_an_id_is_followed():
    requests = sharing_one_id(16, chat_id=1)
    settings = engine.config(10**5, preset="h100", concurrency=1)
    for run in (engine.simulate(requests, settings), engine.advise(requests, settings).expected):
        assert (run.hit_tokens, run.config.hash_block_size) == (16 * (len(requests) - 1), 16)
    assert notes_with("read as 16 tokens", engine.simulate(requests, settings))
    given = engine.config(10**5, preset="h100", concurrency=1, hash_block_size=512)
    assert engine.simulate(requests, given).hit_tokens == 512 * (len(requests) - 1)


@pytest.mark.parametrize("size", [20, 64])
def test_ids_that_plainly_fit_another_size_are_refused(size):
    with pytest.raises(InputError, match=rf"Give `hash_block_size` {size}\."):
        engine.advise(sharing_one_id(size), engine.config(10**5, preset="h100"))


@pytest.mark.parametrize("rate", [None, 30])
@pytest.mark.parametrize("count", [3, 500])
def test_replicas_are_separate_engines_that_take_turns(count, rate):
    prompts, outputs, arrivals, ids = chats(rate=rate)
    settings = engine.config(6000, preset="a100", step_time=STEP_TIME, concurrency=12)
    whole = engine.simulate(log(prompts, outputs, arrivals, ids), replace(settings, replicas=count))
    if count > len(prompts):
        assert (whole.peak_running, whole.hit_tokens, whole.steps) == (1, 0, outputs.max())
        return
    shares = [slice(first, None, count) for first in range(count)]
    parts = [
        engine.simulate(log(prompts[own], outputs[own], rate and arrivals[own], ids[own]), settings)
        for own in shares
    ]
    for name in ("preemptions", "scheduled_tokens", "recomputed_tokens", "hit_tokens", "evicted_blocks"):
        assert getattr(whole, name) == sum(getattr(part, name) for part in parts) > 0
    for name in ("steps", "peak_running", "peak_kv_tokens"):
        assert getattr(whole, name) == max(getattr(part, name) for part in parts)
    for own, part in zip(shares, parts, strict=True):
        assert whole.finish_step[own].tolist() == part.finish_step.tolist()
    waits = sum(part.requests * part.time_to_first_token.mean for part in parts)
    assert whole.time_to_first_token.mean == pytest.approx(waits / whole.requests)
    gaps = [part.time_between_tokens for part in parts]
    assert whole.time_between_tokens.max == pytest.approx(max(gap.max for gap in gaps))
    assert min(gap.p90 for gap in gaps) <= whole.time_between_tokens.p90 <= max(gap.p90 for gap in gaps)


@pytest.mark.parametrize("busiest", range(3))
def test_the_extremes_of_replicas_are_those_of_whichever_is_busiest(busiest):
    is_large = np.arange(60) % 3 == busiest
    prompts = np.where(is_large, 1500, 20)
    outputs = np.where(is_large, 200, 10)
    settings = engine.config(6000, step_time=STEP_TIME, concurrency=3)
    whole = engine.simulate(log(prompts, outputs), replace(settings, replicas=3))
    alone = engine.simulate(log(prompts[is_large], outputs[is_large]), settings)
    for name in ("steps", "peak_running", "peak_kv_tokens"):
        assert getattr(whole, name) == getattr(alone, name)
    for name in ("time_to_first_token", "time_between_tokens", "response_time"):
        assert getattr(whole, name).max == pytest.approx(getattr(alone, name).max)


def test_advice_for_replicas_gives_their_rates_together():
    prompts, outputs, _, _ = chats()
    one, four = (
        engine.advise(log(prompts, outputs), engine.config(20_000, step_time=STEP_TIME, replicas=count))
        for count in (1, 4)
    )
    assert four.max_rate == pytest.approx(4 * one.max_rate)
    assert four.sustained_rate == pytest.approx(4 * one.sustained_rate, rel=0.02)
    assert four.ample_kv_tokens < one.ample_kv_tokens


@pytest.mark.parametrize("step_time", [None, STEP_TIME])
def test_the_bound_counts_shared_blocks_once(step_time):
    requests = log(*chats(families=1))
    plain = engine.advise(requests, engine.config(8000, step_time=step_time))
    cached = engine.advise(requests, engine.config(8000, step_time=step_time, prefix_caching=True))
    assert 2 * plain.max_rate < cached.expected.throughput < cached.sustained_rate < cached.max_rate
    assert cached.repeated_share == pytest.approx(399 * 1024 / requests.inputs.sum())
    assert "shared blocks counted once" in text.legend(cached)
    json.dumps(documents.document(cached), allow_nan=False)


def test_the_copies_of_a_log_that_fill_the_engine_do_not_hit_each_other():
    # Only the first two prompts have a block in common.
    ids = [[0, 1], [0, 2], *([number, 0] for number in range(3, 21))]
    settings = engine.config(10**6, step_time="0.001,1e-3,0", prefix_caching=True)
    advice = engine.advise(log(1024, [2] * 20, ids=ids), settings)
    full = engine.advise(log(1024, [2] * 20), settings)
    assert advice.sustained_rate / full.sustained_rate == pytest.approx(40 / 39, rel=0.001)


def test_an_ample_cache_keeps_every_hit():
    requests = log(*chats(families=60, rate=2))
    settings = engine.config(8000, preset="h100", step_time=STEP_TIME, watermark=0.05)
    ample = engine.advise(requests, settings).ample_kv_tokens
    unlimited, enough, less = (
        engine.simulate(requests, replace(settings, kv_tokens=size))
        for size in (10**12, ample, int(0.9 * ample))
    )
    assert (enough.hit_tokens, enough.response_time) == (unlimited.hit_tokens, unlimited.response_time)
    assert less.hit_tokens < unlimited.hit_tokens


def test_halves_samples_and_the_requests_that_fit_keep_their_ids(monkeypatch):
    prompts, outputs, _, ids = chats(families=1)
    prompts[7] = 10**6
    requests = log(prompts, outputs, ids=ids)
    settings = engine.config(8000, preset="h100")
    advice = engine.advise(requests, settings)
    assert (advice.left_out.count, advice.expected.hit_tokens) == (1, 398 * 1024)
    assert all(half.prefixes.share_blocks(1024) for half in offered(requests, settings).traffic.halves())
    monkeypatch.setattr(limits, "ADVICE_REQUEST_STEPS", 20_000)
    run = engine.advise(requests, settings).expected
    assert run.requests < 200
    assert run.hit_tokens == (run.requests - 1) * 1024


def test_a_log_without_times_gets_seeded_poisson_arrivals():
    requests = log(10, [5] * 4000)
    settings = engine.config(10**5, step_time=STEP_TIME)
    gaps = np.diff(offered(requests, settings, 4).traffic.arrivals)
    assert (gaps.mean(), gaps.std()) == pytest.approx((0.25, 0.25), rel=0.08)
    first, again, other = (
        engine.simulate(requests, settings, arrival_rate=4, seed=seed) for seed in (0, 0, 1)
    )
    assert first.response_time == again.response_time != other.response_time
    assert (first.arrival_rate, first.replayed) == (pytest.approx(4), False)
    assert notes_with("Poisson", first)
    assert engine.advise(log([10], [5]), settings, arrival_rate=4).offered_rate is None


def test_a_closed_loop_is_run_as_one_whatever_its_times():
    # The recorded server took 50 s for each request, and this one takes 5 s.
    starts = np.arange(40) // 4 * 50 + np.arange(40) * 1e-4
    settings = engine.config(10**5, step_time="1,0,0")
    for times in (starts, np.arange(40) * 1e-4):
        requests = log(10, [5] * 40, times, concurrency=4)
        run = engine.simulate(requests, settings)
        assert (run.peak_running, run.duration_s, run.response_time.max) == (4, 50, 5)
        assert notes_with("closed loop", run) and notes_with("at most 4", run)
    assert engine.simulate(requests, replace(settings, concurrency=10)).peak_running == 10
    unlimited = engine.simulate(requests, engine.config(10**5, concurrency="inf", step_time="1,0,0"))
    assert unlimited.peak_running == 40
    assert notes_with("ready at once", unlimited) and not notes_with("client is free", unlimited)
    assert notes_with("Poisson", engine.simulate(requests, settings, arrival_rate=0.1))


def test_arrivals_by_the_clock_are_kept_under_a_benchmarks_limit():
    def benchmark(response):
        measured = Measured(np.ones(40), np.full(40, response))
        return log(10, [5] * 40, np.arange(40) * 10, concurrency=1, measured=measured)

    assert is_closed_loop(benchmark(9.99))
    run = engine.simulate(benchmark(6.0), engine.config(10**5, step_time="1,0,0"))
    assert (run.replayed, run.duration_s, run.config.concurrency) == (True, 395, 1)
