"""Tuning an SVR method: a few settings at a time, each judged on the assays of held-out batches."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from engine.methods.framing import Frame, Samples
from engine.methods.support_vectors import MOST_ROWS
from engine.model.parts.base import Part
from engine.model.recipe import Settings
from engine.progress import Progress, each
from engine.validation.splits import folds
from engine.validation.training_set import TrainingSet
from engine.validation.tuning import INNER_FOLDS, first_near_best

Values = Mapping[str, Any]
"""Settings with none left open."""

Learner = Callable[[Samples, Values], Part]
"""Fits a part without memory, from a frame's inputs to its y."""

TUNING_ROWS = 500


class Search:
    """`values` holds the user's settings and, for the others, the best so far.

    It predicts only at assays, which is over ten times quicker than running whole batches.
    """

    def __init__(
        self,
        data: TrainingSet,
        settings: Settings,
        start: Values,
        router: Callable[[Values], Part | None] = lambda values: None,
    ) -> None:
        self.data = data
        self._given = {name: value for name, value in settings.items() if value is not None}
        self.values: Values = {**start, **self._given}
        self._router = router
        splits = folds(len(data), INNER_FOLDS) if len(data) > 1 else []
        self._folds = [(data.subset(train), data.subset(test)) for train, test in splits]
        self._split = lru_cache(maxsize=2 * INNER_FOLDS)(_split)

    def choose(self, learn: Learner, changes: Sequence[Values], progress: Progress) -> None:
        """Make the best of these changes. List them simplest first, as near ties go to the first."""
        wanted = [{**self.values, **change, **self._given} for change in changes]
        candidates = list({tuple(values.items()): values for values in wanted}.values())
        if len(candidates) == 1:
            self.values = candidates[0]
        elif self._folds:
            errors = [self._error(learn, values, share) for values, share in each(candidates, progress)]
            self.values = candidates[first_near_best(np.array(errors))]

    def fitted(self, learn: Learner) -> tuple[Part, Samples]:
        """The estimator with the present values, from all batches, and the samples that it learned."""
        frame = Frame(self.data, *self._framing(self.values))
        samples = frame.samples(self.data, MOST_ROWS)
        return frame.estimator(learn(samples, self.values)), samples

    def _error(self, learn: Learner, values: Values, progress: Progress) -> float:
        errors = []
        for fold, _ in each(self._folds, progress):
            train, test = self._split(*fold, self._framing(values))
            errors.append(learn(train, values).over(test.x)[:, 0] - test.y)
        return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))

    def _framing(self, values: Values) -> tuple[str, int, int, Part | None]:
        return values["inputs"], values["lags"], values["lag_steps"], self._router(values)


def grid(**choices: Sequence[Any]) -> list[Values]:
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def _split(
    train: TrainingSet, test: TrainingSet, framing: tuple[str, int, int, Part | None]
) -> tuple[Samples, Samples]:
    frame = Frame(train, *framing)
    return frame.samples(train, TUNING_ROWS), frame.samples(test, TUNING_ROWS)
