"""The rows of the method table."""

from dataclasses import replace

import numpy as np

from engine.methods.method import Fit, Method
from engine.model.parts.base import Beside, Chain
from engine.model.parts.linear import Affine, TimeTable
from engine.model.parts.memory import Leaky
from engine.model.recipe import Settings
from engine.progress import Progress
from engine.validation.training_set import TrainingSet


def fit(data: TrainingSet, settings: Settings, progress: Progress) -> Fit:
    memories = Beside(tuple(Leaky(1 - 1 / max(1.0, s * data.typical_steps)) for s in (0.02, 0.1, 1.0)))
    features = Beside((TimeTable(data.quality_course.mean), Chain((data.standardise, memories))))
    x = np.concatenate([features.over(batch.signals)[batch.target_steps] for batch in data.batches])
    y = np.concatenate([batch.targets for batch in data.batches]) - x[:, 0]
    gram = x[:, 1:].T @ x[:, 1:]
    ridge = np.diag(np.diag(gram) * 5 / len(data) + 1e-9)
    weights = np.append(1.0, np.linalg.solve(gram + ridge, x[:, 1:].T @ y))
    return Fit(Chain((features, Affine(weights[:, None], np.zeros(1)))))


AUTO = Method("auto", "Auto", "Blends several models of the batch so far, by how well each predicts.", fit)
AUTO_FINAL = replace(AUTO, final=True)
