"""Each file of jobs/ runs, small, by the commands that its own comment gives."""

import re
import shlex
import shutil

import pytest
import xarray
from harness import ROOT, run

JOBS = sorted(path.name for path in (ROOT / "jobs").glob("*.ini") if path.name != "benchmark.ini")
SMALL = ["--episodes", 8, "--shots", "2,6", "--draws", 200]


@pytest.mark.parametrize("name", JOBS)
def test_job_runs_as_its_comment_says(tmp_path, name):
    shutil.copytree(ROOT / "jobs", tmp_path / "jobs")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    text = (ROOT / "jobs" / name).read_text(encoding="utf-8")
    commands = re.findall(r"^#   (?:mpirun -n (\d+) )?fewcast (.*)$", text, re.MULTILINE)
    for ranks, line in commands:
        words = shlex.split(line)
        small = {"report": [], "study": SMALL[:4]}.get(words[0], SMALL)
        run(*words, *small, ranks=ranks, cwd=tmp_path)

    stem = name[: -len(".ini")]
    result = xarray.load_dataset(tmp_path / f"{stem}.nc")
    assert (result.episodes_used == 8).all() and (result.mape < 100).all()
    page = (tmp_path / f"{stem}.html").read_text(encoding="utf-8")
    assert all(f">{estimator}</text>" in page for estimator in result.estimator.values)
