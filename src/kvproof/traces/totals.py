"""Tells the rows of a CSV file that sum up the others from requests that only look like them."""

import polars as pl

from kvproof.traces.ledger import INPUT, OUTPUT, ROW, TIME, Ledger

SUMS_UP = "they sum up the others"
# What each label that a spreadsheet may give a row says about the lengths above it.
STATISTICS = {
    "sum": pl.all().sum(),
    "average": pl.all().mean(),
    "mean": pl.all().mean(),
    "median": pl.all().median(),
    "min": pl.all().min(),
    "max": pl.all().max(),
}
# From this many rows on, it is no chance that the last equals the sums of the others.
_BEYOND_CHANCE = 10


def without_totals(frame: pl.DataFrame, ledger: Ledger) -> pl.DataFrame:
    """The frame's lengths must be integers already."""
    if ledger.labelled:
        frame = _without_statistics(frame, ledger)
    if not _ends_in_sums(frame):
        return frame
    last_row = frame[ROW][-1]
    if frame.height >= _BEYOND_CHANCE or _only_the_last_is_untimed(frame):
        return ledger.drop(frame, frame[ROW] == last_row, SUMS_UP)
    ledger.notes.append(
        f"{ledger.at(last_row)} equals the sums of the other rows. In so short a log that may be chance, so "
        "it was kept. If it is a total, remove it."
    )
    return frame


def _without_statistics(frame: pl.DataFrame, ledger: Ledger) -> pl.DataFrame:
    """A word such as "max" may be a request's setting, so a row must also hold what its label says."""
    is_labelled = frame[ROW].is_in(list(ledger.labelled))
    others = frame.filter(~is_labelled).select(INPUT, OUTPUT)
    expected = {label: others.select(STATISTICS[label]).row(0) for label in set(ledger.labelled.values())}
    summaries = []
    for row, *lengths in frame.filter(is_labelled).select(ROW, INPUT, OUTPUT).iter_rows():
        label = ledger.labelled[row]
        pairs = zip(lengths, expected[label], strict=True)
        # A spreadsheet may have rounded the value either way.
        if others.height and all(abs(length - value) < 1 for length, value in pairs):
            summaries.append(row)
        else:
            ledger.notes.append(
                f"{ledger.at(row)} has the word {label!r}, but does not hold the {label} of the other rows, "
                "so it was kept. If it is no request, remove it."
            )
    return ledger.drop(frame, frame[ROW].is_in(summaries), SUMS_UP)


def _ends_in_sums(frame: pl.DataFrame) -> bool:
    """Whether the last row may be a spreadsheet's sum without a label. A row with a time of day is not."""
    if frame.height <= 3 or (TIME in frame.columns and ":" in str(frame[TIME][-1])):
        return False
    return all(2 * frame[role][-1] == frame[role].sum() for role in (INPUT, OUTPUT))


def _only_the_last_is_untimed(frame: pl.DataFrame) -> bool:
    return TIME in frame.columns and frame[TIME][-1] in (None, "") and not frame[TIME][:-1].has_nulls()
