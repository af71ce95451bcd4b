"""Runs the fewcast program that CTest names in FEWCAST."""

import json
import os
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest
import xarray

ROOT = Path(__file__).resolve().parents[2]
FEWCAST = os.environ.get("FEWCAST", str(ROOT / "build" / "fewcast"))
MPIRUN = os.environ.get("FEWCAST_MPIRUN", "mpirun")
SANITIZED = "FEWCAST_SANITIZED" in os.environ
EXAMPLE = ROOT / "examples" / "fashion-resnet18.npz"
# Real banks and reference values that are too large, or not ours, to keep in the repository.
SHARED = Path(os.environ.get("FEWCAST_SHARED", ROOT.parent / "shared"))
needs_shared = pytest.mark.skipif(not (SHARED / "banks").is_dir(), reason="no reference data")

ENVIRONMENT = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OPENBLAS_NUM_THREADS": "1",
    # MPI leaks by design; the unit tests check our own memory.
    "ASAN_OPTIONS": "detect_leaks=0",
}


def command(*arguments, ranks=None):
    launcher = [MPIRUN, "-n", str(ranks)] if ranks else []
    return [*launcher, FEWCAST, *map(str, arguments)]


def run(*arguments, ranks=None, status=0, env=None, timeout=300, **options):
    done = subprocess.run(
        command(*arguments, ranks=ranks),
        env={**ENVIRONMENT, **(env or {})},
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
        **options,
    )
    assert done.returncode == status, f"status {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def refused(*arguments, **options):
    """The message of a command that must end with status 2."""
    return run(*arguments, status=2, **options).stderr


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def sweep(output, *arguments, **options):
    run("sweep", *arguments, "--output", output, "--quiet", **options)
    return xarray.load_dataset(output)


def peak_memory(*arguments, ranks=None):
    """The most bytes that any one process of the command held, measured as the benchmarks do."""
    measure = runpy.run_path(str(ROOT / "bench" / "usage.py"))["measure"]
    return measure(command(*arguments, ranks=ranks), ENVIRONMENT).peak_bytes


def assert_identical(found, expected):
    assert set(found.variables) == set(expected.variables)
    for name in expected.variables:
        np.testing.assert_array_equal(found[name].values, expected[name].values, err_msg=name)


def gaussian_bank(path, classes=8, rows=40, dimensions=16, separation=0.5, seed=0):
    """Writes an .npz bank of unit Gaussians and returns its features and labels."""
    generator = np.random.default_rng(seed)
    labels = np.repeat(np.arange(classes), rows)
    means = separation * generator.standard_normal((classes, dimensions))
    noise = generator.standard_normal((len(labels), dimensions))
    features = (means[labels] + noise).astype(np.float32)
    np.savez(path, features=features, labels=labels)
    return features, labels


def known_shortfall(reason):
    """The bound is not met today. Once it is, the test fails until this mark is removed."""
    return pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True)
