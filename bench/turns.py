"""Times long programs fairly on a machine whose speed wanders, by letting them run in turns."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path


class Entrant:
    """Commands that run side by side, `turn` seconds at a time."""

    def __init__(self, commands: list[list[str]], turn: float) -> None:
        self.commands, self.turn = commands, turn
        self.processes: list[subprocess.Popen[bytes]] = []
        self.seconds = 0.0

    def is_running(self) -> bool:
        return any(process.poll() is None for process in self.processes)

    def send(self, number: signal.Signals) -> None:
        """Ranks leave their launcher's process group, but stay in its session."""
        sessions = {process.pid for process in self.processes if process.poll() is None}
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                if os.getsid(int(entry.name)) in sessions:
                    os.kill(int(entry.name), number)

    def take_turn(self) -> None:
        start = time.perf_counter()
        self.send(signal.SIGCONT)
        self.processes = self.processes or [
            subprocess.Popen(
                command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, start_new_session=True
            )
            for command in self.commands
        ]
        while self.is_running() and time.perf_counter() - start < self.turn:
            time.sleep(0.01)
        self.send(signal.SIGSTOP)
        self.seconds += time.perf_counter() - start


def run_in_turns(entrants: list[Entrant]) -> None:
    """Leaves in each entrant's `seconds` the sum of its turns."""
    try:
        waiting = entrants
        while waiting:
            for entrant in waiting:
                entrant.take_turn()
            waiting = [entrant for entrant in waiting if entrant.is_running()]
    finally:
        for entrant in entrants:
            entrant.send(signal.SIGKILL)
    for process in (process for entrant in entrants for process in entrant.processes):
        messages = process.communicate()[1].decode(errors="replace")
        if process.returncode != 0:
            sys.exit(f"a program of the benchmark failed:\n{messages}")
