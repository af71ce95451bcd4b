"""The tables of docs/accuracy.md, from predictions for data sets that the weights did not see."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from banks import ALTERED, HALVES, PLAIN, SIMULATED
from harvest import EPISODES, SHOTS, UNEVEN
from library import Array
from tasks import Tasks

HEADLINE_SHOTS = (2, 3, 5, 10)
# Smaller cells are mostly the luck of their episodes.
JUDGED_EPISODES = 20


@dataclass
class Predictions:
    """One row a task. `curve` has a column for each of SHOTS."""

    accuracy: Array
    low: Array
    high: Array
    reach: Array
    curve: Array

    @staticmethod
    def missing(count: int) -> Predictions:
        shapes = [(count,)] * 3 + [(count, 2), (count, len(SHOTS))]
        return Predictions(*(np.full(shape, np.nan) for shape in shapes))


def table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
        return "| " + " | ".join("" if text == "nan" else text for text in texts) + " |"

    names = list(header)
    return "\n".join([line(names), "|---" * len(names) + "|", *map(line, rows)]) + "\n"


def geometric_mean(values: Array) -> float:
    values = values[np.isfinite(values)]
    return float(np.exp(np.log(values).mean())) if values.size else np.nan


class Report:
    def __init__(self, tasks: Tasks, predictions: Predictions) -> None:
        self.tasks, self.predictions = tasks, predictions
        self.mape = tasks.mape(predictions.accuracy)
        # The 0.01 keeps cells finite where an estimator and the truth are both at 100 %.
        self.ratio = (self.mape + 0.01) / (tasks.best_rival + 0.01)
        self.loses = self.mape > 1.15 * tasks.best_rival + 0.1
        self.covered = (predictions.low <= tasks.truth + 1e-6) & (
            tasks.truth - 1e-6 <= predictions.high
        )
        self.plain = np.isin(tasks.variant, PLAIN)
        self.headline = (tasks.ways == 5) & np.isin(tasks.shots, HEADLINE_SHOTS)

    def ratio_of(self, chosen: Array) -> float:
        return geometric_mean(self.ratio[chosen[self.tasks.cell_task]])

    def interval_of(self, chosen: Array) -> list[str]:
        chosen = chosen & np.isfinite(self.predictions.low)
        width = (self.predictions.high - self.predictions.low)[chosen]
        return [f"{100 * self.covered[chosen].mean():.1f}", f"{100 * width.mean():.1f}"]

    def losses_of(self, chosen: Array) -> str:
        tasks = self.tasks
        cells = (chosen & tasks.scored)[tasks.cell_task] & (tasks.cell_size >= JUDGED_EPISODES)
        return f"{self.loses[cells].sum()} of {cells.sum()}"

    def groups(self, variants: tuple[str, ...]) -> list[tuple[str, Array]]:
        real = np.isin(self.tasks.variant, variants)
        names = np.unique(self.tasks.bank[real])
        return [*((name, real & (self.tasks.bank == name)) for name in names), ("**All**", real)]

    def by_bank(self) -> str:
        tasks = self.tasks
        altered = [(f"*{name}*", tasks.variant == name) for name in (*ALTERED, SIMULATED)]
        rows = [
            [
                name,
                f"{100 * tasks.truth[chosen & self.headline & (tasks.shots == 5)].mean():.1f}",
                *(
                    self.ratio_of(chosen & self.headline & (tasks.shots == k))
                    for k in HEADLINE_SHOTS
                ),
                f"**{self.ratio_of(chosen & self.headline):.3f}**",
                *self.interval_of(chosen),
                self.losses_of(chosen),
            ]
            for name, chosen in self.groups(PLAIN) + altered
        ]
        shots = [f"k = {k}" for k in HEADLINE_SHOTS]
        return table(["Bank", "Accuracy", *shots, "Mean", "Covered", "Width", "Lost cells"], rows)

    def by_shape(self) -> str:
        tasks, columns = self.tasks, [*SHOTS[1:], UNEVEN]
        rows = [
            [
                ways,
                *(
                    self.ratio_of(self.plain & (tasks.ways == ways) & (tasks.shots == k))
                    for k in columns
                ),
                *self.interval_of(self.plain & (tasks.ways == ways)),
            ]
            for ways in EPISODES
        ]
        shots = [f"k = {k}" for k in SHOTS[1:]]
        return table(["Ways", *shots, "Uneven", "Covered", "Width"], rows)

    def curves(self) -> str:
        tasks, rows = self.tasks, []
        for start, end in ((2, 10), (2, 50), (5, 20), (5, 50), (10, 50)):
            later, predicted = (
                a[:, SHOTS.index(end)] for a in (tasks.later, self.predictions.curve)
            )
            cells = (self.plain & (tasks.ways == 5) & (tasks.shots == start))[tasks.cell_task]
            curve = tasks.mape(predicted, later)[cells]
            flat = tasks.mape(self.predictions.accuracy, later)[cells]
            wins = f"{(curve < flat).sum()} of {np.isfinite(curve).sum()}"
            rows.append([start, end, float(np.nanmean(curve)), float(np.nanmean(flat)), wins])
        return table(["From k", "To k", "MAPE of the curve", "Of no change", "Banks won"], rows)

    def calibrated(self, constant: Array, db: Array) -> str:
        tasks, rows = self.tasks, []
        baselines = tasks.mape(constant), tasks.mape(db)
        for k in SHOTS:
            chosen = np.isin(tasks.variant, HALVES) & (tasks.shots == k) & np.isfinite(constant)
            cells = chosen[tasks.cell_task]
            row: list[object] = [k, self.ratio_of(chosen)]
            for baseline in baselines:
                ratio = (self.mape / baseline)[cells]
                known = np.isfinite(ratio).sum()
                row += [geometric_mean(ratio), f"{(ratio < 1).sum()} of {known}" if known else ""]
            rows.append(row + self.interval_of(chosen))
        header = ["k", "Over the best rival", "Over `constant`", "Won", "Over `db`", "Won"]
        halves = self.groups(HALVES)
        banks = [
            [name, f"{self.ratio_of(chosen & self.headline):.3f}", *self.interval_of(chosen)]
            for name, chosen in halves
            if np.isfinite(constant[chosen]).any()
        ]
        return "\n".join(
            [
                table([*header, "Covered", "Width"], rows),
                table(["Bank", "Over the best rival", "Covered", "Width"], banks),
            ]
        )
