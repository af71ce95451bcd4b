"""Files of format version 1, which every later version must open. They are never remade.

The bank came from `synth`, and the others from sweeps of it; each records its own job. The jobs of
the shards and of the journals with gaps are in stored.py.
"""

import csv
import io
import shutil

import netCDF4
import numpy as np
import pins
import pytest
import stored as jobs
import xarray
from harness import ROOT, refused, run, run_json, sweep

FOLDER = ROOT / "tests" / "fixtures" / "format-1"
BANK, CALIBRATION, RESULT = (FOLDER / name for name in ("bank.nc", "bank.cal.nc", "result.nc"))
# For another processor; 1e-5 for the other variables. MAPE is in per cent. The ends of intervals
# moved by up to 1.1e-5 between the release's AVX2 and portable kernels.
TOLERANCES = {"mape": 1e-3, "mape_ci95": 1e-3, "interval_low": 1e-4, "interval_high": 1e-4}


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


def without_refitted(result):
    if "estimator" not in result.dims:
        return result
    return result.drop_sel(estimator=pins.REFITTED, errors="ignore")


def assert_same_result(found, expected, refitted_too=False):
    """Equal but for rounding, since the fixtures may come from another processor."""
    np.testing.assert_array_equal(
        found.predicted_accuracy.isnull(), expected.predicted_accuracy.isnull()
    )
    if not refitted_too:
        found, expected = without_refitted(found), without_refitted(expected)
    # A variable that 1.0.0 did not record is rightly missing in the episodes that it saved.
    released = set(xarray.load_dataset(RESULT).variables)
    released |= set(xarray.load_dataset(FOLDER / "whole.nc").variables)
    later = set(expected.variables) - released
    for name, variable in expected.drop_vars(later).variables.items():
        assert (found[name].dims, found[name].dtype) == (variable.dims, variable.dtype), name
        if variable.dtype.kind != "f" or name == "true_accuracy":
            np.testing.assert_array_equal(found[name], variable, err_msg=name)
        else:
            tolerance = TOLERANCES.get(name, 1e-5)
            np.testing.assert_allclose(found[name], variable, 0, tolerance, err_msg=name)


def merged(folder, *shards):
    run("merge", *shards, "--output", folder / "merged.nc")
    return xarray.load_dataset(folder / "merged.nc")


@pytest.mark.parametrize("remade", [None, 0, 1])
def test_shards_merge_with_each_other_and_with_new_ones(tmp_path, remade):
    shards = [FOLDER / "shard-0.nc", FOLDER / "shard-1.nc"]
    if remade is not None:
        shards[remade] = tmp_path / "new.nc"
        sweep(shards[remade], *jobs.SHARDED, "--shard", f"{remade}/2")
    whole = xarray.load_dataset(FOLDER / "whole.nc")
    assert_same_result(merged(tmp_path, *shards), whole, refitted_too=remade is None)


def test_a_shard_of_another_job_is_refused(tmp_path):
    sweep(tmp_path / "new.nc", *jobs.SHARDED, "--shard", "1/2", "--seed", 1)
    shards = [FOLDER / "shard-0.nc", tmp_path / "new.nc"]
    assert "seed" in refused("merge", *shards, "--output", tmp_path / "merged.nc")


@pytest.mark.parametrize("ranks", [None, 2])
@pytest.mark.parametrize("name", jobs.JOURNALS)
def test_a_journal_with_gaps_resumes(tmp_path, name, ranks):
    shutil.copy(jobs.journal_path(name), tmp_path / "out.nc.journal")
    resumed = sweep(tmp_path / "out.nc", *jobs.JOURNALS[name], ranks=ranks)
    assert resumed.attrs["runs"] == 2
    assert_same_result(resumed, sweep(tmp_path / "fresh.nc", *jobs.JOURNALS[name]))
    if name == "shard":
        whole = merged(tmp_path, FOLDER / "shard-0.nc", tmp_path / "out.nc")
        assert_same_result(whole, xarray.load_dataset(FOLDER / "whole.nc"))


@pytest.mark.parametrize("name", jobs.JOURNALS)
def test_no_saved_task_is_computed_again(tmp_path, name):
    """The journal gets the entries of another seed, so each value shows where it is from."""
    job = jobs.JOURNALS[name]
    header, _ = jobs.split_journal(jobs.journal_path(name).read_bytes())
    _, entries = jobs.split_journal(jobs.journal_path(name, seed=1).read_bytes())
    (tmp_path / "out.nc.journal").write_bytes(header + b"".join(entry.data for entry in entries))
    resumed = sweep(tmp_path / "out.nc", *job)
    fresh, other = (sweep(tmp_path / f"{seed}.nc", *job, "--seed", seed) for seed in (0, 1))
    saved = xarray.zeros_like(fresh.true_accuracy, dtype=bool)
    for entry in entries:
        saved.values[entry.tasks] |= np.isin(fresh.episode, entry.episodes)
    assert 0.3 < saved.mean() < 0.8
    for variable in ("true_accuracy", "predicted_accuracy", "interval_low", "interval_high"):
        expected = without_refitted(other[variable].where(saved, fresh[variable]))
        tolerance = TOLERANCES.get(variable, 1e-5)
        found = without_refitted(resumed[variable])
        np.testing.assert_allclose(found, expected, 0, tolerance, err_msg=variable)


@pytest.mark.parametrize("name", jobs.JOURNALS)
def test_a_journal_of_another_job_is_refused_and_kept(tmp_path, name):
    journal = shutil.copy(jobs.journal_path(name, seed=1), tmp_path / "out.nc.journal")
    assert "seed" in refused("sweep", *jobs.JOURNALS[name], "--output", tmp_path / "out.nc")
    assert journal.read_bytes() == jobs.journal_path(name, seed=1).read_bytes()


def test_a_finished_result_is_left_alone(tmp_path):
    output = shutil.copy(FOLDER / "whole.nc", tmp_path / "out.nc")
    sweep(output, *jobs.SHARDED)
    assert output.read_bytes() == (FOLDER / "whole.nc").read_bytes()


def test_a_result_gains_episodes_and_keeps_its_values(tmp_path):
    output = shutil.copy(FOLDER / "whole.nc", tmp_path / "out.nc")
    marked = (0, 0, 1, 2, 7)
    with netCDF4.Dataset(output, "a") as file:
        file["predicted_accuracy"][marked] = 0.125
    longer = [*jobs.SHARDED, "--episodes", 45]
    extended, expected = sweep(output, *longer), sweep(tmp_path / "fresh.nc", *longer)
    expected.predicted_accuracy[marked] = 0.125
    of_episodes = [name for name in expected.data_vars if "episode" in expected[name].dims]
    assert_same_result(extended, expected[of_episodes])
    stored = xarray.load_dataset(FOLDER / "whole.nc")
    kept = extended.sel(episode=stored.episode, estimator=["fewcast"])
    for name in ("predicted_accuracy", "interval_low", "interval_high"):
        np.testing.assert_array_equal(kept[name], stored[name].sel(estimator=["fewcast"]))


def test_a_result_with_a_calibration_gains_episodes(tmp_path):
    stored = xarray.load_dataset(RESULT)
    (tmp_path / "job.ini").write_text(stored.attrs["job"])
    job = [tmp_path / "job.ini", "--bank", BANK, "--calibration", CALIBRATION]
    job += ["--episodes", 2 * stored.episode.size]
    extended = sweep(shutil.copy(RESULT, tmp_path / "out.nc"), *job)
    assert extended.attrs["runs"] == stored.attrs["runs"] + 1
    np.testing.assert_array_equal(
        extended.true_accuracy, sweep(tmp_path / "fresh.nc", *job).true_accuracy
    )


@pytest.mark.parametrize(
    ("path", "words"),
    [(BANK, ["inspect"]), (RESULT, ["report"]), (CALIBRATION, ["predict", BANK, "--calibration"])],
)
def test_a_newer_format_is_refused_by_its_number(tmp_path, path, words):
    newer = shutil.copy(path, tmp_path)
    with netCDF4.Dataset(newer, "a") as file:
        file.format_version = np.int32(77)
    assert "77" in refused(*words, newer).replace(newer, "")
