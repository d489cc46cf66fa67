"""Reading all the files of an import into tracks. A file that fails costs only itself."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from engine.batch import Source
from engine.errors import InputError
from engine.importing.cells import NoTable, Sheet, height, place_of
from engine.importing.date_order import DateHints
from engine.importing.finding import files_in, read_sheets, source_of
from engine.importing.guessing import guess_layout
from engine.importing.layout import Layout
from engine.importing.ledger import Ledger, some_of
from engine.importing.outcome import OpenQuestion, Refusal
from engine.importing.profile import Choices, Profile
from engine.importing.tables import Table, find_tables
from engine.importing.tracks import Track, read_tracks, with_logged_labels
from engine.progress import Progress, each, silent, within


def load_tracks(
    paths: Sequence[Path],
    process: Sequence[Path],
    lab: Sequence[Path],
    profile: Profile,
    ledger: Ledger,
    progress: Progress,
) -> list[Track]:
    given = [*paths, *process, *lab]
    for folder in given:
        if folder.is_dir() and not files_in([folder]):
            ledger.refusals.append(
                Refusal(folder, f"{folder}: this folder has no files. Choose another.", True)
            )
    loader = _Loader(
        profile, ledger, {file for path in given if not path.is_dir() for file in files_in([path])}
    )
    for path, share in each(files_in(given), progress):
        share(0.0, f"Reading {path.name}")
        loader.load(path, share)
    tracks = _as_given(loader.finish(), process, lab, profile, ledger)
    return [with_logged_labels(t, profile.state_signal) if t.kind == "process" else t for t in tracks]


def laid_out(
    sheet: Sheet, choices: Choices, ledger: Ledger, progress: Progress
) -> list[tuple[Table, Layout]]:
    """The sheet's tables of data. Sections of settings and events are passed over."""
    tables = find_tables(sheet, choices, within(progress, 0, 0.5))
    if len(tables) > 1:
        layouts = [guess_layout(table, choices, Ledger(), share) for table, share in each(tables, progress)]
        kept = _main_tables(tables, layouts)
        titles = [
            table.section for table in tables if table not in kept and not table.section.startswith("row ")
        ]
        if titles:
            ledger.note(sheet.place, f"these sections hold no readings: {some_of(titles, 4)}.")
        for above, table in pairwise(tables):
            if above in kept and table not in kept and table.section.startswith("row "):
                ledger.leave_out(table.place, height(table.body), "rows that do not fit the table above")
        tables = kept if len(kept) > 1 else [replace(kept[0], section="")]
    return [(table, guess_layout(table, choices, ledger, within(progress, 0.5, 1))) for table in tables]


def _main_tables(tables: list[Table], layouts: list[Layout]) -> list[Table]:
    def size(pair: tuple[Table, Layout]) -> tuple[bool, int]:
        table, layout = pair
        values = layout.having("signal", "quality", "value", "start")
        timed = bool(layout.first("time", "elapsed", "start", "batch"))
        return timed and bool(values), height(table.body) * len(values)

    largest, main = max(zip(tables, layouts, strict=True), key=size)

    def is_data(table: Table, layout: Layout) -> bool:
        if table is largest or layout.choices.roles == main.choices.roles:
            return True
        values, used = layout.having("signal", "quality"), layout.having("signal", "quality", "ignored")
        in_time = layout.first("time", "elapsed") and layout.choices.header_rows and height(table.body) > 1
        return bool(in_time and len(values) > len(used) / 2 and layout.choices.shape != "batch list")

    return [table for table, layout in zip(tables, layouts, strict=True) if is_data(table, layout)]


@dataclass
class _Loader:
    profile: Profile
    ledger: Ledger
    named: set[Path]
    hints: DateHints = field(default_factory=DateHints)
    tracks: dict[Path, list[Track]] = field(default_factory=dict)
    waiting: list[tuple[Table, Layout, Source]] = field(default_factory=list)

    def load(self, path: Path, progress: Progress) -> None:
        self.tracks[path] = []
        with self._refusing(path, place_of(path)):
            sheets = list(read_sheets(path, self.profile, within(progress, 0, 0.35)))
            source = source_of(path, within(progress, 0.35, 0.4))
            found = [
                self._load_sheet(s, source, share) for s, share in each(sheets, within(progress, 0.4, 1))
            ]
            if not any(found):
                raise NoTable("no table of readings was found in it. It needs a header and rows of numbers.")
            for sheet in (sheet for sheet, held in zip(sheets, found, strict=True) if not held):
                self.ledger.note(sheet.place, "it holds no readings.")
        sheets = []
        pa.default_memory_pool().release_unused()

    def finish(self) -> list[Track]:
        """Tables whose date order was open get a second try, now that the other files are known."""
        for table, layout, source in self.waiting:
            with self._refusing(table.sheet.path, table.place):
                self._keep(read_tracks(table, layout, source, self.hints, silent))
        return [track for tracks in self.tracks.values() for track in tracks]

    def _load_sheet(self, sheet: Sheet, source: Source, progress: Progress) -> bool:
        """Whether it holds anything to read, ask about or refuse."""
        choices = self.profile.choices_for(sheet.look, sheet.path.name)
        held = choices.kind == "ignored"
        tables = [] if held else laid_out(sheet, choices, self.ledger, within(progress, 0, 0.3))
        for (table, layout), share in each(tables, within(progress, 0.3, 1)):
            if layout.first("signal", "quality", "value", "start", "initial"):
                held = True
                with self._refusing(sheet.path, table.place):
                    self._load_table(table, layout, source, share)
        if held:
            self.ledger.looks.append(sheet.look)
        return held

    def _load_table(self, table: Table, layout: Layout, source: Source, progress: Progress) -> None:
        try:
            self._keep(read_tracks(table, layout, source, DateHints(), progress))
        except OpenQuestion as stop:
            if stop.question.field != "date_order":
                raise
            self.waiting.append((table, layout, source))

    def _keep(self, tracks: list[Track]) -> None:
        check_usable(tracks)
        for track in tracks:
            self.tracks[track.path].append(track)
            if order := track.layout.choices.date_order:
                self.hints.orders.setdefault(track.look, order)
            if track.by_clock and np.isfinite(track.time).any():
                self.hints.periods.append((np.nanmin(track.time), np.nanmax(track.time)))

    @contextmanager
    def _refusing(self, path: Path, place: str) -> Iterator[None]:
        try:
            yield
        except OpenQuestion as stop:
            self.ledger.questions.append(stop.question)
        except InputError as error:
            if isinstance(error, NoTable) and path not in self.named:
                self.ledger.note(place, "passed over, as it is not a table of readings.")
            else:
                self.ledger.refusals.append(Refusal(path, f"{place}: {error}", path in self.named))


def check_usable(tracks: list[Track]) -> None:
    if not any(len(track.records.row) for track in tracks):
        raise NoTable("it has a header but no readings. Export it again.")
    layout = tracks[0].layout
    if not layout.first("time", "elapsed", "batch", "sample", "vessel"):
        raise NoTable(
            "it has no column of times or of batches that can be read. Head one with time_h, Time or Batch, "
            "or choose the columns' roles in the import window."
        )
    column = layout.first("time", "elapsed")
    if column and not any(np.isfinite(track.time).any() for track in tracks):
        raise InputError(
            f'column "{column.heading}" holds no time that can be read. Write one as 2024-03-31 14:05.'
        )


def _as_given(
    tracks: list[Track], process: Sequence[Path], lab: Sequence[Path], profile: Profile, ledger: Ledger
) -> list[Track]:
    """A flag settles the kind, unless what it was given plainly holds both, as a folder a run does."""
    kinds = {track: track.kind for track in tracks}
    both = set(files_in(process)) & set(files_in(lab))
    for kind, arguments in (("process", process), ("lab", lab)):
        for argument in arguments:
            files = set(files_in([argument])) - both
            own = [t for t in tracks if t.path in files and t.kind != "batch list"]
            own = [t for t in own if not profile.choices_for(t.look, t.path.name).kind]
            if all(track.kind != kind for track in own):
                kinds |= dict.fromkeys(own, kind)
            elif kind == "lab":
                kinds |= {track: "ignored" for track in own if track.kind == "process"}
    for track, kind in kinds.items():
        if kind == "ignored":
            ledger.leave_out(track.place, len(track.records.row), "process readings among the lab files")
        elif kind == "process" and not track.layout.first("time", "elapsed"):
            kinds[track] = "ignored"
            message = f"{track.place}: process signals need a column of times. Head one with time_h or Time."
            ledger.refusals.append(Refusal(track.path, message, True))
    return [track.of_kind(kind) for track, kind in kinds.items() if kind != "ignored"]
