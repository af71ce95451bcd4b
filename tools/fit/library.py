"""The C library, through probe.c."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from banks import Bank
from network import Array

RIVALS = ("loo", "projected-isotropic", "projected-shared", "paper")
# The first floats of a fewcast_class_inputs.
FACTS = ("first_correction", "second_correction", "anchor", "smoothed", "shots", "sharing")


def pointer(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


class Request(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("values", "centre", "lengths")),
        *((name, ctypes.c_size_t) for name in ("rows", "dimensions")),
        ("scale", ctypes.c_double),
        *((name, ctypes.c_size_t) for name in ("ways", "steps", "seed")),
        *((name, ctypes.c_void_p) for name in ("shots", "support", "support_start")),
        *((name, ctypes.c_void_p) for name in ("queries", "query_start")),
        *((name, ctypes.c_char_p) for name in ("classifiers", "rivals")),
        *((name, ctypes.c_void_p) for name in ("correct", "tasks", "classes", "margins")),
        ("suspects", ctypes.c_void_p),
        ("suspect_count", ctypes.c_size_t),
    )


@dataclass(frozen=True)
class Episode:
    """`support` and `queries` hold the bank's rows for each class; `shots` is steps x ways."""

    support: list[Array]
    queries: list[Array]
    shots: Array
    scale: float
    seed: int


@dataclass(frozen=True)
class Described:
    """One row a task, by classifier and then by step; `classes` has one for each of its classes."""

    tasks: Array
    classes: Array
    class_truth: Array
    margins: Array
    suspects: Array


def joined(parts: list[Array]) -> tuple[Array, Array]:
    starts = np.cumsum([0, *map(len, parts)], dtype=np.uint32)
    return np.concatenate(parts).astype(np.uint32), starts


class Library:
    def __init__(self, build: Path) -> None:
        self.path = build.resolve() / "libfit_probe.so"
        self.probe = ctypes.CDLL(str(self.path))
        self.probe.probe_pair.restype = ctypes.c_bool
        sizes = list((ctypes.c_size_t * 13).in_dll(self.probe, "probe_sizes"))
        # The first of each pair is for nearest class mean.
        self.class_inputs, self.task_inputs, self.wide = sizes[0:2], sizes[2:4], sizes[5:7]
        self.narrow, self.fitted_ways, self.suspect_inputs, self.paired_inputs = sizes[7:11]
        self.size_inputs = sizes[11:13]
        levels = (ctypes.c_double * 4).in_dll(self.probe, "probe_levels")
        self.chance_level, self.suspect_level, self.distinct_level, self.imbalance_level = levels
        self.task_row = np.dtype(
            [
                ("inputs", "f4", self.task_inputs[1]),
                ("measures", "f4", sizes[4]),
                ("rivals", "f4", len(RIVALS)),
                *((name, "f4") for name in ("davies_bouldin", "chance", "copies", "imbalance")),
            ]
        )

    def describe(self, bank: Bank, episode: Episode, classifiers: list[str]) -> Described:
        shots = np.ascontiguousarray(episode.shots, np.uint32)
        (steps, ways), count = shots.shape, len(classifiers) * len(shots)
        support, support_start = joined(episode.support)
        queries, query_start = joined(episode.queries)
        centre = bank.centre / episode.scale
        assert (bank.rows.dtype.name, centre.dtype.name) == ("float32", "float64")
        correct, margins = np.zeros((count, ways)), np.full((count, len(support)), np.nan)
        tasks = np.full(count * self.task_row.itemsize // 4, np.nan, np.float32).view(self.task_row)
        classes = np.full((count * ways, len(FACTS) + self.class_inputs[1]), np.nan, np.float32)
        suspects = np.empty((steps * len(support), self.suspect_inputs + 2), np.float32)
        # Past five ways the Gaussian rivals are slow, and the one kept is their best on real banks.
        rivals = RIVALS if ways <= 5 else RIVALS[:2] if ways <= 20 else RIVALS[:1]
        request = Request(
            *map(pointer, (bank.rows, centre, bank.lengths)),
            *bank.rows.shape,
            *(episode.scale, ways, steps, episode.seed),
            *map(pointer, (shots, support, support_start, queries, query_start)),
            *(",".join(names).encode() for names in (classifiers, rivals)),
            *map(pointer, (correct, tasks, classes, margins, suspects)),
        )
        message = ctypes.create_string_buffer(1024)
        if self.probe.probe_episode(ctypes.byref(request), message):
            raise RuntimeError(f"{bank.title}: {message.value.decode()}")
        truth = (correct / np.diff(query_start)).astype(np.float32)
        return Described(tasks, classes, truth, margins, suspects[: request.suspect_count].copy())

    def pair(self, first: Array, second: Array, shots: Array) -> Array:
        """The inputs from two tasks' margins; NaN when they cannot be paired."""
        inputs, shots = np.full(self.paired_inputs, np.nan, np.float32), shots.astype(np.uint32)
        arrays = map(pointer, (first, second, shots))
        self.probe.probe_pair(*arrays, ctypes.c_size_t(len(shots)), pointer(inputs))
        return inputs

    def intervals(self, *columns: Array | float) -> Array:
        """Low ends, high ends and probabilities, from the columns of probe_intervals."""
        rows = np.ascontiguousarray(np.column_stack(np.broadcast_arrays(*columns)), np.float64)
        out = np.empty((len(rows), 3))
        self.probe.probe_intervals(pointer(rows), ctypes.c_size_t(len(rows)), pointer(out))
        return out.T

    def calibrate(
        self, truth: Array, known: Array, origin: Array, asked: Array, widths: Array
    ) -> tuple[Array, Array]:
        """The accuracies and widths of the asked tasks. `origin` is ways, shots and classes."""
        truth, known, asked = (np.ascontiguousarray(a, np.float32) for a in (truth, known.T, asked))
        origin, widths = (np.array(a, np.float64, order="C") for a in (origin, widths))
        accuracies = np.empty(len(asked))
        status = self.probe.probe_calibrate(
            *(pointer(truth), pointer(known), ctypes.c_size_t(len(truth)), pointer(origin)),
            *(pointer(asked), ctypes.c_size_t(len(asked)), pointer(accuracies), pointer(widths)),
        )
        if status:
            raise RuntimeError(f"probe_calibrate failed with status {status}")
        return accuracies, widths
