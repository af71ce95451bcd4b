"""Files of format version 1, which every later version must open. They are never remade.

The bank came from `synth`, and the others from sweeps of it; each records its own job.
"""

import csv
import io
import shutil

import netCDF4
import numpy as np
import pytest
import xarray
from harness import ROOT, refused, run, run_json, sweep

FOLDER = ROOT / "tests" / "fixtures" / "format-1"
BANK, CALIBRATION, RESULT = (FOLDER / name for name in ("bank.nc", "bank.cal.nc", "result.nc"))


def test_the_bank_opens():
    found = run_json("inspect", BANK)
    assert (found["rows"], found["dimensions"], found["class_sizes"]) == (180, 8, [30] * 6)
    estimates = run_json("predict", BANK, "--estimators", "loo")
    assert estimates["davies_bouldin"] == pytest.approx(2.3741389, rel=1e-6)


def test_the_result_opens():
    stored = xarray.load_dataset(RESULT)
    rows = list(csv.DictReader(io.StringIO(run("report", RESULT, "--csv", "-").stdout)))
    assert len(rows) == stored.mape.size == 12
    for row in rows:
        cell = stored.mape.sel(shots=int(row["shots"]), estimator=row["estimator"])
        assert float(row["mape"]) == pytest.approx(cell.item(), rel=1e-4)


def test_its_job_still_gives_the_same_episodes(tmp_path):
    stored = xarray.load_dataset(RESULT)
    (tmp_path / "job.ini").write_text(stored.attrs["job"])
    flags = ["--bank", BANK, "--calibration", CALIBRATION, "--output", tmp_path / "again.nc"]
    run("sweep", tmp_path / "job.ini", *flags)
    again = xarray.load_dataset(tmp_path / "again.nc")
    assert set(stored.variables) <= set(again.variables)
    np.testing.assert_array_equal(again.episode_classes, stored.episode_classes)
    np.testing.assert_allclose(again.true_accuracy, stored.true_accuracy, atol=1e-6)
    exact = {"estimator": ["loo", "db", "constant"]}
    np.testing.assert_allclose(again.mape.sel(exact), stored.mape.sel(exact), rtol=1e-4)


def test_the_calibration_serves_every_estimator_that_it_did():
    found = run_json("predict", BANK, "--classes", "0:2", "--calibration", CALIBRATION)
    assert found["preprocess"] == "center,l2"
    for name in ("fewcast+cal", "paper+cal", "db", "constant"):
        assert 1 / 3 < found["estimates"][name]["accuracy"] <= 1


def test_the_journal_shows_how_far_its_sweep_came(tmp_path):
    shutil.copy(FOLDER / "unfinished.nc.journal", tmp_path)
    assert "808 of 2,000 tasks" in run("report", tmp_path / "unfinished.nc").stdout


def test_the_journal_is_resumed_whole(tmp_path):
    shutil.copy(FOLDER / "unfinished.nc.journal", tmp_path)
    job = ["--bank", BANK, "--ways", 3, "--shots", "2:5", "--episodes", 500]
    job += ["--estimators", "paper,loo"]
    saved = [*job, "--draws", "1e6", "--output", tmp_path / "unfinished.nc"]
    stopped = run("sweep", *saved, "--time-limit", "0.000001", status=75)
    assert "808 of 2,000 tasks saved" in stopped.stderr
    run("sweep", *saved)
    resumed, fresh = xarray.load_dataset(saved[-1]), sweep(tmp_path / "fresh.nc", *job)
    np.testing.assert_array_equal(resumed.episode_classes, fresh.episode_classes)
    np.testing.assert_array_equal(resumed.true_accuracy, fresh.true_accuracy)
    # Five deviations of the fresh sweep's 3 x 10,000 draws.
    np.testing.assert_allclose(resumed.predicted_accuracy, fresh.predicted_accuracy, atol=0.015)


@pytest.mark.parametrize(
    ("path", "words"),
    [(BANK, ["inspect"]), (RESULT, ["report"]), (CALIBRATION, ["predict", BANK, "--calibration"])],
)
def test_a_newer_format_is_refused_by_its_number(tmp_path, path, words):
    newer = shutil.copy(path, tmp_path)
    with netCDF4.Dataset(newer, "a") as file:
        file.format_version = np.int32(77)
    assert "77" in refused(*words, newer)
