"""Sweeps and calibrations, run by the fewcast program."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fewcast import _library
from fewcast._arrays import Names
from fewcast._errors import FewcastError, InputError, Stopped, warn_caller
from fewcast._features import is_path, rows_in_memory
from fewcast._parquet import is_parquet

if TYPE_CHECKING:
    import xarray

EXCEPTIONS = {2: InputError, 75: Stopped}
WARNING, ERROR = "fewcast: warning: ", "fewcast: error: "
# Notebooks and containers often run as root, on fewer cores than Open MPI would want.
OPEN_MPI_DEFAULTS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def launch_words(ranks: int, launcher: str | None) -> list[str]:
    if ranks < 1:
        raise InputError(f"ranks must be at least 1, found {ranks}")
    if launcher is not None:
        return [*shlex.split(launcher), "-n", str(ranks)]
    if ranks == 1:
        return []
    built_with = (_library.NATIVE / "launcher.txt").read_text()
    found = shutil.which(built_with) or shutil.which("mpiexec") or shutil.which("mpirun")
    if found is None:
        raise FewcastError("several ranks need mpiexec, which was not found")
    return [found, "-n", str(ranks)]


def named_banks(banks: Any, labels: Any) -> list[tuple[str | None, Any]]:
    if isinstance(banks, Mapping):
        return list(banks.items())
    if (isinstance(banks, list) and labels is None) or is_path_list(banks):
        return [(None, bank) for bank in banks]
    return [(None, banks)]


def is_path_list(banks: Any) -> bool:
    return isinstance(banks, (list, tuple)) and all(map(is_path, banks))


def flags_of(options: Mapping[str, Any]) -> list[str]:
    return [f"--{name}={value}" for name, value in _library.option_pairs(options)]


def bank_flags(banks: Any, labels: Any, keys: Mapping[str, Any], folder: Path) -> list[str]:
    """What the program cannot read goes to it through a file in `folder`."""
    if banks is None:
        return flags_of({**keys, "labels": labels})  # for the job file's banks
    flags = []
    for index, (name, bank) in enumerate(named_banks(banks, labels)):
        if is_path(bank) and not is_parquet(bank):
            if labels is not None and not is_path(labels):
                raise InputError("a file's labels must be in a file")
            flags += flags_of({"bank": bank, "name": name, "labels": labels, **keys})
        else:
            values, row_names = rows_in_memory(bank, labels, Names(), keys)
            path = folder / f"bank{index or ''}.npz"
            np.savez(path, features=values, labels=np.array(row_names))
            name = Path(bank).stem if name is None and is_path(bank) else name
            flags += flags_of({"bank": path, "name": name})
    return flags


def read_messages(lines: Iterable[str], progress: bool) -> tuple[list[str], str]:
    """The warnings, and what best explains a failure."""
    warnings, errors, others = [], [], []
    for line in lines:
        if line.startswith(WARNING):
            warnings.append(line[len(WARNING) :].rstrip())
        elif line.startswith(ERROR):
            errors.append(line[len(ERROR) :])
        else:
            others.append(line)
            if progress:
                sys.stderr.write(line)
    ours = [line[len("fewcast: ") :] for line in others if line.startswith("fewcast: ")]
    return warnings, "".join(errors or ours[-1:] or others[-20:]).strip()


def run_program(words: list[str], progress: bool) -> list[str]:
    """Returns the warnings. After Ctrl-C the program saves its work before this returns."""
    with subprocess.Popen(
        words,
        env={**OPEN_MPI_DEFAULTS, **os.environ},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    ) as process:
        try:
            warnings, cause = read_messages(process.stderr or [], progress)
            status = process.wait()
        except BaseException:
            process.terminate()
            process.communicate()
            raise
    if status != 0:
        raise EXCEPTIONS.get(status, FewcastError)(cause or f"fewcast ended with status {status}")
    return warnings


def run_job(command: str, banks: Any, labels: Any, options: dict[str, Any]) -> list[str]:
    launch = launch_words(options.pop("ranks"), options.pop("launcher"))
    job, progress = options.pop("job"), options.pop("progress")
    keys = {key: options.pop(key, None) for key in ("features_key", "labels_key", "label_column")}
    with tempfile.TemporaryDirectory(prefix="fewcast-") as folder:
        flags = flags_of(options) + bank_flags(banks, labels, keys, Path(folder))
        flags += [] if progress else ["--quiet"]
        flags += [] if job is None else ["--", os.fsdecode(job)]
        return run_program([*launch, _library.program(), command, *flags], progress)


def sweep(
    bank: Any = None,
    labels: Any = None,
    *,
    ways: int | Iterable[int] | str | None = None,
    shots: int | Iterable[int] | str | None = None,
    episodes: int | None = None,
    estimators: Iterable[str] | str | None = None,
    ranks: int = 1,
    output: str | os.PathLike[str] | None = None,
    job: str | os.PathLike[str] | None = None,
    launcher: str | None = None,
    progress: bool = False,
    **options: Any,
) -> xarray.Dataset:
    """Compares predicted with true accuracy over many episodes, and returns the result.

    bank, labels: as X and y of `predict`. For several banks, a list of files or of (X, y) pairs,
        or a mapping from names to them.
    ranks: MPI ranks, started by `launcher` (such as "srun --mpi=pmix") or by mpiexec.
    output: a file that keeps the result, and lets the same call resume or extend it.
    job: a job file, whose settings the arguments override.

    The other options are the flags of `fewcast sweep`, with underscores for dashes.
    """
    import xarray

    options.update(ways=ways, shots=shots, episodes=episodes, estimators=estimators)
    options.update(ranks=ranks, job=job, launcher=launcher, progress=progress)
    if options.get("dry_run"):
        raise InputError("a dry run has no result: use the command 'fewcast sweep --dry-run'")
    with tempfile.TemporaryDirectory(prefix="fewcast-") as folder:
        path = Path(folder, "result.nc") if output is None else Path(output).absolute()
        warn_caller(run_job("sweep", bank, labels, {**options, "output": path}))
        return xarray.load_dataset(path, engine="netcdf4")


def calibrate(
    bank: Any = None,
    labels: Any = None,
    *,
    output: str | os.PathLike[str],
    ranks: int = 1,
    job: str | os.PathLike[str] | None = None,
    launcher: str | None = None,
    progress: bool = False,
    **options: Any,
) -> Path:
    """Sweeps a validation bank and writes `output`, for the option `calibration`.

    The arguments are those of `sweep`, and the flags of `fewcast calibrate`.
    """
    options.update(output=output, ranks=ranks, job=job, launcher=launcher, progress=progress)
    warn_caller(run_job("calibrate", bank, labels, options))
    return Path(output)
