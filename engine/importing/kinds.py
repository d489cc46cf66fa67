"""Whether a table holds process signals or lab results, where the user has not said."""

from collections.abc import Sequence

import numpy as np

from engine.importing import words
from engine.importing.layout import Layout
from engine.importing.numbers import ABOVE, BELOW
from engine.importing.records import Records
from engine.importing.stamps import MINUTE

_TAG = words.Words("(tag|var|point|channel|sensor|signal)( name)?")
_TEST = words.Words("analyte|analysis|test|assay|determination")


def guess_kind(layout: Layout, found: Sequence[Records]) -> str:
    if layout.choices.shape == "batch list":
        return "batch list"
    if not layout.first("time", "elapsed"):
        return "lab"
    records = max(found, key=lambda records: len(records.row))
    names = [series.name for series in records.series]
    controlled = sum(map(words.CONTROLLED.occur_in, names))
    assays = sum(words.ASSAY.occur_in(name) and not words.CONTROLLED.occur_in(name) for name in names)
    headings = [column.heading for column in layout.having("name")]
    if any(map(_TAG.occur_in, headings)) or layout.choices.shape == "pairs":
        return "process"
    if any(map(_TEST.occur_in, headings)) or np.isin(records.status, (BELOW, ABOVE)).mean() > 0.02:
        return "lab"
    count, step, regular = _pace(records)
    if count > 150 and regular:
        return "process"
    if any(words.SAMPLE.are(column.name) for column in layout.columns) and not (
        regular and step < 15 * MINUTE
    ):
        return "lab"
    if assays != controlled:
        return "lab" if assays > controlled and (step >= 10 * MINUTE or not regular) else "process"
    sparse = step >= 120 * MINUTE or (step >= 10 * MINUTE and not regular)
    return "lab" if count <= 150 and sparse else "process"


def _pace(records: Records) -> tuple[float, float, bool]:
    """Of the commonest signal: its readings a batch, their usual spacing, and whether that is even."""
    commonest = np.bincount(records.signal, minlength=1).argmax()
    row = records.row[records.signal == commonest]
    steps = np.abs(np.diff(records.rows.time[row[:20_000]]))
    steps = steps[steps > 0]
    if not len(steps):
        return len(row), np.inf, False
    step = float(np.median(steps))
    batches = len(records.rows.batch.names) if records.rows.batch else 1
    return len(row) / batches, step, bool((np.abs(steps - step) <= 0.35 * step).mean() > 0.8)
