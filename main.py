"""Starts the window, or a headless command."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def main(argv: Sequence[str] | None = None) -> int:
    from engine.commands.cli import execute, parse
    from engine.commands.console import Console

    return execute(parse(sys.argv[1:] if argv is None else argv), Console(_write_pdf))


def _write_pdf(report: Any, path: Path) -> None:
    from gui.pdf import write_pdf

    write_pdf(report, path)


if __name__ == "__main__":
    sys.exit(main())
