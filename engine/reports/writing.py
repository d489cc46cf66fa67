"""Writing a report in the format that its file's ending names."""

import os
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

from engine.errors import InputError
from engine.files import replacing
from engine.progress import Progress, silent
from engine.reports.document import Records, Report
from engine.reports.predictions_csv import ENCODING, csv_text
from engine.reports.workbook import write_workbook

ENDINGS = (".pdf", ".xlsx", ".csv")
WritePdf = Callable[[Report, Path], None]


def write_report(report: Report, path: Path, write_pdf: WritePdf, progress: Progress = silent) -> None:
    ending = _ending(path)
    if ending == ".pdf":
        write_pdf(report, path)
    elif ending == ".xlsx":
        write_workbook(report, path, progress)
    else:
        _write_csv(report.records[0], path, progress)


def check_destination(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before long work, a file that cannot be written or that is one of the `inputs`."""
    _ending(path)
    # Unlike pathlib's, these answer False for a path that may not be looked at.
    exists, is_folder = os.path.exists, os.path.isdir
    if is_folder(path):
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    folder = next((parent for parent in path.absolute().parents if exists(parent)), None)
    if folder is None or not is_folder(folder) or not os.access(folder, os.W_OK):
        raise InputError(
            f"{path} cannot be written: {folder or path.anchor} is not a folder that you may write to. "
            "Choose another folder."
        )
    if exists(path) and any(_is_read_from(path, given) for given in inputs if exists(given)):
        raise InputError(
            f"{path} is one of the input files, and would be lost. Choose another place or name."
        )


def _is_read_from(path: Path, given: Path) -> bool:
    in_folder = _ending(path) != ".pdf" and given.resolve() in path.resolve().parents
    return in_folder or path.samefile(given)


def _ending(path: Path) -> str:
    if path.suffix.lower() not in ENDINGS:
        raise InputError(f"{path} names no format that can be written. End the name in .pdf, .xlsx or .csv.")
    return path.suffix.lower()


def _write_csv(records: Records, path: Path, progress: Progress) -> None:
    rows = iter(records.rows())
    with replacing(path) as draft, draft.open("w", encoding=ENCODING, newline="") as stream:
        stream.write(csv_text([records.header]))
        while text := csv_text(islice(rows, 5000)):
            progress(0.5, f"Writing {path.name}")
            stream.write(text)
