"""The C library, through probe.c."""

from __future__ import annotations

import ctypes
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
RIVALS = ("loo", "projected-isotropic", "projected-shared", "paper")


def pointer(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


class Library:
    def __init__(self, build: Path) -> None:
        self.probe = ctypes.CDLL(str(build.resolve() / "libfit_probe.so"))
        sizes = (ctypes.c_size_t * 6).in_dll(self.probe, "probe_sizes")
        class_inputs, task_inputs, measures, self.wide, self.narrow, self.fitted_ways = sizes
        self.task_row = np.dtype(
            [
                ("inputs", "f4", task_inputs),
                ("measures", "f4", measures),
                ("rivals", "f4", len(RIVALS)),
                ("davies_bouldin", "f4"),
            ]
        )
        self.class_row = np.dtype(
            [("inputs", "f4", class_inputs), ("anchor", "f4"), ("smoothed", "f4")]
        )

    def describe(self, support: Array, shots: Array, seed: int) -> tuple[Array, Array]:
        """The task rows and class rows of ways x depth x dimensions shots, at each step."""
        support = np.ascontiguousarray(support, np.float32)
        shots = np.ascontiguousarray(shots, np.uint32)
        tasks = np.full(len(shots), np.nan, self.task_row)
        classes = np.full(shots.size, np.nan, self.class_row)
        # Past ten ways the Gaussian rivals are slow, and the one kept is their best on real banks.
        rivals = RIVALS if len(support) <= 10 else RIVALS[:2]
        status = self.probe.probe_episode(
            pointer(support),
            *map(ctypes.c_size_t, support.shape),
            pointer(shots),
            ctypes.c_size_t(len(shots)),
            ctypes.c_size_t(seed),
            ",".join(rivals).encode(),
            pointer(tasks),
            pointer(classes),
        )
        if status:
            raise RuntimeError(f"probe_episode failed with status {status}")
        return tasks, classes

    def calibrate(
        self, truth: Array, known: Array, origin: Array, asked: Array, reaches: Array
    ) -> Array:
        """Accuracy, low and high of the asked tasks. `origin` is ways, shots and classes."""
        truth, known, asked = (np.ascontiguousarray(a, np.float32) for a in (truth, known.T, asked))
        origin, reaches = (np.ascontiguousarray(a, np.float64) for a in (origin, reaches))
        estimates = np.empty((len(asked), 3))
        status = self.probe.probe_calibrate(
            pointer(truth),
            pointer(known),
            ctypes.c_size_t(len(truth)),
            pointer(origin),
            pointer(asked),
            pointer(reaches),
            ctypes.c_size_t(len(asked)),
            pointer(estimates),
        )
        if status:
            raise RuntimeError(f"probe_calibrate failed with status {status}")
        return estimates.T
