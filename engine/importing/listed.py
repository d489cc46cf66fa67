"""The batches that batch lists name, and cutting readings by their times."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.batch import name_key
from engine.importing.ledger import Ledger
from engine.importing.names import Directory, id_key, without_vessel
from engine.importing.runs import Piece, Run
from engine.importing.tracks import Track


def listed_runs(lists: Sequence[Track], ledger: Ledger) -> list[Run]:
    runs: dict[str, Run] = {}
    ends: dict[Run, list[float]] = {}
    for track in lists:
        records, rows = track.records, track.records.rows
        for reading, (row, time) in enumerate(zip(records.row, track.time, strict=True)):
            name, series = rows.batch.at(row) if rows.batch else "", records.series[records.signal[reading]]
            if not name:
                ledger.leave_out(track.place, 1, "entries with no batch")
                continue
            run = runs.setdefault(
                name_key(name), Run(name, vessel=rows.vessel.at(row) if rows.vessel else "")
            )
            run.listed.append((track, reading))
            if series.role == "start":
                run.start = time if run.start is None else min(time, run.start)
            elif series.role == "end":
                ends.setdefault(run, []).append(time)
            elif series.role == "marker":
                run.events.append((time, series.name))
    for run, times in ends.items():
        if run.start is not None and max(times) <= run.start:
            ledger.note(
                run.listed[0][0].place, f'"{run.name}" ends before it starts, so its end is not used.'
            )
        else:
            run.end = max(times)
    return list(runs.values())


def has_one_end(run: Run) -> bool:
    return sum(t.records.series[t.records.signal[i]].role == "end" for t, i in run.listed) == 1


def share_out(piece: Piece, spans: Sequence[tuple[Run, float, float]]) -> int:
    """Give each run the readings from its start up to, but not including, its end. Counts the rest."""
    time, records = piece.time, piece.track.records
    vessels = list(dict.fromkeys(run.vessel for run, _, _ in spans if run.vessel))
    own_vessel = _vessel_of(piece, vessels)
    signal_vessels = [next((v for v in vessels if _mentions(s.name, v)), "") for s in records.series]
    latest, passed, used = np.full(len(records.series), -1), 0, np.zeros(len(time), bool)
    for run, start, end in sorted(spans, key=lambda span: span[1]):
        first, last = np.searchsorted(time, [start, end])
        latest[records.signal[piece.chosen[passed:first]]] = piece.chosen[passed:first]
        passed = int(first)
        if run.vessel and own_vessel is not None and own_vessel != run.vessel:
            continue
        wanted = np.array([vessel in ("", run.vessel) for vessel in signal_vessels])
        inside = first + np.flatnonzero(wanted[records.signal[piece.chosen[first:last]]])
        if part := piece.only(inside):
            run.pieces.append(replace(part, held=latest[wanted & (latest >= 0)]))
            used[inside] = True
    return int((~used).sum())


def spans_of(runs: Sequence[Run]) -> list[tuple[Run, float, float]]:
    """A listed batch without an end lasts until the next one starts on its vessel."""
    spans = []
    next_start: dict[str, float] = {}
    for start, run in sorted(((r.start, r) for r in runs if r.start is not None), key=lambda pair: -pair[0]):
        spans.append(
            (run, start, run.end if np.isfinite(run.end) else next_start.get(id_key(run.vessel), np.inf))
        )
        next_start[id_key(run.vessel)] = start
    return spans[::-1]


def _vessel_of(piece: Piece, vessels: list[str]) -> str | None:
    """The one of these that the piece says it is from; "" for another; None if it does not say."""
    directory = Directory((vessel, vessel) for vessel in vessels)
    found = next(filter(None, map(directory.find_within, piece.aliases)), None)
    return found or ("" if piece.vessel else None)


def _mentions(name: str, vessel: str) -> bool:
    return not vessel.isdigit() and without_vessel(name, vessel) is not None
