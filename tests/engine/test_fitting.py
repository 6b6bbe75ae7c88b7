import json
import re
import shlex
from dataclasses import asdict, astuple, replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from kvproof import engine, logs
from kvproof.engine.fitting import figures, portions
from kvproof.runtime.errors import InputError

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "simulated_benchmark.json"
TRUTH = (0.012, 8e-5, 3e-7)
SERVER = engine.config(12_000, preset="a100")
FLAGS = "--kv-tokens 12000 --preset a100"


def measured(load=None, clients=None, spread=0.6, noise=0, delay=0, shared=False, replicas=1, count=200):
    """A log that the engine has served. `load` is a share of the rate that a full queue reaches."""
    rng = np.random.default_rng(0)
    prompts = (700 * rng.lognormal(0, spread, count)).astype(int)
    outputs = (60 * rng.lognormal(0, spread, count)).astype(int) + 1
    frame = pl.DataFrame({"prompt_tokens": prompts, "output_tokens": outputs})
    if shared:
        ids = [[row % 3, *[10 + row] * ((prompt - 1) // 512)] for row, prompt in enumerate(prompts)]
        frame = frame.with_columns(hash_ids=pl.Series(ids))
    server = engine.config(12_000, preset="a100", step_time=TRUTH, concurrency=clients, replicas=replicas)
    if load:
        rate = load * engine.simulate(frame, server).throughput
        frame = frame.with_columns(time_s=rng.exponential(1 / rate, count).cumsum())
    first, last = engine.simulate(frame, server).latencies_per_request
    first, rest = np.array([first, last - first]) * rng.lognormal(0, noise, (2, count))
    return frame.with_columns(ttft_s=first + delay, latency_s=first + delay + rest)


def saved(path, frame, **more):
    """The log as `vllm bench serve` saves it. Only the sum of a request's `itls` matters."""
    result = {
        "model_id": "simulated",
        "input_lens": frame["prompt_tokens"].to_list(),
        "output_lens": frame["output_tokens"].to_list(),
        "ttfts": frame["ttft_s"].to_list(),
        "itls": [[rest] for rest in frame["latency_s"] - frame["ttft_s"]],
    }
    path.write_text(json.dumps(result | more))
    return path


def closed_loop(path, times, clients=8):
    frame = measured(clients=clients)
    sent = np.zeros(len(frame))
    for row in range(clients, len(frame)):
        sent[row] = np.sort(sent[:row] + frame["latency_s"].to_numpy()[:row])[-clients]
    lists = {"start_times": (5000 + sent).tolist(), "queue_times": sent.tolist()}
    return frame, saved(path, frame, max_concurrency=clients, **{name: lists[name] for name in times})


def said(fit, words):
    return any(words in note for note in fit.notes)


@pytest.mark.parametrize(
    ("kind", "coverage"),
    [
        ({"load": 0.3}, "overload is not tested"),
        ({"load": 0.95}, "queued"),
        ({"load": 2}, "Light load is not tested"),
        ({"load": 0.6, "noise": 0.03}, "queued"),
        ({"load": 0.6, "shared": True}, "queued"),
        ({"load": 0.6, "replicas": 3}, "queued"),
    ],
    ids=str,
)
def test_known_step_times_are_recovered_without_a_warning(kind, coverage):
    fit = engine.fit(measured(**kind), replace(SERVER, replicas=kind.get("replicas", 1)))
    assert fit.step_time == pytest.approx(TRUTH, rel=0.1)
    assert (fit.undetermined, fit.delay_s) == ((), 0)
    (note,) = fit.notes
    assert coverage in note


@pytest.mark.parametrize(("clients", "places"), [(8, 4), (7, 4)])
def test_replicas_share_a_benchmarks_clients(tmp_path, clients, places):
    path = saved(tmp_path / "run.json", measured(clients=places, replicas=2), max_concurrency=clients)
    fit = engine.fit(path, replace(SERVER, replicas=2))
    assert fit.step_time == pytest.approx(TRUTH, rel=0.02)
    assert said(fit, f"Each replica is given {places} places")


def test_requests_that_are_sent_at_once():
    fit = engine.fit(measured(), SERVER)
    assert fit.step_time == pytest.approx(TRUTH, rel=0.01)
    assert said(fit, "ready at once")


def test_a_network_delay_is_told_from_the_step_times_and_left_out_of_the_predictions():
    fit = engine.fit(measured(load=0.5, delay=0.04), SERVER)
    assert fit.step_time == pytest.approx(TRUTH, rel=0.1)
    assert fit.delay_s == pytest.approx(0.04, rel=0.1)
    assert fit.measured.ttft_mean - fit.predicted.ttft_mean == pytest.approx(0.04, rel=0.2)
    assert said(fit, "outside the engine")
    assert not said(fit, "error is large")


@pytest.mark.parametrize("times", [(), ("start_times",), ("start_times", "queue_times")], ids=str)
def test_a_closed_loop_counts_from_sending_whatever_times_are_saved(tmp_path, times):
    frame, path = closed_loop(tmp_path / "run.json", times)
    fit = engine.fit(path, SERVER)
    assert fit.step_time == pytest.approx(TRUTH, rel=0.01)
    assert fit.measured.ttft_mean == pytest.approx(frame["ttft_s"][100:].mean(), rel=1e-3)
    assert astuple(fit.held_out) == pytest.approx((0, 0, 0, 0), abs=0.002)
    assert fit.config.concurrency is None


def test_failed_requests_are_left_out(tmp_path):
    frame = measured(load=0.6)
    failed = frame[::20].with_columns(output_tokens=pl.lit(0, pl.Int64), ttft_s=0.0, latency_s=0.0)
    frame = pl.concat([failed, frame])
    errors = ["refused"] * len(failed) + [""] * 200
    path = saved(tmp_path / "run.json", frame, start_times=frame["time_s"].to_list(), errors=errors)
    fit = engine.fit(path, SERVER)
    assert fit.requests == 200
    assert fit.step_time == pytest.approx(TRUTH, rel=0.1)
    assert said(fit, "failed")


@pytest.mark.parametrize("closed", [False, True])
def test_held_out_latencies_play_no_part(tmp_path, closed):
    source = measured(load=0.9, noise=0.03)
    if closed:
        _, source = closed_loop(tmp_path / "run.json", ("start_times", "queue_times"))
    log = logs.read(source)
    factors = np.r_[np.ones(100), np.random.default_rng(1).uniform(2, 50, 100)][log.rows - log.rows.min()]
    first, last = log.measured.first_token * factors, log.measured.last_token * factors
    corrupt = replace(log, measured=replace(log.measured, first_token=first, last_token=last))
    honest = engine.fit(log, SERVER)
    fit = engine.fit(corrupt, SERVER)
    assert (fit.step_time, fit.delay_s) == (honest.step_time, honest.delay_s)
    assert (fit.predicted, fit.undetermined) == (honest.predicted, honest.undetermined)
    assert said(fit, "error is large")
    assert not said(honest, "error is large")


@pytest.mark.parametrize(("clients", "names"), [(1, {"PREFILL", "CACHE"}), (8, {"BASE", "CACHE"})])
def test_one_length_and_one_batch_size_do_not_determine_every_number(clients, names):
    frame = measured(clients=clients, spread=0, noise=0.02, delay=0.01)
    fit = engine.fit(frame, replace(SERVER, concurrency=clients))
    assert names <= set(fit.undetermined)
    assert said(fit, "does not determine")
    assert abs(fit.held_out.response_mean) < 0.02


@pytest.mark.parametrize("wrong", [{"kv_tokens": 6000}, {"kv_tokens": 100_000}, {"max_num_seqs": 4}], ids=str)
def test_wrong_settings_are_noticed(wrong):
    assert said(engine.fit(measured(load=1.2), replace(SERVER, **wrong)), "error is large")


def test_a_long_log_is_fitted_in_part(monkeypatch, progress):
    monkeypatch.setattr(portions, "MOST_WORK", 30_000)
    monkeypatch.setattr(portions, "MOST_REQUESTS", 900)
    fit = engine.fit(measured(load=0.5, count=1000), SERVER)
    assert 10 < fit.fitted_requests < 200
    assert fit.fitted_requests + fit.held_out_requests == 900
    assert said(fit, "The last 100 are not used")
    assert progress["fitting the step times"][-1] == 1


def test_the_printed_flags_give_the_reported_predictions(cli, tmp_path):
    frame = measured(load=0.8, noise=0.03)
    frame.write_csv(tmp_path / "log.csv")
    settings = {"max_num_seqs": 30, "watermark": 0.02, "block_size": 32}
    line = f"fit {FLAGS} --max-num-seqs 30 --watermark 0.02 --block-size 32 --json"
    found = cli(line, tmp_path / "log.csv").json
    run = engine.simulate(
        frame, engine.config(12_000, preset="a100", step_time=found["step_time"], **settings)
    )
    pasted = cli(f"engine {found['flags']} --json", tmp_path / "log.csv").json
    assert pasted["response_time"] == asdict(run.response_time)
    for name, column, row in zip(
        ("ttft", "response"), ("ttft_s", "latency_s"), run.latencies_per_request, strict=True
    ):
        actual = frame[column].to_numpy()[100:]
        assert found["held_out"][f"{name}_mean"] == pytest.approx(
            row[100:].mean() / actual.mean() - 1, abs=1e-5
        )
        assert found["held_out"][f"{name}_p99"] == pytest.approx(
            sorted(row[100:])[98] / sorted(actual)[98] - 1, abs=1e-5
        )


def test_the_result_is_shown_and_drawn():
    fit = engine.fit(EXAMPLE, engine.config(40_000, preset="a100"))
    assert fit.flags in fit._repr_html_()
    assert engine.simulate(EXAMPLE, fit.config).response_time.mean == fit.predicted_per_request[1].mean()
    for row, panel in enumerate(figures.agreement(fit).axes):
        drawn = {points.get_label(): points.get_offsets() for points in panel.collections}
        assert drawn["fitted"][:, 0].tolist() == fit.measured_per_request[row, :100].tolist()
        assert drawn["held out"][:, 1].tolist() == fit.predicted_per_request[row, 100:].tolist()


def test_the_guide_shows_what_the_command_prints(cli, monkeypatch, tmp_path):
    """The manual's other commands run in an empty folder, but this one needs the example's file."""
    guide = (ROOT / "docs" / "guides" / "fitting-step-times.md").read_text()
    command, _, shown = guide.split("```text\n$ kvproof ")[1].split("```")[0].partition("\n")
    monkeypatch.chdir(ROOT)
    result = cli(shlex.split(command), "--plot", tmp_path / "fit.png")
    # The search magnifies the rounding of its linear algebra, which differs between processors.
    number = re.compile(r"[-+]?\d[\d.]*(?:e-\d+)?%?")
    assert number.sub("#", result.out).split() == number.sub("#", shown).split()
    for found, quoted in zip(number.findall(result.out), number.findall(shown), strict=True):
        allowed = {"abs": 2} if quoted.endswith("%") else {"rel": 0.02}
        assert float(found.rstrip("%")) == pytest.approx(float(quoted.rstrip("%")), **allowed)
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        (lambda frame: frame.drop("ttft_s", "latency_s"), "", "--save-detailed"),
        (lambda frame: frame[:19], "", "19 usable requests"),
        (lambda frame: frame, "--step-time 1,0,0", "--step-time is what the fit finds"),
        (lambda frame: frame.with_columns(ttft_s="latency_s", latency_s="ttft_s"), "", "last token before"),
        (lambda frame: frame.with_columns(pl.col("ttft_s", "latency_s") * 1000), "", "Check their unit"),
        (lambda frame: frame.with_columns(pl.col("ttft_s", "latency_s") / 1000), "", "Check their unit"),
        (lambda frame: frame.with_columns(ttft_s=0.0), "", "as they arrive"),
        (lambda frame: frame.with_columns(prompt_tokens=20_000), "", "line 2 can never fit"),
    ],
)
def test_refusals(refused, tmp_path, change, flags, message):
    change(measured(load=0.5)).write_csv(tmp_path / "log.csv")
    assert message in refused(f"fit {FLAGS} {flags}", tmp_path / "log.csv")


def test_answers_that_are_too_long_are_refused(monkeypatch):
    monkeypatch.setattr(portions, "MOST_WORK", 100)
    with pytest.raises(InputError, match="shorter answers"):
        engine.fit(measured(load=0.5), SERVER)


@pytest.mark.parametrize(
    ("gpu", "flags"),
    [("rtx4090", "--kv-tokens 41408"), ("rtxpro6000", "--kv-tokens 560000 --max-num-seqs 128")],
)
def test_real_gpus_are_predicted_within_three_percent(cli, outside_data, gpu, flags):
    path = outside_data(f"traces/llmservingsim/{gpu}_llama-3.1-8b.jsonl")
    found = cli(f"fit --preset a100 {flags} --json", path).json
    assert (found["fitted_requests"], found["held_out_requests"]) == (150, 150)
    assert max(map(abs, found["held_out"].values())) < 0.03
