"""Shards merge into the unsharded result, and catalogues replay a sweep's episodes."""

import csv
import io

import netCDF4
import numpy as np
import pytest
import xarray
from harness import assert_identical, gaussian_bank, refused, run, sweep
from sweeps import small_job


def make_shards(folder, job, count, command=("sweep",)):
    parts = [folder / f"part-{i}.nc" for i in range(count)]
    for i, part in enumerate(parts):
        run(*command, *job, "--shard", f"{i}/{count}", "--output", part)
    return parts


def merge(output, parts, *options):
    run("merge", *parts, "--output", output, *options, env={"ASAN_OPTIONS": "detect_leaks=1"})
    return xarray.load_dataset(output)


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    job = small_job(folder, 101)
    return job, make_shards(folder, job, 4)


def test_the_merged_file_equals_the_unsharded_one(shards, tmp_path):
    job, parts = shards
    whole = sweep(tmp_path / "whole.nc", *job)
    merged = merge(tmp_path / "merged.nc", parts[::-1])
    assert_identical(merged, whole)
    timings = {"runs", "wall_seconds", "core_seconds"}
    assert merged.attrs.keys() == whole.attrs.keys()
    for name in whole.attrs.keys() - timings:
        np.testing.assert_array_equal(merged.attrs[name], whole.attrs[name], err_msg=name)
    for name in whole.variables:
        assert (merged[name].attrs, merged[name].dtype) == (whole[name].attrs, whole[name].dtype)
    assert merged.runs == 4
    assert_identical(merge(tmp_path / "merged.nc", parts), whole)
    assert "already complete" in run("sweep", *job, "--output", tmp_path / "merged.nc").stderr


@pytest.mark.parametrize("sampler", ["uniform", "disjoint"])
def test_more_shards_than_episodes(tmp_path, sampler):
    job = [*small_job(tmp_path, 2), "--sampler", sampler]
    merged = merge(tmp_path / "merged.nc", make_shards(tmp_path, job, 4))
    assert_identical(merged, sweep(tmp_path / "whole.nc", *job))


def test_a_study_merges_with_its_summary(tmp_path):
    gaussian_bank(tmp_path / "bank.npz")
    job = ["--bank", tmp_path / "bank.npz", "--shots", "2,6", "--episodes", 9]
    parts = make_shards(tmp_path, job, 2, ("study", "bias"))
    run("study", "bias", *job, "--output", tmp_path / "whole.nc")
    assert_identical(merge(tmp_path / "all.nc", parts), xarray.load_dataset(tmp_path / "whole.nc"))


def test_missing_repeated_foreign_and_unfinished_shards_are_named(shards, tmp_path):
    job, parts = shards

    def message(*files):
        text = refused("merge", *files, "--output", tmp_path / "merged.nc")
        assert not list(tmp_path.glob("merged*"))
        return text

    assert "shard 2 of 4 is missing" in message(*parts[:2], parts[3])
    assert "shards 0, 2, 3 of 4 are missing" in message(parts[1])
    assert "shards 1 to 3 of 4 are missing" in message(parts[0])
    assert "shard 1/4 is repeated" in message(*parts, parts[1])
    foreign = tmp_path / "foreign.nc"
    for change, words in [
        (["--shard", "0/4", "--seed", 3], '"seed = 3", not "seed = 0"'),
        (["--shard", "0/4", "--episodes", 100], "episodes = 100"),
        (["--shard", "0/5"], "shard 0/5"),
    ]:
        sweep(foreign, *job, *change, "--force")
        text = message(foreign, *parts[1:])
        assert "foreign.nc belongs to another job" in text
        assert words in text
    late = ["--shard", "0/4", "--output", tmp_path / "late.nc", "--time-limit", 0.01]
    run("sweep", *job, *late, "--episodes", "1e7", status=75)
    assert "late.nc is unfinished" in message(tmp_path / "late.nc", *parts[1:])
    assert "bank.npz" in message(job[1], *parts)


def test_merge_keeps_other_files(shards, tmp_path):
    job, parts = shards
    other = tmp_path / "other.nc"
    sweep(other, *job, "--seed", 1)
    kept = other.read_bytes()
    assert "--force" in refused("merge", *parts, "--output", other)
    assert other.read_bytes() == kept
    assert "one of the inputs" in refused("merge", *parts, "--output", parts[0], "--force")
    assert merge(other, parts, "--force").seed == 0


@pytest.mark.parametrize(
    "episodes",
    [
        "--ways 3 --shots 4",
        "--ways 3 --shots 4 --queries 6 --classes 2:7",
        "--ways 3 --shots 4 --sampler uneven",
        "--ways 2 --shots 3 --queries 5 --sampler disjoint",
        "--sampler meta-dataset",
    ],
)
def test_a_catalogue_replays_its_sweep(tmp_path, episodes):
    gaussian_bank(tmp_path / "bank.npz")
    bank = ["--bank", tmp_path / "bank.npz"]
    job = [*bank, *episodes.split(), "--episodes", 8, "--seed", 3]
    run("catalogue", *job, "--output", tmp_path / "list.csv")
    drawn = sweep(tmp_path / "drawn.nc", *job, "--estimators", "loo")
    replay = [*bank, "--catalogue", tmp_path / "list.csv", "--estimators", "loo"]
    replayed = sweep(tmp_path / "replayed.nc", *replay, ranks=2 if "meta" in episodes else None)
    for name in ("true_accuracy", "predicted_accuracy", "episode_support_size", "episode_queries"):
        np.testing.assert_array_equal(replayed[name].values, drawn[name].values, err_msg=name)


def test_true_accuracy_follows_from_the_catalogue(tmp_path):
    features, labels = gaussian_bank(tmp_path / "bank.npz")
    job = ["--bank", tmp_path / "bank.npz", "--ways", 3, "--episodes", 5]
    result = sweep(tmp_path / "out.nc", *job, "--shots", "2,9", "--estimators", "loo")
    assert "--reserve 9" in refused("catalogue", *job, "--shots", "2,9")
    text = run("catalogue", *job, "--shots", 2, "--reserve", 9).stdout
    lines = list(csv.DictReader(io.StringIO(text)))
    for episode in range(5):
        own = [line for line in lines if int(line["episode"]) == episode]
        support = np.array([int(line["row"]) for line in own if line["role"] == "support"])
        queries = np.array([int(line["row"]) for line in own if line["role"] == "query"])
        classes = np.unique(labels[support])
        means = np.stack([features[support[labels[support] == c]].mean(0) for c in classes])
        chosen = classes[((features[queries, None] - means) ** 2).sum(2).argmin(1)]
        found = result.isel(bank=0, ways=0, shots=0, episode=episode)
        assert found.true_accuracy == pytest.approx((chosen == labels[queries]).mean(), abs=1e-6)
        assert list(found.episode_classes.values) == list(classes)


def test_catalogue_keeps_an_existing_file(tmp_path):
    gaussian_bank(tmp_path / "bank.npz")
    (tmp_path / "list.csv").write_text("mine\n")
    job = ["--bank", tmp_path / "bank.npz", "--shots", 2, "--output", tmp_path / "list.csv"]
    assert "--force" in refused("catalogue", *job)
    assert (tmp_path / "list.csv").read_text() == "mine\n"
    run("catalogue", *job, "--episodes", 1, "--force")
    assert (tmp_path / "list.csv").read_text().startswith("episode,row,role\n0,")


def test_a_shard_that_is_older_than_a_variable_merges_without_it(tmp_path):
    job = [*small_job(tmp_path, 6), "--estimators", "fewcast,loo"]
    parts = make_shards(tmp_path, job, 2)
    xarray.load_dataset(parts[0]).drop_vars("interval_low").to_netcdf(parts[0])
    done = run("merge", *parts, "--output", tmp_path / "merged.nc")
    assert "part-0.nc was made without interval_low" in done.stderr
    expected = sweep(tmp_path / "whole.nc", *job)
    expected.interval_low[..., :3] = np.nan
    assert_identical(xarray.load_dataset(tmp_path / "merged.nc"), expected)
    xarray.load_dataset(parts[0]).drop_vars("episode_queries").to_netcdf(parts[0])
    assert "lacks episode_queries" in refused("merge", *parts, "--output", tmp_path / "other.nc")


def test_intervals_that_do_not_exist_take_no_disk(tmp_path):
    episodes, shots = 3000, 4
    job = [*small_job(tmp_path, episodes), "--ways", 2, "--shots", "2:5", "--estimators"]
    sweep(tmp_path / "one.nc", *job, "fewcast")
    job.append("loo,fewcast,paper")
    whole = sweep(tmp_path / "whole.nc", *job)
    assert_identical(merge(tmp_path / "merged.nc", make_shards(tmp_path, job, 2)), whole)
    predictions = 2 * episodes * shots * 4
    for path in (tmp_path / "whole.nc", tmp_path / "merged.nc"):
        assert path.stat().st_size - (tmp_path / "one.nc").stat().st_size < 1.1 * predictions
        with netCDF4.Dataset(path) as file:
            file.set_auto_mask(False)
            for name in ("interval_low", "interval_high"):
                assert file[name].dimensions == file["predicted_accuracy"].dimensions
                assert np.isnan(file[name][0, 0, :, [0, 2]]).all()
                assert np.isfinite(file[name][0, 0, :, 1]).all()
