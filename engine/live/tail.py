"""The new lines of a file that another program is writing. It is open only while bytes are copied."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

MARK_BYTES = 2048
UNENDED_S = (
    30.0  # some exporters never end their last line, so one that has stood this long is taken as it is
)
_PACKED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")


@dataclass(frozen=True)
class Mark:
    """How far a file has been read, with the bytes by which it is known again under any name."""

    offset: int = 0
    head: bytes = b""
    last: bytes = b""

    def after(self, data: bytes) -> Mark:
        head = self.head + data[: MARK_BYTES - len(self.head)]
        return Mark(self.offset + len(data), head, (self.last + data[-MARK_BYTES:])[-MARK_BYTES:])

    def read_on(self, path: Path, count: int) -> bytes | None:
        """Up to `count` further bytes; None if this is no longer the file that was read."""
        with path.open("rb") as file:
            return file.read(count) if self._fits(file) else None

    def _fits(self, file: BinaryIO) -> bool:
        head = file.read(len(self.head))
        file.seek(self.offset - len(self.last))
        return head == self.head and file.read(len(self.last)) == self.last


def is_packed(head: bytes) -> bool:
    """A workbook or a Parquet file, which can only be read whole."""
    return head.startswith(_PACKED)


def line_end(head: bytes) -> bytes:
    return {codecs.BOM_UTF16_LE: b"\n\0", codecs.BOM_UTF16_BE: b"\0\n"}.get(head[:2], b"\n")


def whole_lines(data: bytes, head: bytes) -> bytes:
    lines, end, _ = data.rpartition(line_end(head))
    return lines + end or data[: data.rstrip(b"\r").rfind(b"\r") + 1]


def has_every_cell(line: bytes, lines_before: bytes) -> bool:
    before = lines_before.rstrip(b"\r\n\0").rpartition(b"\n")[2]
    delimiter = max(b"\t;|,", key=before.count)
    return bool(line.strip(b"\r\n\0\x1a ")) and line.count(delimiter) >= before.count(delimiter)


def rotated_from(path: Path, mark: Mark) -> list[Path]:
    """The file that was read under this name, if it now lies beside it, and those rotated since."""
    beside = [other for other in path.parent.iterdir() if other.name.startswith(path.stem) and other != path]
    for moved in beside:
        with suppress(OSError):
            if mark.offset and mark.read_on(moved, 0) is not None:
                pattern, since = _numberless(moved), moved.stat().st_mtime
                later = [f for f in beside if _numberless(f) == pattern and f.stat().st_mtime > since]
                # Where the names differ in nothing but a number, they may as well be other vessels'.
                ours = later if pattern != _numberless(path) else []
                return [moved, *sorted(ours, key=lambda other: other.stat().st_mtime)]
    return []


@contextmanager
def copies(paths: Sequence[Path], root: Path, now: float) -> Iterator[tuple[Path, bool]]:
    """A private copy of `root` with these files in it, and whether a half-written last line was left out."""
    with TemporaryDirectory(prefix="brothcast-") as scratch:
        folder, unended = Path(scratch, root.name), False  # the importer can take a batch's name from it
        for path in paths:
            data, copy = path.read_bytes(), folder / path.relative_to(root)
            lines = data if is_packed(data) else whole_lines(data, data)
            if len(lines) < len(data) and now - path.stat().st_mtime < UNENDED_S:
                data, unended = lines, True
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)
        yield folder, unended


def _numberless(path: Path) -> str:
    return re.sub(r"\d+", "0", path.name)
