"""Jobs and process handling for the tests that stop, kill and resume sweeps."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import ENVIRONMENT, command, gaussian_bank, sweep

ESTIMATORS = "paper,projected-isotropic,loo"
FROM_TERMINAL = (signal.SIGINT, signal.SIGHUP)


def small_job(folder, episodes=30):
    bank = folder / "bank.npz"
    if not bank.exists():
        gaussian_bank(bank)
    shape = ["--ways", "2,4", "--shots", "1,2,5", "--episodes", episodes]
    return ["--bank", bank, *shape, "--estimators", ESTIMATORS]


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def lasting_job(folder, seconds):
    """A job that keeps one core busy about this long on this build, and its unbroken result."""
    episodes, costs = 100, []
    while True:
        job = small_job(folder, episodes)
        before = processor_seconds()
        result = sweep(folder / "unbroken.nc", *job, "--force")
        costs.append(processor_seconds() - before)
        if costs[-1] > 0.75 * seconds and len(costs) > 1:
            return job, result
        episodes = int(episodes * min(10, max(1.5, seconds / costs[-1])))


def journal_of(output):
    return Path(f"{output}.journal")


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"waited too long for {what}"
        time.sleep(0.005)


def wait_for_work(output, more_than=0):
    """Returns once the journal has grown past its header by a block."""
    journal = journal_of(output)

    def has_grown():
        return journal.exists() and journal.stat().st_size > max(more_than + 200, 2000)

    wait_for(has_grown, "a block in the journal")


def ranks_of(launcher):
    """The process id of each rank that a local mpirun has started so far."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if int((entry / "stat").read_text().rsplit(")", 1)[1].split()[1]) != launcher.pid:
                continue
            for variable in (entry / "environ").read_bytes().split(b"\0"):
                if variable.startswith(b"OMPI_COMM_WORLD_RANK="):
                    found[int(variable.split(b"=")[1])] = int(entry.name)
    return found


@contextlib.contextmanager
def started(words, env=None):
    """A process in the background, which does not outlive the block."""
    with subprocess.Popen(
        [str(word) for word in words],
        env={**ENVIRONMENT, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell that runs the tests in the background has them ignore these.
        preexec_fn=lambda: [signal.signal(s, signal.SIG_DFL) for s in FROM_TERMINAL],
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def started_sweep(output, job, ranks=None, env=None):
    return started(command("sweep", *job, "--output", output, ranks=ranks), env)


def ended(process, status):
    """The standard error of a background process that must end with this status."""
    errors = process.communicate(timeout=300)[1]
    assert process.returncode == status, f"status {process.returncode}\n{errors}"
    return errors


def kill_once(output, job, ranks, victim, delay):
    """Kills 'launcher', 'root' or 'worker' this long after the journal appears or grows.

    Returns whether it was still running. `ranks` is None for a sweep without mpirun.
    """
    journal = journal_of(output)

    def journal_state():
        with contextlib.suppress(FileNotFoundError):
            return journal.stat().st_mtime_ns
        return None

    before = journal_state()
    with started_sweep(output, job, ranks) as process:
        wait_for(lambda: journal_state() != before or process.poll() is not None, "the journal")
        pids = ranks_of(process)
        time.sleep(delay)
        running = process.poll() is None and journal.exists()
        if running and (victim == "launcher" or not pids):
            process.kill()
            process.wait()
            # Its ranks live on for a moment, and the next run must cope with them.
            return True
        if running:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pids[min(pids) if victim == "root" else max(pids)], signal.SIGKILL)
        errors = process.communicate(timeout=300)[1]
        assert running or process.returncode == 0, errors
        return running


def kill_at_random(output, job, generator, longest_delay):
    ranks = generator.choice([None, 2, 2, 3, 4])
    victim = generator.choice(["launcher", "root", "worker"]) if ranks else "root"
    delay = generator.uniform(0, longest_delay)
    return victim if kill_once(output, job, ranks, victim, delay) else None


def needs_namespaces(*programs):
    """Skips unless this user can make namespaces and has these programs."""
    missing = [name for name in ("unshare", *programs) if not shutil.which(name)]
    if os.geteuid() != 0:
        return pytest.mark.skip(reason="needs root")
    if missing:
        return pytest.mark.skip(reason=f"needs {', '.join(missing)}")
    trial = subprocess.run(["unshare", "--net", "--mount", "--uts", "true"], check=False)
    return pytest.mark.skipif(trial.returncode != 0, reason="cannot make namespaces here")
