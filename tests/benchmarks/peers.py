"""What Auto is set against: boosting on running sums, and BatchPLS of process-improve."""

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

from engine.validation.splits import folds

try:
    from process_improve.batch import BatchPLS
except ImportError:
    BatchPLS = None

HOW_TO_INSTALL = 'BatchPLS is left out. To include it: pip install "process-improve==2.2.*"'
COMPONENTS = 1, 2, 3


def table(batch):
    """One row an age, one column a signal."""
    readings = batch.readings
    columns = {name: pd.Series(*readings.of(name)[::-1]) for name in sorted(readings.names)}
    return pd.DataFrame(columns).ffill().bfill()


class Boosting:
    """scikit-learn's defaults on age, the signals and their running sums, trained on the assays."""

    def __init__(self, batches, quality):
        assays = [batch.assays_of(quality) for batch in batches]
        x = [self._features(b, [a.drawn_at for a in own]) for b, own in zip(batches, assays, strict=True)]
        y = [assay.value for own in assays for assay in own]
        self._model = HistGradientBoostingRegressor(random_state=0).fit(np.concatenate(x), y)

    def predict(self, batch, ages):
        return self._model.predict(self._features(batch, ages))

    @staticmethod
    def _features(batch, ages):
        signals = table(batch)
        rows = (np.searchsorted(signals.index, ages, side="right") - 1).clip(0)
        return np.column_stack([signals.index, signals, signals.cumsum()])[rows]


def batch_pls(batches, finals, components, every=1):
    """Fitted on every n-th sample, and cut to the shortest batch: it needs equal lengths.

    Stretching each batch to one length would use its end, which a running batch does not know.
    """
    frames = {batch.name: samples(batch, every) for batch in batches}
    length = min(map(len, frames.values()))
    results = pd.DataFrame({"final": finals}, index=list(frames))
    return BatchPLS(components).fit({name: frame[:length] for name, frame in frames.items()}, results), length


def samples(batch, every=1):
    return table(batch)[::every].reset_index(drop=True)


def batch_pls_errors(batches, quality, seen):
    """Held-out RMSE after `seen` samples, for each of COMPONENTS."""
    errors = {components: [] for components in COMPONENTS}
    for training, test in folds(len(batches)):
        training, test = (with_result(batches, part, quality) for part in (training, test))
        for components in COMPONENTS:
            model, _ = batch_pls(training, [batch.final_value(quality) for batch in training], components)
            errors[components] += [
                model.predict_online(samples(batch)[:seen], seen).y_hat.iloc[0] - batch.final_value(quality)
                for batch in test
            ]
    return [np.sqrt(np.mean(np.square(own))) for own in errors.values()]


def with_result(batches, positions, quality):
    return [batches[position] for position in positions if batches[position].final_value(quality) is not None]
