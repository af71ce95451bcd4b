"""Each file of jobs/ runs by the commands that its own comment gives, to the pinned scores."""

import numpy as np
import pins
import pytest
import xarray
from harness import ROOT


def test_every_job_is_pinned():
    found = {path.stem for path in (ROOT / "jobs").glob("*.ini")}
    assert found == {*pins.JOB_FILES, "benchmark", "classifiers"}


def test_the_job_of_all_classifiers(tmp_path):
    result = pins.run_job_file("classifiers", tmp_path)
    assert (result.episodes_used == 8).all()
    page = (tmp_path / "classifiers.html").read_text(encoding="utf-8")
    assert all(f">{classifier}</text>" in page for classifier in result.classifier.values)


@pytest.mark.parametrize("name", pins.JOB_FILES)
def test_job_runs_as_its_comment_says(tmp_path, name):
    result = pins.run_job_file(name, tmp_path)
    assert (result.episodes_used == 8).all()
    # The two tolerances of test_pinned.py, in points of MAPE.
    may_turn = result.estimator.str.match("paper|projected") & (result.ways > 5)
    error = abs(result.mape - np.array(pins.load_records()[f"jobs/{name}"]))
    error = error.drop_sel(estimator=pins.REFITTED, errors="ignore")
    assert (error <= xarray.where(may_turn, 0.5, 1e-3)).all(), error.to_series()
    page = (tmp_path / f"{name}.html").read_text(encoding="utf-8")
    assert all(f">{estimator}</text>" in page for estimator in result.estimator.values)
