"""Runs a sweep or a calibration, in the library or in the program, as a stream of events.

An event is what `fewcast sweep --events` prints as a line. A failure is raised. Closing the stream
stops the run, and returns once its work is saved.
"""

from __future__ import annotations

import json
import os
import queue
import subprocess
import tempfile
import threading
from collections.abc import Generator
from contextlib import ExitStack
from typing import Any

from fewcast import _library
from fewcast._errors import FewcastError, InputError, Stopped
from fewcast._options import Pairs, configured

Events = Generator[dict[str, Any], None, None]

EXIT_STATUSES = {2: InputError, 75: Stopped}
# Notebooks and containers often run as root, on fewer cores than Open MPI would want.
OPEN_MPI_DEFAULTS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}
# netCDF4 may share the library's HDF5, which is not thread-safe. A sweep holds this lock while it
# uses files: before its first progress, after its last, and to load the result.
netcdf_lock = threading.Lock()


def library_events(command: str, job: str | None, pairs: Pairs) -> Events:
    """Works on another thread, since Python handles Ctrl-C only between calls into C."""
    events: queue.SimpleQueue[dict[str, Any] | Exception | None] = queue.SimpleQueue()
    stop = threading.Event()
    held = ExitStack()

    def on_progress(progress: Any, _context: object) -> bool:
        fields = {name: getattr(progress[0], name) for name, *_ in _library.ProgressInfo._fields_}
        events.put({"event": "progress", **fields})
        held.close()
        if progress[0].tasks_done == progress[0].tasks:
            held.enter_context(netcdf_lock)
        return stop.is_set()

    def on_warning(message: bytes, _context: object) -> None:
        events.put({"event": "warning", "message": message.decode(errors="replace")})

    def work() -> None:
        callbacks = _library.PROGRESS(on_progress), _library.WARNING(on_warning)
        try:
            with _library.one_blas_thread, configured(pairs) as config, held:
                held.enter_context(netcdf_lock)
                _library.call("config_set_progress", config, callbacks[0], None)
                _library.call("config_set_warning", config, callbacks[1], None)
                _library.check(command, None if job is None else os.fsencode(job), config)
            events.put(None)
        except Exception as error:
            events.put(error)

    thread = threading.Thread(target=work, name="fewcast", daemon=True)
    try:
        _library.start_thread(thread)
        while (event := events.get()) is not None:
            if isinstance(event, Exception):
                raise event
            yield event
    finally:
        stop.set()
        if thread.is_alive():
            thread.join()


def parse_event(line: bytes) -> dict[str, Any]:
    """A launcher may put the rank before a line, or print lines of its own."""
    try:
        return dict(json.loads(line[line.index(b'{"event"') :]))
    except ValueError:
        return {"event": "other"}


def program_events(launch: list[str], command: str, job: str | None, pairs: Pairs) -> Events:
    words = [*launch, _library.program(), command, "--events", "--quiet=no"]
    words += [f"--{name}={value}" for name, value in pairs] + ([] if job is None else ["--", job])
    cause = None
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            words,
            env={**OPEN_MPI_DEFAULTS, **os.environ},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
        ) as process,
    ):
        try:
            for event in map(parse_event, process.stdout or []):
                cause = event["message"] if event["event"] in ("error", "stopped") else cause
                yield event
            status = process.wait()
        except BaseException:
            process.terminate()
            process.communicate()
            raise
        if status != 0:
            log.seek(0)  # without an event, only the launcher can say what happened
            shown = log.read()[-2000:].decode(errors="replace")
            cause = cause or f"{words[0]} ended with status {status}\n{shown}".strip()
            raise EXIT_STATUSES.get(status, FewcastError)(cause)
