"""What a command has in place of a window."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tqdm import tqdm


class Console:
    """Progress and warnings go to standard error, so that standard output holds results only."""

    def __init__(self, write_pdf: Callable[[Any, Path], None]) -> None:
        self.write_pdf = write_pdf  # drawing a report needs Qt, which the engine must not import
        self._bar: tqdm | None = None

    def progress(self, fraction: float, doing: str) -> None:
        if self._bar is None:
            # disable=None draws the bar in a terminal only, which keeps scheduled jobs' logs clean.
            layout = "{desc} {percentage:3.0f}% {bar}"
            self._bar = tqdm(total=1.0, bar_format=layout, leave=False, disable=None, miniters=0)
        if doing:
            self._bar.set_description_str(doing, refresh=False)
        self._bar.update(min(fraction, 1.0) - self._bar.n)

    def say(self, text: str) -> None:
        tqdm.write(text, file=sys.stdout)

    def warn(self, text: str) -> None:
        tqdm.write(text, file=sys.stderr)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
