"""Calibrate on one half of a bank's classes and predict the other."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from banks import HALVES
from library import Array, Library
from tables import Predictions
from tasks import Tasks

# With fewer, a half is a single set of five classes.
LEAST_CLASSES = 8


def pairs(tasks: Tasks) -> Iterator[tuple[Array, Array]]:
    """The tasks of each cell of a half, after those of the same cell of the other half."""
    usable = np.isin(tasks.variant, HALVES) & (tasks.bank_classes >= LEAST_CLASSES)
    twins: dict[tuple[str, int], list[Array]] = {}
    for cell, task in enumerate(tasks.cell_task):
        if usable[task] and tasks.shots[task] > 0:
            key = (tasks.bank[task], tasks.shots[task])
            twins.setdefault(key, []).append(np.flatnonzero(tasks.cell == cell))
    for cells in twins.values():
        if len(cells) == 2:
            yield from ((cells[0], cells[1]), (cells[1], cells[0]))


def calibrate_halves(
    library: Library, tasks: Tasks, plain: Predictions
) -> tuple[Predictions, Array, Array]:
    """The predictions of `fewcast+cal`, `constant` and `db`."""
    measures = np.column_stack([tasks.rows["measures"], 1 / (4 * tasks.queries)])
    measures[:, 0] = np.arcsin(np.sqrt(plain.accuracy.clip(0, 1)))
    index = tasks.rows["davies_bouldin"]
    result = Predictions.missing(len(measures))
    constant, db = np.full((2, len(measures)), np.nan)
    for known, asked in pairs(tasks):
        truth, first = tasks.truth[known], known[0]
        origin = np.array([tasks.ways[first], tasks.shots[first], tasks.bank_classes[first]])
        result.accuracy[asked], result.low[asked], result.high[asked] = library.calibrate(
            truth, measures[known], origin, measures[asked], plain.reach[asked]
        )
        constant[asked] = truth.mean()
        finite = np.isfinite(index[known])
        if tasks.shots[first] > 1:
            line = np.polyfit(index[known][finite], truth[finite], 1)
            db[asked] = np.polyval(line, index[asked]).clip(0, 1)
    return result, constant, db
