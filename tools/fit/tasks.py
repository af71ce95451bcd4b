"""All harvested tasks as flat arrays, grouped into cells of one bank, ways and shots."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from library import Array


class Tasks:
    def __init__(self, cache: Path) -> None:
        paths = sorted(cache.glob("*.npz"))
        files = [dict(np.load(path)) for path in paths]

        def joined(key: str) -> Array:
            return np.concatenate([file[key] for file in files])

        self.rows, self.classes = joined("tasks"), joined("classes")
        self.ways, self.shots, self.harmonic = joined("ways"), joined("shots"), joined("harmonic")
        self.truth, self.later, self.queries = joined("truth"), joined("later"), joined("queries")
        self.class_shots, self.class_truth = joined("class_shots"), joined("class_truth")
        self.first_class = np.cumsum(self.ways) - self.ways

        source = np.repeat(np.arange(len(files)), [len(file["ways"]) for file in files])
        self.bank_classes = joined("bank_classes")[source]
        self.bank = np.array([path.stem.rpartition(".")[0] for path in paths])[source]
        self.variant = np.array([path.stem.rpartition(".")[2] for path in paths])[source]
        self.data_set = np.array([path.stem.partition("-")[0] for path in paths])[source]
        # Tasks that `fewcast` answers and MAPE counts.
        self.scored = (self.shots != 1) & (self.truth > 0)

        key = (source * 1000 + self.ways) * 1000 + self.shots
        _, self.cell_task, self.cell = np.unique(key, return_index=True, return_inverse=True)
        self.cell_size = np.bincount(self.cell)
        self.best_rival = np.fmin.reduce([self.mape(rival) for rival in self.rows["rivals"].T])

    def cell_mean(self, values: Array) -> Array:
        """NaN is left out."""
        known = np.isfinite(values)
        with np.errstate(invalid="ignore"):
            mean: Array = np.bincount(self.cell, np.where(known, values, 0)) / np.bincount(
                self.cell, known
            )
        return mean

    def mape(self, predicted: Array, truth: Array | None = None) -> Array:
        """Per cell."""
        truth = self.truth if truth is None else truth
        return self.cell_mean(100 * abs(predicted - truth) / np.where(truth > 0, truth, np.nan))

    def class_rows(self, chosen: Array) -> tuple[Array, Array]:
        """The rows of the chosen tasks' classes, and each one's place in `chosen`."""
        ways = self.ways[chosen]
        owner = np.repeat(np.arange(len(chosen)), ways)
        starts = self.first_class[chosen] - (np.cumsum(ways) - ways)
        return np.arange(len(owner)) + starts[owner], owner
