"""The scripts of slurm/ against a real Slurm, which runs in a network namespace of its own."""

import shutil
import socket
import tempfile
import time
from pathlib import Path

import pytest
import xarray
from harness import FEWCAST, ROOT, SANITIZED, assert_identical
from namespaces import bring_up, call, network
from sweeps import lasting_job, needs_namespaces, wait_for, wait_for_work

pytestmark = [
    needs_namespaces("ip", "munged", "mungekey", "slurmctld", "slurmd", "sbatch"),
    pytest.mark.skipif(SANITIZED, reason="the scripts are tested with the optimised build"),
]

CONFIGURATION = """
ClusterName=fewcast
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={home}/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmctldLogFile={home}/slurmctld.log
SlurmdPidFile={home}/slurmd.pid
SlurmdLogFile={home}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
MailProg=/bin/true
NodeName={host} NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=ALL Default=YES State=UP
"""


class Slurm:
    def __init__(self, namespace, home):
        self.inside = ["ip", "netns", "exec", namespace]
        self.home = home

    def __call__(self, *words, cwd=None, **variables):
        environment = {"SLURM_CONF": str(self.home / "slurm.conf"), "FEWCAST": FEWCAST}
        return call(*self.inside, *words, env={**environment, **variables}, cwd=cwd)

    def start(self):
        home = self.home
        home.chmod(0o755)
        for folder in ("state", "spool"):
            (home / folder).mkdir()
        host = socket.gethostname().split(".")[0]
        (home / "slurm.conf").write_text(CONFIGURATION.format(host=host, home=home))
        # The namespace hides the control groups, so slurmd cannot detect their version.
        (home / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        self("mungekey", "--create", f"--keyfile={home}/munge.key")
        files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "log-file": "log"}
        options = [f"--{option}={home}/munge.{end}" for option, end in files.items()]
        self("munged", *options, f"--seed-file={home}/munge.seed")
        self("slurmctld", "-c")
        self("slurmd")
        wait_for(lambda: self("sinfo", "--noheader", "--format=%t") == "idle", "the node")

    def finish(self, job):
        """Waits for a job, cutting short the two minutes for which a requeued one is held."""
        deadline = time.monotonic() + 240
        released = set()
        while queue := self("squeue", "--noheader", "--array", "--format=%i %r"):
            assert time.monotonic() < deadline, queue
            for line in queue.splitlines():
                if line.endswith("BeginTime") and line not in released:
                    # Within the second of its requeue a job is refused its credentials.
                    self("scontrol", "update", f"JobId={line.split()[0]}", "StartTime=now+2")
                    released.add(line)
            time.sleep(0.2)
        print((self.home / "slurmctld.log").read_text())  # shown when the test fails
        return self("scontrol", "show", "job", job)


@pytest.fixture(scope="module")
def slurm():
    # munged wants every folder above its socket open to all, which pytest's are not.
    home = Path(tempfile.mkdtemp(prefix="fewcast-slurm-", dir="/tmp"))
    try:
        with network("slurm") as namespace:
            # Slurm resolves no name on a host whose only address is the loopback.
            call("ip", "-n", namespace, "link", "add", "near", "type", "veth", "peer", "far")
            bring_up(namespace, "near", "10.83.9.1")
            bring_up(namespace, "far")
            cluster = Slurm(namespace, home)
            cluster.start()
            yield cluster
    finally:
        shutil.rmtree(home)


@pytest.fixture(scope="module")
def lasting(tmp_path_factory):
    return lasting_job(tmp_path_factory.mktemp("lasting"), 3.0)


def logs(folder):
    return "".join(path.read_text() for path in sorted(folder.glob("slurm-*.out")))


@pytest.mark.parametrize("launcher", ["srun --mpi=pmix", "mpirun"])
def test_a_warned_job_requeues_itself_and_finishes(slurm, lasting, tmp_path, launcher):
    job, unbroken = lasting
    output = tmp_path / "a result.nc"
    script = [ROOT / "slurm" / "sweep.sbatch", *job, "--output", output]
    number = slurm("sbatch", "--parsable", "-n2", *script, cwd=tmp_path, FEWCAST_LAUNCHER=launcher)
    wait_for_work(output)
    # What --signal=B:USR1 sends before the time limit, which cannot be under a minute.
    slurm("scancel", "--batch", "--signal=USR1", number)
    record = slurm.finish(number)
    assert "JobState=COMPLETED" in record, logs(tmp_path)
    assert "Restarts=1" in record, logs(tmp_path)
    assert "stopped by SIGUSR1" in logs(tmp_path)
    result = xarray.load_dataset(output)
    assert_identical(result, unbroken)
    assert (result.ranks, result.runs) == (2, 2)


def test_an_array_with_a_requeued_shard_is_merged(slurm, lasting, tmp_path):
    job, unbroken = lasting
    script = [ROOT / "slurm" / "submit-array.sh", 2, "a result.nc", "--time=10", "--", *job]
    array, merge = slurm(*script, cwd=tmp_path).split()
    wait_for_work(tmp_path / "a result.nc.parts" / "1.nc")
    slurm("scancel", "--batch", "--signal=USR1", f"{array}_1")
    assert "JobState=COMPLETED" in slurm.finish(merge), logs(tmp_path)
    result = xarray.load_dataset(tmp_path / "a result.nc")
    assert_identical(result, unbroken)
    assert result.runs == 3
