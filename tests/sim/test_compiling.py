"""A kernel runs whether or not numba can keep it on disk."""

import runpy
from pathlib import Path

import pytest
from numba.core import caching

KERNEL = """
from kvproof.sim.compiling import compiled

@compiled()
def double(x):
    return 2 * x
"""


@pytest.fixture
def load(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    return lambda: runpy.run_path(str(tmp_path / "kernel.py"), run_name=__name__)["double"]


def fail(*arguments, **options):
    raise OSError(28, "No space left on device")


def test_a_kernel_is_compiled_only_once(load):
    first = load()
    second = load()
    assert (first(2), second(3)) == (4, 6)
    assert (len(first.stats.cache_hits), len(second.stats.cache_hits)) == (0, 1)


def test_a_kernel_runs_where_no_folder_can_be_written_to(load, monkeypatch):
    monkeypatch.setattr(caching.tempfile, "TemporaryFile", fail)
    kernel = load()
    assert (kernel(2), kernel.stats.cache_path) == (4, None)


@pytest.mark.parametrize("step", ["load", "save"])
def test_a_kernel_runs_if_its_cache_fails(load, monkeypatch, step):
    monkeypatch.setattr(caching.IndexDataCacheFile, step, fail)
    assert load()(2) == 4


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_cache_that_was_cut_short_is_written_again(load, suffix):
    first = load()
    first(2)
    (file,) = Path(first.stats.cache_path).glob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:30])
    assert load()(2) == 4
    third = load()
    assert (third(2), len(third.stats.cache_hits)) == (4, 1)


def test_a_full_disk_does_not_bring_back_an_older_kernel(load, monkeypatch, tmp_path):
    assert load()(2) == 4
    (tmp_path / "kernel.py").write_text(KERNEL.replace("2 * x", "20 * x"))
    with monkeypatch.context() as full:
        full.setattr(caching.IndexDataCacheFile, "_save_data", fail)
        assert load()(2) == 40
    assert load()(2) == 40
