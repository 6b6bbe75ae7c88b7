"""What `threshold` claims when its cover is incomplete."""

from fractions import Fraction

from kvproof import batch


def test_a_threshold_that_is_not_covered_says_only_what_was_proved(monkeypatch):
    monkeypatch.setattr("kvproof.theory.batching.threshold._WORK", 1)
    result = batch.threshold([2, 7])
    assert (result.threshold, result.certified) == (18, False)
    assert "Only this" in result.scope


def test_a_tiny_share_gives_a_huge_threshold():
    result = batch.threshold([11, 24], [1 - Fraction(1, 10**30), Fraction(1, 10**30)])
    assert result.threshold > 10**30
    assert result.certified


def test_a_threshold_of_over_64_bits_can_be_drawn(cli, tmp_path):
    plot = tmp_path / "margins.png"
    result = cli(f"batch threshold --lengths 1,2 --shares 1e-24,0.{'9' * 24} --json --plot", plot)
    # The one root is -(1 - p)(l0 + 2) / (l0 + 1), which is inside the circle once l0 > 1 / p - 2.
    assert result.json["threshold"] == 10**24 - 1
    assert plot.read_bytes().startswith(b"\x89PNG")
