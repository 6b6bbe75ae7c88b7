import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from kvproof import InputError, batch, logs, queue

# At rate 1/4 the gaps of 1 s and 3 s become 2 and 6, so the jobs arrive at 0, 2 and 8.
BY_HAND = "time_s,isl,osl\n11,30,1\n10,10,5\n14,20,2\n"
ODD = "when,in,out\n11,30,1\n10,10,5\n14,20,2\n"
FLAGS = "--input-column in --output-column out --time-column when"


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path("log.csv").write_text


def test_trace(cli, log):
    log(BY_HAND + "15,7,0\n")
    found = cli("trace log.csv --json").json
    keys = ("requests", "dropped", "duration_s", "mean_input", "mean_output")
    assert [found[key] for key in keys] == [3, 1, 4, 20, 8 / 3]
    assert found["dropped_by_reason"] == {"they generated no token": 1}
    assert found["detected"]["time_unit"] == "s"
    assert "1 as they generated no token" in cli("trace log.csv").out


@pytest.mark.parametrize("text", [BY_HAND, "isl,osl\n0,1\n", "time_s,isl,osl\n" + "0,5,5\n" * 40, None])
def test_trace_draws_any_log(cli, log, text):
    log(text or "")
    result = cli("trace --plot log.png --json", "log.csv" if text else "example")
    assert result.json["requests"] and Path("log.png").read_bytes().startswith(b"\x89PNG")
    assert ("synthetic" in result.err) == (text is None)


@pytest.mark.parametrize(
    "command",
    [
        "trace log.csv",
        "queue solve --size trace:log.csv --load 0.5",
        "queue simulate --size trace:log.csv --load 0.5 --jobs 100",
        "queue optimize --size trace:log.csv --load 0.5 --levels 2 --quick",
        "batch stability --trace log.csv",
        "batch simulate --trace log.csv --memory 1000 --steps 20",
    ],
)
def test_the_flags_work_everywhere_and_lengths_need_no_unit(cli, refused, log, command):
    log(ODD)
    assert "--input-column" in refused(command)
    result = cli(f"{command} {FLAGS}")
    assert result.status == 0
    assert ("--time-unit" in result.err) == (not command.startswith("batch"))


@pytest.mark.parametrize(
    "command",
    [
        "trace log.csv",
        "queue solve --size trace:log.csv --load 0.5",
        "batch stability --trace log.csv",
        "engine log.csv --kv-tokens 1000",
        "advise log.csv --kv-tokens 1000",
    ],
)
def test_a_mix_of_models_and_where_on_every_command(cli, refused, log, command):
    log("time_s,isl,osl,model,tier\n0,10,5,a,1\n1,20,2,b,1\n2,30,1,a,2\n3,9,9,a,1\n")
    assert "--where model=a" in cli(command).err
    result = cli(f"{command} --where model=a --where tier=1")
    assert result.status == 0 and "mixes" not in result.err
    assert "The values are 'a', 'b'" in refused(f"{command} --where model=c")


def test_replay_by_hand(cli, log):
    log(BY_HAND)
    line = "queue simulate --size trace:log.csv --rate 1/4 --replay --json --quantile 0.5"
    found = cli(line).json
    assert found["mean_response"] == pytest.approx((5 + 4 + 2) / 3)
    assert (found["stretch"], found["quantiles"], found["diverging"]) == (2, {"0.5": 4}, False)
    assert found["interval"] is found["standard_error"] is None
    # The first job is demoted at 3, waits 1 for the second, and pays 1.5 to resume.
    assert cli(f"{line} --thresholds 3 --gamma 0.5").json["mean_response"] == pytest.approx((7.5 + 2 + 2) / 3)
    assert cli(f"{line} --warmup 1 --jobs 1").json["mean_response"] == pytest.approx(4)
    more = cli(f"{line} --jobs 1e6 --seed 4")
    assert more.json["jobs"] == 3 and "--jobs is more" in more.err and "--seed has no effect" in more.err


@pytest.mark.parametrize("model", ["--load 1", "--load 0.95 --gamma 2 --thresholds 100"])
def test_an_overloaded_replay_has_no_mean(cli, model):
    found = cli(f"queue simulate --size trace:example --replay --json --quantile 0.9 {model}").json
    assert (found["diverging"], found["mean_response"], found["quantiles"]) == (True, None, {"0.9": None})


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (ODD, f"queue simulate --size trace:log.csv --load 0.5 --replay {FLAGS}", "--time-unit"),
        ("isl,osl\n1,2\n", "queue simulate --size trace:log.csv --load 0.5 --replay", "--time-column"),
        (
            "time_s,isl,osl\n1,1,2\n1,1,2\n",
            "queue simulate --size trace:log.csv --load 0.5 --replay",
            "at once",
        ),
        (BY_HAND, "queue simulate --size trace:log.csv --load 0.5 --replay --warmup 3", "--warmup"),
        (BY_HAND, "queue simulate --size trace:log.csv --load 0.5", "--jobs"),
        ("", "queue simulate --size exponential:1 --load 0.5 --replay", "trace:FILE"),
        ("", "queue solve --size exponential:1 --load 0.5 --time-unit s", "--time-unit"),
        ("", "queue solve --size trace: --load 0.5", "trace:FILE"),
        ("", "batch stability --class 1:2 --run 1", "--trace"),
        ("isl,osl\n1,2\n1,300000\n", "batch stability --trace log.csv", "line 3"),
        (BY_HAND, "trace log.csv --time-unit msec", "'ms'"),
        (BY_HAND + "1,2,x\n", "trace log.csv", "--drop-bad-rows"),
        ("", "trace .", "Cannot read"),
    ],
)
def test_refusals(refused, log, text, line, words):
    log(text)
    assert words in refused(line)


def test_a_formula_on_bursts_shows_the_replay(cli):
    model = "--size trace:example --load 0.7 --gamma 0.1"
    line = f"{model} --thresholds 400 --quantile 0.9"
    solved = cli(f"queue solve {line} --json").json
    replayed = cli(f"queue simulate {line} --replay --json").json
    assert solved["replay"]["mean_response"] == replayed["mean_response"] > 2 * solved["mean_response"]
    assert solved["replay"]["quantiles"] == replayed["quantiles"]
    assert "far from Poisson" in str(solved["notes"]) and "Poisson" not in str(replayed["notes"])
    assert "replay of the log" in cli(f"queue solve {line}").out
    best = cli(f"queue optimize {model} --levels 2 --quick --json").json["replay"]
    assert best["gain"] == pytest.approx(1 - best["mean_response"] / best["fcfs_response"])
    assert "far from Poisson" in str(queue.solve(queue.model("trace:example", load=0.7)).notes)


def test_a_replays_load_counts_the_slowdown_the_resumes_and_the_servers(log):
    log(BY_HAND)
    # The sizes are 5, 1 and 2. Only the first is demoted at age 3, and pays gamma times that age to resume.
    for gamma, work in (("0.5", 9.5), ("2", 14)):
        replayed = logs.replay(queue.model("trace:log.csv", arrival_rate=0.25, gamma=gamma), queue.mlpt(3, 2))
        assert replayed.load == pytest.approx(0.25 * work / 3)
        assert replayed.diverging == (work > 12)
    slowed = queue.model("trace:log.csv", arrival_rate=0.25, slowdown_at=4, beta=0.5)
    assert logs.replay(slowed).load == pytest.approx(0.25 * 9 / 3)
    shared = queue.model("trace:log.csv", arrival_rate=0.25, servers=2)
    assert logs.replay(shared).load == pytest.approx(0.25 * 8 / 3 / 2)


def test_a_poisson_log_replays_to_the_formula(cli, log):
    random = np.random.default_rng(0)
    count = 200_000
    columns = {
        "time_s": np.cumsum(random.exponential(1, count)),
        "isl": 1,
        "osl": random.geometric(0.1, count),
    }
    frame = pl.DataFrame(columns)
    model = queue.model(frame, load=0.5, gamma=0.1, slowdown_at=20, beta=0.5)
    policy = queue.mlpt(10, 3)
    solved = queue.solve(model, policy)
    assert solved.notes == ()
    assert logs.replay(model, policy).mean_response == pytest.approx(solved.mean_response, rel=0.03)
    log(frame.head(2000).write_csv())
    assert cli("queue solve --size trace:log.csv --load 0.5 --json").json["replay"] is None


def test_poisson_arrivals_of_drifting_sizes_show_the_replay_too(cli, log):
    gaps = np.random.default_rng(0).exponential(1, 2000)
    log(pl.DataFrame({"time_s": np.cumsum(gaps), "isl": 1, "osl": [30] * 1000 + [10] * 1000}).write_csv())
    found = cli("queue solve --size trace:log.csv --load 0.8 --json").json
    assert found["replay"]["mean_response"] > 5 * found["mean_response"]
    assert "come in runs" in found["notes"][0] and "come in runs" in cli("trace log.csv").err


def test_python_takes_a_log_in_any_form(log):
    log(BY_HAND + "20,40,5\n")
    for source in (Path("log.csv"), logs.read("log.csv"), pl.read_csv("log.csv")):
        classes = batch.workload(trace=source)
        assert classes == batch.workload((30, 1, "1/4"), (20, 2, "1/4"), (25, 5, "1/2"))
        assert queue.solve(queue.model(source, arrival_rate=0.1)).base_load == float(Fraction(13, 40))
    with pytest.raises(InputError, match="`size` must be"):
        queue.model([1, 2], load=0.5)


@pytest.mark.parametrize(("name", "low", "high"), [("conv", 1.35, 1.45), ("code", 32.5, 33.5)])
def test_azures_arrivals_against_the_formula(cli, outside_data, name, low, high):
    path = outside_data(f"traces/azure2023/AzureLLMInferenceTrace_{name}.csv")
    found = cli("queue solve --load 0.8 --json --size", f"trace:{path}").json
    assert low < found["replay"]["mean_response"] / found["mean_response"] < high


def test_mooncakes_synthetic_arrivals_are_poisson(cli, outside_data):
    found = cli("trace --json", outside_data("traces/mooncake/synthetic_trace.jsonl")).json
    assert (found["requests"], found["duration_s"]) == (3993, 1022.025)
    assert found["arrivals"]["far_from_poisson"] is False


def test_help_loads_no_reader():
    code = "import sys, kvproof.cli.main; print({'polars', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("name", "times", "note"),
    [
        ("arrival_s", [i // 20 * 60 for i in range(60)], "coarse clock"),
        ("arrival_s", [0, *range(10**6, 10**6 + 59)], "stray time"),
        ("arrival_s", [7] * 60, "rounded it"),
        ("time_ms", [37 * i % 61 for i in range(60)], "not durations"),
    ],
)
def test_every_command_that_uses_doubtful_times_says_so(cli, tmp_path, name, times, note):
    rows = "".join(f"{time},{10 + i},{5 + i % 7}\n" for i, time in enumerate(times))
    (path := tmp_path / "log.csv").write_text(f"{name},prompt_tokens,output_tokens\n{rows}")
    flags = "--kv-tokens 2000 --step-time 0.01,0,0"
    for line in ("trace", f"engine {flags}", f"advise {flags}"):
        assert note in " ".join(cli(f"{line} --json", path).json["notes"])


def test_the_json_that_pandas_writes_by_default(cli, tmp_path):
    (path := tmp_path / "log.json").write_text(
        '{"prompt_tokens":{"0":10,"1":30},"output_tokens":{"0":1,"1":2}}'
    )
    assert [cli("trace --json", path).json[key] for key in ("requests", "mean_input")] == [2, 20]
