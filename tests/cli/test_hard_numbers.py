"""At the edges of the models each command gives a value known by hand, or says why it gives none."""

import math
from fractions import Fraction

import pytest

NEARLY_FULL = "--size exponential:1 --load 0.999999999"
RARE = "--size discrete:1=0.999999999,1e12=1e-9 --load 0.5"


def close(value, rel):
    return pytest.approx(value, rel=rel, abs=0)


@pytest.mark.parametrize(
    ("flags", "mean"),
    [
        (f"{NEARLY_FULL} --theta 1 --levels 3", 1e9),
        ("--size exponential:1e-9 --load 0.5 --theta 1e-10 --levels 100000", 2e-9),
        ("--size exponential:1e12 --load 0.5 --theta 1e8 --levels 100000", 2e12),
        ("--size exponential:1e12 --load 0.5 --policy gittins", 2e12),
        ("--size uniform:1e12,1000000000000.001 --load 0.5 --gamma 9 --thresholds 2e12,1e100", 1.5e12),
        (RARE, 1000.999999999 + (1e15 + 1) / 2 / 1000.999999999),
        # The exact fraction would have millions of digits. The threshold is passed once in 1e1249 jobs.
        (f"--size pareto:1e4,1 --load 0.5 --levels 64 --theta 1.{'3' * 300}", 1e4 / 9999 + 9999 / 19996),
    ],
    ids=lambda value: str(value)[:70],
)
def test_means_by_formula(cli, flags, mean):
    result = cli(f"queue solve {flags} --json").json
    assert abs(result["mean_response"] - mean) <= result["error_bound"] + 1e-15 * mean
    assert result["error_bound"] < 1e-4 * mean


@pytest.mark.parametrize("load", ["1e-9", "0.99", "0.99999"])
def test_a_quantile_lies_within_its_error_estimate(cli, load):
    result = cli(f"queue solve --size exponential:1 --load {load} --quantile 0.9 --json").json
    true = math.log(10) / (1 - float(load))
    assert abs(result["quantiles"]["0.9"] - true) < result["quantile_errors"]["0.9"] < true / 20


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(NEARLY_FULL, "Rounding swamps"), ("--size pareto:1.0000001,1 --load 0.5", "is not between 1e-150")],
)
def test_a_quantile_that_floats_cannot_find_is_refused(refused, flags, cause):
    assert cause in refused(f"queue solve {flags} --quantile 0.99")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (NEARLY_FULL, "far too short"),
        (f"{NEARLY_FULL} --policy gittins", "far too short"),
        (f"{NEARLY_FULL} --precision 0.1 --controls", "far too short"),
        (RARE, "far too short"),
        (f"{RARE} --policy gittins", "too rare"),
        ("--size pareto:1.0000001,1 --load 0.5", "too rare"),
    ],
)
def test_a_run_that_sees_nothing_of_the_steady_state_gives_no_estimate(cli, flags, words):
    result = cli(f"queue simulate {flags} --jobs 500 --quantile 0.5 --json").json
    assert (result["mean_response"], result["quantiles"], result["diverging"]) == (None, {"0.5": None}, False)
    assert words in result["notes"][0]


def test_lanes_do_not_wait_for_a_nearly_full_queue_to_empty(refused):
    assert "far too short" in refused(f"queue simulate {NEARLY_FULL} --jobs 500 --engine numpy")


@pytest.mark.parametrize(
    "flags",
    ["", "--engine numpy", "--precision 0.1 --controls", "--policy gittins", "--theta 1e-4 --levels 100000"],
)
def test_a_load_of_exactly_one_diverges(cli, flags):
    result = cli(f"queue simulate --size exponential:3 --rate 1/3 --jobs 200 {flags} --json").json
    assert result["diverging"] and result["mean_response"] is result["interval"] is None


@pytest.mark.parametrize("flags", ["--engine numpy", "--controls", "--quantile 0.5"])
def test_a_simulation_is_the_same_in_any_unit(cli, flags):
    def run(unit):
        model = f"--size exponential:{unit} --load 0.3 --gamma 0.1 --theta {unit} --levels 3"
        return cli(f"queue simulate {model} --jobs 100 {flags} --json").json

    plain = run(1)
    for unit in (1e-9, 1e12):
        scaled = run(unit)
        assert scaled["interval"] == close([end * unit for end in plain["interval"]], 1e-9)
        assert scaled["quantiles"] == close({q: t * unit for q, t in plain["quantiles"].items()}, 2e-3)


@pytest.mark.parametrize(("load", "diverging"), [("0.999999999", False), ("1", True)])
def test_a_replay_diverges_from_load_one(cli, load, diverging):
    result = cli(f"queue simulate --size trace:example --load {load} --replay --json").json
    assert result["diverging"] == diverging == (result["mean_response"] is None)


def test_the_optimum_at_the_smallest_sizes(cli):
    result = cli("queue optimize --size uniform:0,1e-100 --load 0.5 --levels 2 --quick --json").json
    assert result["mean_response"] == close(5e-100 / 6, 1e-12) and result["theta"] is None


def test_compare_invents_no_gain(cli):
    for model in (NEARLY_FULL, "--size pareto:1.5,1 --load 0.5"):
        rows = cli(f"queue compare {model} --jobs 100 --levels 2 --json").json["policies"]
        assert [(row["mean_response"], row["gain"]) for row in rows] == [(None, None)] * 3


@pytest.mark.parametrize("flags", ["", "--exact", "--integer", "--look-ahead"])
def test_decode_length_one_runs_at_the_equilibrium(cli, flags):
    result = cli(f"batch simulate --class 3:1 --memory 1e12 --steps 4 {flags} --json").json
    assert (result["throughput"], result["eviction_rate"]) == (2.5e11, 0)


def test_a_share_of_a_billionth_sets_the_threshold(cli):
    # The one root is -(1 - p)(l0 + 2) / (l0 + 1), which is inside the circle once l0 > 1 / p - 2.
    assert (
        cli("batch threshold --lengths 1,2 --shares 1e-9,0.999999999 --json").json["threshold"] == 10**9 - 1
    )


def test_floats_own_up_to_losing_tiny_evictions(cli):
    line = "batch simulate --class 1e12:3 --memory 1e15 --steps 12 --json"
    assert "--exact" in cli(line).err
    assert Fraction(cli(line, "--exact").json["exact"]) == Fraction(10**15, 3 * (10**12 + 3))


@pytest.mark.parametrize("step", [1e-9, 1e12])
def test_the_engine_on_outputs_of_one_token(cli, tmp_path, step):
    (log := tmp_path / "log.csv").write_text("prompt_tokens,output_tokens\n" + "16,1\n" * 3)
    flags = f"{log} --kv-tokens 32 --step-time {step},0,0 --json"
    run = cli(f"engine {flags}").json
    assert (run["finish_step"], run["duration_s"]) == ([1, 2, 3], close(3 * step, 1e-12))
    assert cli(f"advise {flags}").json["max_rate"] == close(1 / step, 1e-12)
