"""Private networks for the tests that need hosts or daemons. Nothing in them can reach out."""

import contextlib
import os
import signal
import subprocess
import time

from harness import ENVIRONMENT


def call(*words, env=None, cwd=None):
    done = subprocess.run(
        [str(word) for word in words],
        env={**ENVIRONMENT, **(env or {})},
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, f"{words}: status {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout.strip()


def end_processes(namespace):
    for number in (signal.SIGTERM, signal.SIGKILL):
        deadline = time.monotonic() + 5
        for pid in call("ip", "netns", "pids", namespace).split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), number)
        while call("ip", "netns", "pids", namespace) and time.monotonic() < deadline:
            time.sleep(0.05)


@contextlib.contextmanager
def network(label):
    """A new network namespace, which is removed afterwards with all that was started in it."""
    name = f"fewcast-{os.getpid()}-{label}"
    call("ip", "netns", "add", name)
    try:
        call("ip", "-n", name, "link", "set", "lo", "up")
        yield name
    finally:
        end_processes(name)
        call("ip", "netns", "delete", name)


def bring_up(namespace, device, address=None):
    if address:
        call("ip", "-n", namespace, "address", "add", f"{address}/24", "dev", device)
    call("ip", "-n", namespace, "link", "set", device, "up")
