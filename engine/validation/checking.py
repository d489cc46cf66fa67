"""Setting one batch's predictions against its lab results."""

import numpy as np

from engine.arrays import FloatArray, IntArray
from engine.batch import Batch
from engine.model.checks import Checks
from engine.model.model import Model
from engine.model.parts.base import at
from engine.model.predictions import Predictions

FORECAST_CHECKS = 20  # in a typical batch
HARVEST_LAG = 0.02  # of the batch: the last sample is often drawn just after logging stops


def check_batch(model: Model, batch: Batch, predictions: Predictions) -> Checks:
    """Every assay beside the prediction that stood when it was drawn."""
    recipe, step_h = model.recipe, model.sensor.grid.step_h
    ages, measured = targets_of(batch, recipe.quality, recipe.final, step_h, len(model.curves.mean))
    return checks_at(batch.name, ages, measured, predictions, model.curves.mean, step_h)


def targets_of(
    batch: Batch, quality: str, final: bool, step_h: float, typical_steps: int
) -> tuple[FloatArray, FloatArray]:
    """The ages at which a batch is scored, and the true values there."""
    if not final:
        assays = batch.assays_of(quality)
        return np.array([assay.drawn_at for assay in assays], float), np.array([a.value for a in assays])
    value = batch.final_value(quality)
    if value is None:
        return np.empty(0), np.empty(0)
    every_h = step_h * max(1, round(typical_steps / FORECAST_CHECKS))
    ages = np.append(np.arange(every_h, batch.duration - every_h / 2, every_h), batch.duration)
    return ages, np.full(len(ages), value)


def checks_at(
    name: str,
    ages: FloatArray,
    measured: FloatArray,
    predictions: Predictions,
    mean_curve: FloatArray,
    step_h: float,
) -> Checks:
    rows = _standing_rows(predictions.age, ages, step_h)
    value, lower, upper = (
        np.append(column, np.nan)[rows]
        for column in (predictions.value, predictions.lower, predictions.upper)
    )
    baseline = at(mean_curve, np.floor(ages / step_h + 1e-6).astype(int).clip(0))
    return Checks(np.full(len(ages), name), ages, measured, value, lower, upper, baseline)


def latest_scored_age(last_age: float, step_h: float) -> float:
    return last_age + max(step_h, HARVEST_LAG * last_age)


def _standing_rows(step_ages: FloatArray, ages: FloatArray, step_h: float) -> IntArray:
    """The last row at or before each age; -1 where there is none, or the readings ended long before."""
    rows = np.searchsorted(step_ages, ages + 1e-6 * step_h) - 1
    return np.where(ages <= latest_scored_age(step_ages.max(initial=0), step_h), rows, -1)
