"""`sweep --classifiers` against scikit-learn, and against NumPy where it has no such classifier."""

import csv

import numpy as np
import pytest
from harness import EXAMPLE, run, sweep

linear_model = pytest.importorskip("sklearn.linear_model")
neighbors = pytest.importorskip("sklearn.neighbors")


def class_means(x, y):
    return np.array([x[y == c].mean(axis=0) for c in np.unique(y)])


def distances(rows, points):
    return ((rows[:, None] - points) ** 2).sum(axis=2)


def ncm(x, y, rows):
    return distances(rows, class_means(x, y)).argmin(axis=1)


def cosine(x, y, rows):
    means = class_means(x, y)
    return (rows @ means.T / np.linalg.norm(means, axis=1)).argmax(axis=1)


def lda(x, y, rows):
    means = class_means(x, y)
    covariance = np.cov((x - means[y]).T)
    if np.trace(covariance) == 0:
        return ncm(x, y, rows)
    shrunk = (len(x) - 1) * covariance + np.trace(covariance) * np.eye(x.shape[1])
    weights = np.linalg.solve(shrunk, means.T)
    return (rows @ weights - (means * weights.T).sum(axis=1) / 2).argmax(axis=1)


def soft_kmeans(x, y, rows):
    points = means = class_means(x, y)
    sizes = np.bincount(y)[:, None]
    for _ in range(3):
        excess = distances(rows, points)
        excess -= excess.min(axis=1, keepdims=True)
        shares = np.exp(-excess / (0.2 * excess.mean()))
        shares /= shares.sum(axis=1, keepdims=True)
        points = (sizes * means + shares.T @ rows) / (sizes + shares.sum(axis=0)[:, None])
    return distances(rows, points).argmin(axis=1)


def fitted(model):
    return lambda x, y, rows: model.fit(x, y).predict(rows)


def logistic(**options):
    return fitted(linear_model.LogisticRegression(tol=1e-9, max_iter=10_000, **options))


def knn(k):
    return lambda x, y, rows: fitted(neighbors.KNeighborsClassifier(min(k, len(x))))(x, y, rows)


REFERENCES = {
    "ncm": ncm,
    "cosine": cosine,
    "logistic": logistic(),
    "logistic:C=0.316": logistic(C=0.316),
    "logistic-balanced": logistic(class_weight="balanced"),
    "ridge": fitted(linear_model.RidgeClassifier()),
    "lda": lda,
    "knn": knn(1),
    "knn:k=5": knn(5),
    "soft-kmeans": soft_kmeans,
}


def example_bank(path, unit_length):
    """128 of the example's dimensions, which keeps the references quick."""
    with np.load(EXAMPLE) as bank:
        features, labels = bank["features"][:, :128].astype(np.float32), bank["labels"]
    if unit_length:
        features /= np.linalg.norm(features, axis=1, keepdims=True)
    np.savez(path, features=features, labels=labels)
    return features.astype(float), labels


def episodes_of(path, features, labels):
    """Each episode's shots and queries, class by class, with classes numbered from 0."""
    with path.open() as file:
        lines = [(int(r["episode"]), int(r["row"]), r["role"]) for r in csv.DictReader(file)]
    for episode in sorted({line[0] for line in lines}):
        parts = []
        for role in ("support", "query"):
            rows = np.array([row for e, row, r in lines if e == episode and r == role])
            rows = rows[np.argsort(labels[rows], kind="stable")]
            parts += [features[rows], np.unique(labels[rows], return_inverse=True)[1]]
        yield parts


def true_accuracy(label, x, y, queries, truth):
    right = label(x, y, queries) == truth
    return np.mean([right[truth == c].mean() for c in np.unique(truth)])


def leave_one_out(label, x, y):
    members = [rows for c in np.unique(y) if len(rows := np.flatnonzero(y == c)) > 1]
    right = []
    for fold in range(max(map(len, members))):
        held = [rows[fold % len(rows)] for rows in members]
        right.append(label(np.delete(x, held, axis=0), np.delete(y, held), x[held]) == y[held])
    return np.mean(right)


@pytest.mark.parametrize("unit_length", [False, True])
@pytest.mark.parametrize(("ways", "sampler"), [(5, "uniform"), (2, "uneven"), (6, "uneven")])
def test_true_accuracy_and_loo_match_the_references(tmp_path, ways, sampler, unit_length):
    features, labels = example_bank(tmp_path / "bank.npz", unit_length)
    job = ["--bank", tmp_path / "bank.npz", "--ways", ways, "--shots", 3, "--queries", 20]
    job += ["--episodes", 5, "--sampler", sampler]
    run("catalogue", *job, "--output", tmp_path / "episodes.csv")
    episodes = list(episodes_of(tmp_path / "episodes.csv", features, labels))
    flags = ["--classifiers", ",".join(REFERENCES), "--estimators", "loo"]
    result = sweep(tmp_path / "out.nc", *job, *flags)
    for name, label in REFERENCES.items():
        found = result.sel(classifier=name)
        expected = [true_accuracy(label, *episode) for episode in episodes]
        assert np.abs(found.true_accuracy.values.ravel() - expected).mean() <= 0.002, name
        expected = [leave_one_out(label, x, y) for x, y, _, _ in episodes]
        loo = found.predicted_accuracy.values.ravel()
        np.testing.assert_allclose(loo, expected, atol=1e-6, err_msg=name)
