"""How much a model leans on each signal."""

import numpy as np

from engine.arrays import FloatArray
from engine.model.band import Band
from engine.model.parts.base import Part, at
from engine.progress import Progress, each
from engine.validation.training_set import TrainingSet

PREDICTIONS_AFFORDED = 250


def shifts_without_each_signal(
    data: TrainingSet, estimator: Part, band: Band, progress: Progress
) -> tuple[FloatArray, FloatArray]:
    """The RMS shift when a signal follows its normal course instead: in plant units, and in band scales."""
    count = int(np.clip(PREDICTIONS_AFFORDED // len(data.names), 2, 25))
    shifts, scales = [], []
    for batch, share in each(data.batches[:: -(-len(data) // count)], progress):
        steps = np.arange(len(batch))
        normal, full = at(data.standardise.mean, steps), estimator.over(batch.signals)[:, 0]
        columns = np.arange(len(data.names))
        without = [
            estimator.over(np.where(columns == column, normal, batch.signals))[:, 0]
            for column, _ in each(columns.tolist(), share)
        ]
        shifts.append(np.array(without) - full)
        scales.append(at(band.scale, steps))
    shift = np.concatenate(shifts, axis=1)
    return np.sqrt((shift**2).mean(axis=1)), np.sqrt(((shift / np.concatenate(scales)) ** 2).mean(axis=1))
