"""The time and peak memory of a command.

Linux starts a child's peak memory at its parent's, so a large Python process would measure itself.
The command is therefore started by a bare interpreter, which takes less than 10 MB.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Optional

STARTER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
figures = time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024
os.write(int(sys.argv[1]), " ".join(map(str, figures)).encode())
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass
class Usage:
    seconds: float
    cpu_seconds: float  # of all the processes that the command waited for, such as mpirun's ranks
    peak_bytes: int  # of the largest of them
    output: str


def measure(command: Sequence[str], env: Optional[Mapping[str, str]] = None) -> Usage:
    """Exits with the command's messages if it fails."""
    reading, writing = os.pipe()
    with open(reading) as report:
        with open(writing, "w"):
            words = [sys.executable, "-I", "-S", "-c", STARTER, str(writing), *command]
            done = subprocess.run(
                words, env=env, pass_fds=[writing], capture_output=True, text=True, check=False
            )
        if done.returncode != 0:
            sys.exit(f"{shlex.join(command)} ended with status {done.returncode}\n{done.stderr}")
        # One read, since a process that the command left behind may still hold the pipe open.
        seconds, cpu_seconds, peak_bytes = os.read(report.fileno(), 256).split()
    return Usage(float(seconds), float(cpu_seconds), int(peak_bytes), done.stdout)
