"""All harvested tasks as flat arrays, in cells of one bank, classifier, ways and shots."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from harvest import NAMES
from library import FACTS
from network import Array


class Tasks:
    def __init__(self, cache: Path, folds: dict[str, int]) -> None:
        paths = sorted(cache.glob("*.npz"))
        loaded = {path.stem: dict(np.load(path)) for path in paths}
        files = {title: file for title, file in loaded.items() if "truth" in file}
        counts = [len(file["truth"]) for file in files.values()]
        source, firsts = np.repeat(np.arange(len(files)), counts), np.cumsum(counts) - counts
        for first, file in zip(firsts, files.values()):
            file["suspect_task"] += first
            if "pairs" in file:
                file["pairs"][:, :2] += first

        def joined(key: str) -> Array:
            return np.concatenate([file.pop(key) for file in files.values() if key in file])

        self.rows, self.ways, self.shots = joined("tasks"), joined("ways"), joined("shots")
        self.truth, self.queries = joined("truth"), joined("queries")
        self.later, self.later_shots = joined("later"), joined("later_shots")
        self.classifier, self.bank_classes = joined("classifier"), joined("bank_classes")
        self.wrong_labels = joined("wrong_labels")
        # The task of nearest class mean on the same shots.
        self.means_task = np.arange(len(source)) - joined("behind_means")
        self.classes, self.facts = joined("classes"), joined("facts")
        self.class_truth = joined("class_truth")
        self.first_class = np.cumsum(self.ways) - self.ways
        self.pairs, self.paired = joined("pairs"), joined("paired")
        self.suspects, self.suspect_task = joined("suspects"), joined("suspect_task")
        self.suspect_wrong = joined("suspect_wrong")

        banks, _, variants = zip(*(title.rpartition(".") for title in files))
        self.bank_names, self.source, self.variant_names = (
            np.array(banks),
            source,
            np.array(variants),
        )
        # Simulated banks are dealt into the folds in turn.
        count = max(folds.values()) + 1
        self.fold = np.array([folds.get(bank, at % count) for at, bank in enumerate(banks)])[source]
        self.real = self.of_banks(*folds)

        # Once a group of near-copies counts as one.
        self.class_shots = self.facts[:, FACTS.index("shots")]
        self.harmonic = (
            self.ways / np.add.reduceat(1 / self.class_shots, self.first_class)
        ).astype(np.float32)
        # Tasks that `fewcast` answers and MAPE counts.
        self.scored = np.isfinite(self.harmonic) & (self.truth > 0)

        key = ((source * len(NAMES) + self.classifier) * 1000 + self.ways) * 1000 + self.shots
        _, self.cell_task, self.cell = np.unique(key, return_index=True, return_inverse=True)
        self.cell_size = np.bincount(self.cell)
        self.rivals = [self.mape(rival) for rival in self.rows["rivals"].T]
        self.best_rival = np.fmin.reduce(self.rivals)

    def of_banks(self, *names: str) -> Array:
        return np.isin(self.bank_names, names)[self.source]

    def of_variants(self, *names: str) -> Array:
        return np.isin(self.variant_names, names)[self.source]

    def cell_mean(self, values: Array) -> Array:
        """NaN is left out."""
        known = np.isfinite(values)
        with np.errstate(invalid="ignore"):
            mean: Array = np.bincount(self.cell, np.where(known, values, 0)) / np.bincount(
                self.cell, known
            )
        return mean

    def mape(self, predicted: Array) -> Array:
        """Per cell."""
        truth = np.where(self.truth > 0, self.truth, np.nan)
        return self.cell_mean(100 * abs(predicted - truth) / truth)

    def class_rows(self, chosen: Array) -> tuple[Array, Array]:
        """The rows of the chosen tasks' classes, and each one's place in `chosen`."""
        ways = self.ways[chosen]
        owner = np.repeat(np.arange(len(chosen)), ways)
        starts = self.first_class[chosen] - (np.cumsum(ways) - ways)
        return np.arange(len(owner)) + starts[owner], owner

    def curve_terms(self) -> tuple[Array, Array, Array]:
        """As curve.c: the means' error left and the unevenness at each later step, and now."""
        ways = self.ways.astype(np.float32)

        def terms(shots: Array) -> tuple[Array, Array]:
            logs = np.log(shots, dtype=float)
            mean, square = (np.add.reduceat(v, self.first_class) / ways for v in (logs, logs**2))
            left = np.add.reduceat(1 / shots, self.first_class) / ways * self.harmonic
            return left, np.sqrt((square - mean**2).clip(0)).astype(np.float32)

        # Every later step but the first has even shots.
        left = (self.harmonic[:, None] / self.later_shots).clip(max=1)
        uneven = np.zeros_like(left)
        filled = np.maximum(self.class_shots, np.repeat(self.later_shots[:, 0], self.ways))
        left[:, 0], uneven[:, 0] = terms(filled)
        return left, uneven, terms(self.class_shots)[1]
