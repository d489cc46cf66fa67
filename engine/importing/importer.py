"""Files and folders in, batches out."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd

from engine.batch import Assay, Batch, Readings, Source
from engine.importing.outcome import Imported
from engine.importing.profile import Profile
from engine.progress import Progress, silent


def import_files(
    paths: Sequence[Path],
    profile: Profile,
    progress: Progress = silent,
    *,
    process: Sequence[Path] = (),
    lab: Sequence[Path] = (),
    known: Sequence[Batch] = (),
) -> Imported:
    """Import files and folders. What `paths` hold is guessed; `process` and `lab` say it.

    Lab results also join the `known` batches, which were imported before.
    """
    batches = {batch.name: batch for batch in known}
    for path in [*process, *(p for p in paths if "lab" not in p.name)]:
        for name, rows in _tidy(path).groupby("batch", sort=False):
            values = rows.drop(columns=["batch", "time_h"])
            readings = Readings.from_rows(
                list(values), rows["time_h"].to_numpy(float), values.to_numpy(float)
            )
            source = Source(path.name, sha256(path.read_bytes()).hexdigest())
            batches[name] = Batch(name, readings, sources=(source,))
    for path in [*lab, *(p for p in paths if "lab" in p.name)]:
        for row in _tidy(path).to_dict("records"):
            name, age = row.pop("batch"), row.pop("time_h", None)
            assays = [Assay(quality, value, age) for quality, value in row.items() if not np.isnan(value)]
            if name in batches:
                batches[name] = replace(batches[name], assays=(*batches[name].assays, *assays))
    return Imported(tuple(batches.values()), cut="column")


def uncut(paths: Sequence[Path], profile: Profile, progress: Progress = silent) -> list[Batch]:
    """The process readings before any cutting, as stretches to draw `Interval`s on."""
    return list(import_files(paths, profile, progress).batches)


def _tidy(path: Path) -> pd.DataFrame:
    if path.suffix == ".xlsx":
        return pd.read_excel(path, dtype={"batch": str}, engine="calamine")
    return pd.read_csv(path, dtype={"batch": str})
