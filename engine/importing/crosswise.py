"""Lab sheets with a column for each batch, which only the batches' names can reveal."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.batch import Batch
from engine.importing.cells import Labels
from engine.importing.headings import split_unit
from engine.importing.names import Directory
from engine.importing.records import Rows, Series
from engine.importing.tracks import Track


def with_batches_as_rows(track: Track, batches: Sequence[Batch]) -> Track:
    """The quality is named by the row or, where rows are times, by the sheet or file."""
    records, rows = track.records, track.records.rows
    directory = Directory((batch.name, batch) for batch in batches)
    names = [series.name for series in records.series]
    if track.layout.choices.shape != "wide" or sum(map(bool, map(directory.find, names))) < max(
        len(names) / 2, 1
    ):
        return track
    in_rows = rows.batch or next(iter(rows.samples), None)
    if in_rows and any(map(directory.find, in_rows.names)):
        return track
    if not in_rows or track.layout.first("time", "elapsed"):
        in_rows = Labels(np.zeros(rows.count, int), [track.part or track.path.stem])
    turned = Rows(
        len(records.row),
        clock=rows.clock[records.row] if rows.clock else None,
        hours=None if rows.hours is None else rows.hours[records.row],
        batch=Labels(records.signal, names),
    )
    series = [Series(*split_unit(name), "quality") for name in in_rows.names]
    row, signal = np.arange(turned.count), in_rows.codes[records.row]
    return replace(track, records=replace(records, rows=turned, series=series, row=row, signal=signal))
