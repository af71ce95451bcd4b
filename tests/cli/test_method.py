"""Sweeps against the plain implementation, and against reference values where they are at hand."""

import csv
import json

import numpy as np
import plain
import pytest
from harness import (
    SANITIZED,
    SHARED,
    assert_identical,
    gaussian_bank,
    needs_shared,
    refused,
    run,
    run_json,
    sweep,
)

GAUSSIANS = [
    f"{distance}{covariance}"
    for distance in ("naive", "paper", "projected")
    for covariance in ("", "-identity", "-shared", "-isotropic", "-full")
]
PLAIN_DRAWS = 40_000


def uneven_bank(path, classes, dimensions, rows=40):
    """Classes that differ in shape and size of spread, with their rows in no order."""
    generator = np.random.default_rng(dimensions)
    labels = generator.permutation(np.repeat(np.arange(classes), rows))
    spreads = np.exp(0.4 * generator.standard_normal((classes, dimensions)))
    means = 2.5 * generator.standard_normal((classes, dimensions)) / dimensions**0.35
    features = 3 + means[labels] + spreads[labels] * generator.standard_normal(means[labels].shape)
    np.savez(path, features=features.astype(np.float32), labels=labels)
    return features.astype(np.float32).astype(float), labels


def listed_episodes(tmp_path, features, labels, *arguments):
    """Each episode of the sweep with these arguments, as its support and its queries by class."""
    path = tmp_path / "episodes.csv"
    run("catalogue", *arguments, "--output", path, "--force")
    with path.open() as file:
        lines = [(int(r["episode"]), int(r["row"]), r["role"]) for r in csv.DictReader(file)]
    for episode in sorted({line[0] for line in lines}):
        shots, asked = (
            np.array([row for e, row, r in lines if e == episode and r == role], dtype=int)
            for role in ("support", "query")
        )
        if len(asked) == 0:
            asked = np.setdiff1d(np.arange(len(labels)), shots)
        classes = np.unique(labels[shots])
        yield tuple([features[r[labels[r] == c]] for c in classes] for r in (shots, asked))


@pytest.mark.parametrize(
    ("ways", "shots", "dimensions", "sampler", "mds"),
    [
        (5, 2, 30, "uniform", "smacof"),
        (5, 2, 30, "uniform", "classical"),
        (3, 6, 8, "uniform", "smacof"),
        (4, 2, 12, "uneven", "smacof"),
        (7, 4, 3, "uneven", "smacof"),
        (9, 3, 20, "uniform", "smacof"),
    ],
)
def test_every_estimator_matches_the_plain_one(tmp_path, ways, shots, dimensions, sampler, mds):
    features, labels = uneven_bank(tmp_path / "bank.npz", 10, dimensions)
    job = ["--bank", tmp_path / "bank.npz", "--ways", ways, "--episodes", 2]
    job += ["--sampler", sampler, "--reserve", 25]
    names = ",".join([*GAUSSIANS, "loo", "loo-single", "oracle"])
    options = ["--estimators", names, "--draws", 100_000, "--mds", mds]
    result = sweep(tmp_path / "out.nc", *job, "--shots", f"1,{shots},8", *options)
    result = result.sel(shots=shots).squeeze()
    # Four deviations of the plain draws at their worst; ours add far less.
    tolerance = 4 * 0.5 / np.sqrt(ways * PLAIN_DRAWS)
    episodes = listed_episodes(tmp_path, features, labels, *job, "--shots", shots)
    for episode, (support, queries) in enumerate(episodes):
        found = result.isel(episode=episode)
        expected = {n: plain.gaussian(support, n, PLAIN_DRAWS, mds == "smacof") for n in GAUSSIANS}
        expected["oracle"] = plain.gaussian(queries, "naive-isotropic", PLAIN_DRAWS)
        predicted = found.predicted_accuracy.to_series().to_dict()
        assert {n: predicted[n] for n in expected} == pytest.approx(expected, abs=tolerance)
        assert predicted["loo"] == pytest.approx(plain.leave_one_out(support))
        assert predicted["loo-single"] == pytest.approx(plain.leave_one_out_singly(support))
        assert float(found.true_accuracy) == pytest.approx(plain.true_accuracy(support, queries))
    assert episode == 1


def ordinary(features, labels):
    return features


def whole_numbers(features, labels):
    """Full of exact ties, which go to the first class."""
    return np.round(features[:, :3])


def far_apart_groups(features, labels):
    """Single precision cannot tell the classes of a group apart from the bank's centre."""
    return features + 4096 * (labels[:, None] % 2)


@pytest.mark.parametrize("change", [ordinary, whole_numbers, far_apart_groups])
@pytest.mark.parametrize("queries", ["all", 150, 7])
def test_true_accuracy_and_loo_are_exact_on_every_path(tmp_path, change, queries):
    features, labels = gaussian_bank(tmp_path / "bank.npz", 6, 300, 128, separation=0.2)
    features = np.round(change(features.astype(float), labels) * 256) / 256
    features = np.pad(features, ((0, 0), (0, 128 - features.shape[1])))
    np.savez(tmp_path / "bank.npz", features=features.astype(np.float32), labels=labels)
    job = ["--bank", tmp_path / "bank.npz", "--ways", 4, "--episodes", 6, "--queries", queries]
    job += ["--reserve", 16]
    options = [*job, "--shots", "1:16", "--estimators", "loo", "--force"]
    # Enough episodes to repay the Gram matrix, unless the queries are few.
    longer = [*options, "--episodes", 250]
    assert ("Gram matrices 0 B" in run("sweep", *longer, "--dry-run").stdout) == (queries == 7)
    cached = sweep(tmp_path / "out.nc", *longer)
    assert_identical(sweep(tmp_path / "out.nc", *longer, "--gram-memory", 0), cached)
    portable = {"FEWCAST_KERNELS": "portable"}
    assert_identical(sweep(tmp_path / "out.nc", *longer, env=portable), cached)
    cached = cached.isel(episode=slice(6))

    # Means of a power of two of shots are exact, so that the plain version sees ties as ties.
    def episodes(shots):
        return listed_episodes(tmp_path, features, labels, *job, "--shots", shots)

    for shots in (1, 4, 16):
        expected = [plain.true_accuracy(*episode) for episode in episodes(shots)]
        assert cached.true_accuracy.sel(shots=shots).values.ravel() == pytest.approx(expected)
    expected = [plain.leave_one_out(support) for support, _ in episodes(9)]
    assert cached.predicted_accuracy.sel(shots=9).values.ravel() == pytest.approx(expected)


def test_counts_stay_exact_when_all_terms_round_alike(tmp_path):
    """Rows of one repeated value make rounding add up, and must count as that value alone does."""
    generator = np.random.default_rng(0)
    labels = np.repeat(np.arange(4), 30)
    values = 0.7 + 0.37 * (generator.integers(0, 3, len(labels)) + 40 * (labels > 0))
    values = np.round(values * 2**17) / 2**17
    options = ["--ways", 3, "--shots", "1:12", "--episodes", 100, "--force"]
    options += ["--estimators", "loo,loo-single", "--bank", tmp_path / "bank.npz"]

    def counts(dimensions, *flags):
        features = np.repeat(values[:, None], dimensions, 1).astype(np.float32)
        np.savez(tmp_path / "bank.npz", features=features, labels=labels)
        result = sweep(tmp_path / "out.nc", *options, *flags)
        return np.append(result.true_accuracy, result.predicted_accuracy)

    expected = counts(1)
    for dimensions in (100, 512):
        np.testing.assert_array_equal(counts(dimensions), expected)
        np.testing.assert_array_equal(counts(dimensions, "--gram-memory", 0), expected)


def test_gram_memory_changes_no_bit_and_kernel_sets_only_the_last(tmp_path):
    gaussian_bank(tmp_path / "bank.npz", 10, 60, 300, separation=0.15)
    options = ["--bank", tmp_path / "bank.npz", "--ways", "2,5", "--shots", "2:12", "--force"]
    options += ["--episodes", 60, "--estimators", "naive-full,paper,projected-isotropic,fewcast"]
    assert "Gram matrices 0 B" not in run("sweep", *options, "--dry-run").stdout
    cached = sweep(tmp_path / "out.nc", *options)
    assert_identical(sweep(tmp_path / "out.nc", *options, "--gram-memory", 0), cached)
    for kernels in ("portable", "avx2"):
        found = sweep(tmp_path / "out.nc", *options, env={"FEWCAST_KERNELS": kernels})
        difference = abs(found.predicted_accuracy - cached.predicted_accuracy)
        # Rounding can turn a choice of pivot, and with it the points, in a few episodes.
        assert difference.quantile(0.9) < 1e-6
        assert difference.max(skipna=False) < 0.005


def test_an_estimate_does_not_depend_on_the_others_asked_for(tmp_path):
    """Past five ways they share draws and the choice of rivals, which moves the last digits."""
    uneven_bank(tmp_path / "bank.npz", 10, 20)
    options = ["--bank", tmp_path / "bank.npz", "--ways", "5,8", "--shots", "2,6", "--episodes", 30]
    together = sweep(tmp_path / "all.nc", *options, "--estimators", ",".join(GAUSSIANS))
    for name in ("paper-isotropic", "projected-full"):
        alone = sweep(tmp_path / f"{name}.nc", *options, "--estimators", name)
        difference = abs(alone.predicted_accuracy - together.predicted_accuracy.sel(estimator=name))
        assert difference.sel(ways=5).max(skipna=False) == 0
        assert difference.sel(ways=8).max(skipna=False) < 0.001


def test_preprocessing_equals_doing_it_beforehand(tmp_path):
    features, labels = uneven_bank(tmp_path / "bank.npz", 6, 10)
    np.savez(tmp_path / "bank.npz", features=abs(features), labels=labels)
    done = np.sqrt(abs(features))
    done -= done.mean(axis=0)
    done /= np.linalg.norm(done, axis=1, keepdims=True)
    np.savez(tmp_path / "done.npz", features=done, labels=labels)
    names = ["--estimators", "naive-identity,projected-shared,loo", "--draws", 1_000_000]
    found = run_json("predict", tmp_path / "bank.npz", "--preprocess=power=0.5,center,l2", *names)
    expected = run_json("predict", tmp_path / "done.npz", *names)
    for name, estimate in expected["estimates"].items():
        assert found["estimates"][name]["accuracy"] == pytest.approx(estimate["accuracy"], abs=1e-3)
    message = refused("predict", tmp_path / "bank.npz", "--preprocess", "center,power=0.5")
    assert "row 0, column" in message
    assert "negative" in message


@needs_shared
def test_reference_support_sets():
    for name, expected in json.loads((SHARED / "reference" / "expected.json").read_text()).items():
        index = expected.pop("davies_bouldin")
        options = ["--draws", 1_000_000, "--estimators", ",".join(expected)]
        found = run_json("predict", SHARED / "reference" / name, *options)
        accuracies = {n: estimate["accuracy"] for n, estimate in found["estimates"].items()}
        print(name, "is off by at most", max(abs(accuracies[n] - expected[n]) for n in expected))
        assert accuracies == pytest.approx(expected, abs=0.005), name
        assert found["davies_bouldin"] == pytest.approx(index, abs=1e-4), name


@needs_shared
@pytest.mark.skipif(SANITIZED, reason="the optimised build checks the figures")
@pytest.mark.parametrize("bank", ["cifar-test", "fashion", "clinc150"])
def test_reference_mape(tmp_path, bank):
    with (SHARED / "reference" / "mape.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["bank"] == bank]
    names = ",".join(sorted({row["estimator"] for row in rows}))
    options = ["--shots", "2,3,5,10,20,50", "--episodes", 10_000, "--estimators", names]
    result = sweep(tmp_path / "out.nc", "--bank", SHARED / "banks" / f"{bank}.npz", *options)
    gaps = {}
    for row in rows:
        found = result.mape.sel(shots=int(row["shots"]), estimator=row["estimator"]).item()
        gaps[row["shots"], row["estimator"]] = abs(found - float(row["mape"])) / float(
            row["mape_ci95"]
        )
    print(bank, "is off by at most", max(gaps.values()), "intervals")
    assert len(gaps) == 36
    assert {cell: gap for cell, gap in gaps.items() if gap > 2} == {}
