"""Inputs that have broken other few-shot tools, through the command line."""

import csv
import html

import numpy as np
import pytest
from harness import gaussian_bank, refused, run, run_json, sweep

GAUSSIAN = [
    f"{distance}-{covariance}"
    for distance in ("naive", "paper", "projected")
    for covariance in ("shared", "isotropic", "full")
]
ESTIMATORS = [*GAUSSIAN, "loo", "loo-single", "fewcast"]
JOB = ["--ways", 3, "--shots", "2,5", "--episodes", 10, "--estimators", ",".join(ESTIMATORS)]


@pytest.fixture
def bank(tmp_path):
    """A bank's path, features and labels: 8 classes of 40 rows in 16 dimensions."""
    return tmp_path / "bank.npz", *gaussian_bank(tmp_path / "bank.npz")


def sweeping(path, *options):
    return [
        "sweep",
        "--bank",
        path,
        *JOB,
        *options,
        "--output",
        path.with_name("out.nc"),
        "--force",
    ]


def swept(path, *options):
    return sweep(path.with_name("out.nc"), "--bank", path, *JOB, *options, "--force")


def predicted(path, *options):
    found = run_json("predict", path, "--estimators", ",".join(ESTIMATORS), *options)
    return {name: found["estimates"][name]["accuracy"] for name in ESTIMATORS}


def test_small_classes_are_left_out_and_too_few_are_refused(bank):
    path, features, labels = bank
    np.savez(path, features=features[:290], labels=np.array(list("abcdefgh"))[labels[:290]])
    warning = run(*sweeping(path)).stderr
    assert "1 of 8 classes is left out for having fewer than 15 rows" in warning
    assert "h" in warning.split("experiment")[1]
    assert "need 9 classes, but it has only 8" in refused(*sweeping(path, "--ways", 9))
    message = refused(*sweeping(path, "--ways", 8)).splitlines()[-1]
    assert "8 ways" in message and "7" in message


def test_padding_is_warned_of_and_can_be_dropped(bank):
    path, features, _ = bank
    stack = features.reshape(8, 40, 16)
    stack[2, 30:] = stack[2, 29]
    np.save(path.with_suffix(".npy"), stack)
    path = path.with_suffix(".npy")
    assert (
        "inflate accuracy, and there are 10 (row 110 repeats row 109" in run(*sweeping(path)).stderr
    )
    assert "inflate" not in run(*sweeping(path, "--drop-duplicates")).stderr
    assert run_json("inspect", path, "--drop-duplicates")["class_sizes"][1:4] == [40, 30, 40]


@pytest.mark.parametrize(("value", "steps"), [(0, "l2"), (-1, "power=0.5,l2")])
def test_rows_that_preprocessing_cannot_take_are_named(bank, value, steps):
    path, features, labels = bank
    features = np.abs(features)
    features[123] = value
    np.savez(path, features=features, labels=labels)
    assert "row 123" in refused(*sweeping(path, "--preprocess", steps, "--classes", "2:7"))
    assert "row 123" in refused("predict", path, "--preprocess", steps)


@pytest.mark.parametrize("kind", ["f2", "f4", "f8"])
@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_nan_and_infinity_are_named(bank, kind, value):
    path, features, labels = bank
    features[301, 7] = value
    np.savez(path, features=features.astype(kind), labels=labels)
    assert "row 301, column 7" in refused("predict", path)


@pytest.mark.parametrize("kind", ["f4", "f8"])
def test_classes_without_variance(bank, kind):
    path, _, labels = bank
    features = np.full((320, 16), -0.13725701) * (1 + labels[:, None])
    np.savez(path, features=features.astype(kind), labels=labels)
    result = swept(path)
    assert (result.true_accuracy == 1).all()
    np.testing.assert_array_equal(result.predicted_accuracy.drop_sel(estimator="fewcast"), 1)
    np.testing.assert_allclose(result.predicted_accuracy.sel(estimator="fewcast"), 1, atol=0.005)
    assert list(predicted(path).values()) == pytest.approx([1] * len(ESTIMATORS), abs=0.005)


def test_the_same_vectors_under_two_labels(bank):
    path, features, labels = bank
    np.savez(path, features=np.tile(features[:40], (2, 1)), labels=labels[:80])
    assert "under two labels" in run("predict", path).stderr
    assert all(predicted(path, "--quiet")[name] <= 0.505 for name in GAUSSIAN[::4])
    accuracy = swept(path, "--ways", 2, "--episodes", 200).true_accuracy
    assert accuracy.mean() <= 0.5 + 3 * accuracy.std() / np.sqrt(200)


def test_full_covariance_with_fewer_shots_than_dimensions(tmp_path):
    gaussian_bank(tmp_path / "shots.npz", classes=12, rows=2, dimensions=64)
    assert all(1 / 12 < predicted(tmp_path / "shots.npz")[name] <= 1 for name in GAUSSIAN[2::3])


@pytest.mark.parametrize(("scale", "shift"), [(0.001, 0), (1000, 0), (1, 10000), (1, 1e9)])
def test_scale_and_shift_change_nothing(bank, scale, shift):
    path, features, labels = bank
    expected = swept(path)
    moved = scale * features.astype("f8") + shift
    np.savez(path, features=moved, labels=labels)
    np.savetxt(path.with_suffix(".csv"), np.c_[moved, labels], delimiter=",")
    for found in swept(path), swept(path.with_suffix(".csv")):
        np.testing.assert_array_equal(found.true_accuracy, expected.true_accuracy)
        np.testing.assert_allclose(
            found.predicted_accuracy, expected.predicted_accuracy, atol=0.002
        )


def test_labels_stay_text(tmp_path):
    names = ["b", "10", "2", "été", "=1+1", "<b>"]
    features, labels = gaussian_bank(tmp_path / "bank.npz", classes=6, rows=20)
    path = tmp_path / "bank.csv"
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([names[label], *row] for label, row in zip(labels, features))
    order = sorted(names, key=str.encode)
    assert run_json("inspect", path)["class_names"] == order
    assert run_json("predict", path, "--html", tmp_path / "page.html")["classes"] == order
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert all(html.escape(name) in page for name in names)

    swept(path, "--name", "=1+1")
    run("report", tmp_path / "out.nc", "--csv", tmp_path / "out.csv")
    with open(tmp_path / "out.csv", encoding="utf-8") as file:
        assert {row["bank"] for row in csv.DictReader(file)} == {"'=1+1"}


@pytest.mark.parametrize("dimensions", [8, 48])
def test_151_uneven_classes(tmp_path, dimensions):
    generator = np.random.default_rng(0)
    shots = np.r_[20, 183, generator.integers(20, 184, 149)]
    labels = np.repeat(np.arange(151), shots)
    means = generator.normal(size=(151, dimensions)) * 4 / np.sqrt(dimensions)
    rows, queries = means[labels] + generator.normal(size=(2, len(labels), dimensions))
    np.savez(tmp_path / "shots.npz", features=rows.astype("f4"), labels=labels)
    np.savez(tmp_path / "test.npz", features=queries.astype("f4"), labels=labels)
    found = run_json("predict", tmp_path / "shots.npz", "--test", tmp_path / "test.npz")
    assert found["shots"] == list(shots)
    assert found["estimates"]["fewcast"]["accuracy"] == pytest.approx(
        found["test"]["accuracy"], abs=0.03
    )


def test_files_of_another_size_give_both_numbers(bank, tmp_path):
    path, _, labels = bank
    np.savetxt(tmp_path / "labels.txt", labels[:319], "%d")
    assert "320 rows of features but 319 labels" in refused(
        "predict", path, "--labels", tmp_path / "labels.txt"
    )
    gaussian_bank(tmp_path / "other.npz", dimensions=12)
    calibration = tmp_path / "other.cal.nc"
    run(
        "calibrate",
        "--bank",
        tmp_path / "other.npz",
        "--shots",
        2,
        "--episodes",
        30,
        "--output",
        calibration,
    )
    message = refused("predict", path, "--calibration", calibration)
    assert "12 dimensions" in message and "has 16" in message
    assert "a result or a calibration, not features" in refused("inspect", calibration)


def test_class_positions_that_are_also_labels_are_told(bank):
    path, features, labels = bank
    assert run_json("inspect", path, "--classes", "1:3")["warnings"] == []
    np.savez(path, features=features, labels=labels + 1)
    found = run_json("inspect", path, "--classes", "1:3")
    assert found["class_names"] == ["2", "3", "4"]
    assert "1 is the class labelled '2'" in found["warnings"][0]
    assert run_json("inspect", path, "--classes", "0:3")["warnings"] == []
    assert "labelled '8' is at position 7" in refused("inspect", path, "--classes", "1:8")


def test_a_bank_in_the_place_of_a_job_file_points_to_the_flag(bank):
    assert "--bank FILE" in refused("sweep", bank[0], "--output", bank[0].with_name("out.nc"))


def test_a_huge_row_spoils_no_episode_without_it(tmp_path):
    features, labels = gaussian_bank(tmp_path / "plain.npz", classes=10)
    features[-1] = 1e10
    np.savez(tmp_path / "huge.npz", features=features, labels=labels)
    options = ["--ways", 3, "--shots", "2:12", "--episodes", 30, "--estimators", "naive,loo"]
    plain, huge = (
        sweep(tmp_path / f"{name}.nc", "--bank", tmp_path / f"{name}.npz", *options).squeeze()
        for name in ("plain", "huge")
    )
    without = (plain.episode_classes != 9).all("class_slot").values
    assert without.sum() > 10
    np.testing.assert_array_equal(huge.true_accuracy[:, without], plain.true_accuracy[:, without])
    np.testing.assert_allclose(
        huge.predicted_accuracy[..., without], plain.predicted_accuracy[..., without], atol=0.005
    )
