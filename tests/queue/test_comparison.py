import math

import pytest

from kvproof import InputError
from kvproof.proofs.queue import paper_figures
from kvproof.proofs.queue.support import paper
from kvproof.queue import compare, mlpt, model, optimize, solve, sweep

QUEUE = model("lognormal:0,1", load=0.5, slowdown_at="3x", beta=0.5, gamma=0.05)
FLAGS = "--size lognormal:0,1 --load 0.5 --slowdown-at 3x --beta 0.5 --gamma 0.05"


def test_paired_intervals_hold_the_exact_gain_at_their_nominal_rate():
    queue = model({1: 0.9, 10: 0.1}, load=0.5, gamma=0.1)
    exact = optimize(queue, 2).gain
    intervals = [compare(queue, 2, jobs=3000, seed=seed).policies[1].gain_interval for seed in range(40)]
    assert sum(low <= exact <= high for low, high in intervals) >= 33


def test_capped_gittins_at_load_nine_tenths():
    fcfs, best, _, two, three = compare(paper.setup(6, load=0.9)).policies
    assert (round(fcfs.formula), round(best.formula)) == (3340, 2337)
    assert (two.mean_response, three.mean_response) == pytest.approx((3250, 4480), rel=0.1)
    assert three.gain_interval[1] < 0 < best.gain_interval[0]


def test_an_overloaded_queue_has_no_gains():
    rows = compare(model("exponential:1", load=1.5, gamma=0.1), jobs=1000).policies
    assert all(row.diverging and row.gain is row.mean_response is None for row in rows)


def test_a_sweep_over_two_parameters():
    table = sweep(QUEUE, mlpt(2, 3), levels=[2, "inf"], slowdown_at=["2x", 9], jobs=50_000)
    queue = model("lognormal:0,1", load=0.5, slowdown_at=9, beta=0.5, gamma=0.05)
    assert table.shape[0] == 4
    assert table["mean_response"][3] == solve(queue, mlpt(2, "inf")).mean_response
    assert table["simulated"].to_list() == pytest.approx(table["mean_response"].to_list(), rel=0.15)


def test_a_sweep_of_the_best_quantum():
    table = sweep(
        QUEUE, mlpt(1, 2), best=True, size=["exponential:1", "lognormal:0,1"], capacity=[3 * math.exp(0.5)]
    )
    assert table["theta"][1] == pytest.approx(optimize(QUEUE, 2).theta, rel=1e-5)
    with pytest.raises(InputError, match="'gamma'"):
        sweep(QUEUE, gama=[1])


@pytest.mark.parametrize(
    ("line", "keys"),
    [
        ("optimize --levels 2", "theta mean_response gain certified rule_of_thumb lower_bound"),
        ("optimize --levels 3 --free", "thresholds mean_response"),
        ("compare --jobs 2e4", "policies"),
        ("solve --theta 2 --levels 3 --quantile 0.5 --quantile 99/100", "quantiles quantile_errors"),
    ],
)
def test_commands(cli, tmp_path, line, keys):
    answer = cli(f"queue {line} {FLAGS} --json --plot", tmp_path / "plot.png").json
    assert all(answer[key] for key in keys.split())
    assert set(answer.get("quantiles", ())) <= {"0.5", "99/100"}
    assert (tmp_path / "plot.png").stat().st_size > 5000
    assert "mean response" in cli(f"queue {line} {FLAGS}").out


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("solve --quantile 99", ["--quantile", "0.99"]),
        ("solve --policy gittins", ["kvproof queue simulate"]),
        ("simulate --jobs 9 --policy gittins --theta 3", ["--theta", "mlpt"]),
        ("simulate --jobs 9 --grid 50", ["--grid", "gittins"]),
        ("optimize --levels inf --free", ["--free", "--levels"]),
        ("optimize --levels 0", ["--levels"]),
        ("compare --levels two", ["--levels"]),
    ],
)
def test_bad_input(refused, line, words):
    message = refused(f"queue {line} {FLAGS}")
    assert all(word in message for word in words), message


def test_the_papers_figures(cli, tmp_path, monkeypatch):
    simulate = paper_figures.simulate
    monkeypatch.setattr(
        paper_figures, "simulate", lambda *run, **_: simulate(*run, jobs=2000, replications=2)
    )
    monkeypatch.setattr(paper, "MEMORIES", (3, 8))
    files = cli("queue figures --format svg --json --out", tmp_path / "new").json["files"]
    assert [name[-6:] for name in files] == [f"{number:02}.svg" for number in range(2, 11)]
    assert "printed 21.7%, formula 21.31%" in (tmp_path / "new" / "figure-06.svg").read_text()
