"""Calibrate on one half of a bank's classes and predict the other."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from banks import HALVES
from library import Library
from network import Array
from tasks import Tasks
from train import Predictions


def pairs(tasks: Tasks) -> Iterator[tuple[Array, Array]]:
    """The tasks of each cell of a half, after those of the same cell of the other half."""
    halves = np.flatnonzero(tasks.of_variants(*HALVES))
    both: dict[tuple[str, int], list[Array]] = {}
    for cell in np.unique(tasks.cell[halves]):
        task = tasks.cell_task[cell]
        key = (tasks.bank_names[tasks.source[task]], tasks.shots[task])
        both.setdefault(key, []).append(halves[tasks.cell[halves] == cell])
    for cells in both.values():
        if len(cells) == 2:
            yield from ((cells[0], cells[1]), (cells[1], cells[0]))


def calibrate_halves(
    library: Library, tasks: Tasks, plain: Predictions
) -> tuple[Predictions, Array, Array]:
    """The predictions of `fewcast+cal`, `constant` and `db`."""
    measures = np.column_stack([tasks.rows["measures"], 1 / (4 * tasks.queries)])
    measures[:, 0] = np.arcsin(np.sqrt(plain.accuracy.clip(0, 1)))
    index = tasks.rows["davies_bouldin"]
    accuracy, constant, db = np.full((3, len(measures)), np.nan)
    widths = plain.widths.copy()
    for known, asked in pairs(tasks):
        truth, first = tasks.truth[known], known[0]
        origin = np.array([tasks.ways[first], tasks.shots[first], tasks.bank_classes[first]])
        accuracy[asked], widths[asked] = library.calibrate(
            truth, measures[known], origin, measures[asked], widths[asked]
        )
        constant[asked] = truth.mean()
        finite = np.isfinite(index[known])
        if tasks.shots[first] > 1 and finite.sum() > 1:
            line = np.polyfit(index[known][finite], truth[finite], 1)
            db[asked] = np.polyval(line, index[asked]).clip(0, 1)
    return replace(plain, accuracy=accuracy, widths=widths), constant, db
