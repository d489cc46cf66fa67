"""Every method on the public data: python -m tests.benchmarks.methods DATA_FOLDER [METHOD...]

Each trains and validates in a process of its own, so that its peak memory can be read. Cancel acts
at the next call of progress, so the longest wait between two calls is how long it can take.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from engine.methods.table import METHODS
from engine.model.recipe import Recipe
from engine.reports.batch_report import batch_report
from engine.reports.document import Letterhead
from engine.reports.model_report import model_report
from engine.reports.outcome import Request
from engine.reports.record import Cited
from engine.reports.writing import write_report
from engine.training.train import train
from engine.validation.scores import score
from gui.pdf import write_pdf
from tests.benchmarks.alarms import load

CASES = {"penicillin": "penicillin", "yeast": "biomass", "dryer": "Y1"}


def trained_and_reported(folder, case, method_id, final):
    batches, calls = load(folder / case), [time.perf_counter()]
    model = train(
        Recipe(CASES[case], method_id, final), batches, lambda *_: calls.append(time.perf_counter())
    )
    calls.append(time.perf_counter())
    cited = Cited(model)
    with tempfile.TemporaryDirectory() as out:
        for report in (
            model_report(cited, Letterhead()),
            batch_report(Request(cited), batches[:1], Letterhead()),
        ):
            write_report(report, Path(out) / "report.pdf", write_pdf)
    return score(model.held_out), calls[-1] - calls[0], np.diff(calls).max()


def row(folder, method_id, final):
    cases = [case for case in CASES if final or case != "dryer"]
    results = [trained_and_reported(folder, case, method_id, final) for case in cases]
    _, seconds, wait = results[0]
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    errors = [f"{case} {s.rmse:.3g} ({s.coverage:.0%})" for case, (s, *_) in zip(cases, results, strict=True)]
    name = method_id + " --final" * final
    return f"{name:20} {seconds:5.1f} s {megabytes:5.0f} MB  Cancel {wait:.2f} s   {'  '.join(errors)}"


if __name__ == "__main__":
    print("Time, memory and Cancel on penicillin; then held-out RMSE (band coverage) on assays")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for method in METHODS:
            if method.id in (sys.argv[2:] or [method.id]):
                print(pool.submit(row, Path(sys.argv[1]), method.id, method.final).result(), flush=True)
