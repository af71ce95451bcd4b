"""`sweep --query-bank`: shots from one file and queries from another."""

import numpy as np
import pytest
import xarray
from harness import assert_identical, refused, run, sweep
from results import read_csv

NAMES = np.array(["ant", "bee", "cat", "dog", "eel"])
SHOTS, QUERIES = 6, 24
CLASSIFIERS = ["--classifiers", "ncm,ridge,knn"]


def write(path, classes, rows, seed, dimensions=12):
    """In random order, so that the two files number neither rows nor classes alike."""
    generator = np.random.default_rng(seed)
    labels = generator.permutation(np.repeat(classes, rows))
    means = 3 + 0.6 * np.random.default_rng(0).standard_normal((len(NAMES), dimensions))
    features = means[labels] + generator.standard_normal((len(labels), dimensions))
    np.savez(path, features=features.astype(np.float32), labels=NAMES[labels])
    return features.astype(np.float32).astype(float), NAMES[labels]


@pytest.fixture
def files(tmp_path):
    train = write(tmp_path / "train.npz", [1, 2, 3, 4], SHOTS, seed=1)
    test = write(tmp_path / "test.npz", range(5), QUERIES, seed=2)
    return ["--bank", tmp_path / "train.npz", "--query-bank", tmp_path / "test.npz"], train, test


def nearest_mean_accuracy(x, y, queries, truth):
    classes = np.unique(y)
    means = np.array([x[y == c].mean(axis=0) for c in classes])
    said = classes[((queries[:, None] - means) ** 2).sum(axis=2).argmin(axis=1)]
    return np.mean([(said[truth == c] == c).mean() for c in classes])


def listed(path, role):
    rows = {}
    for line in read_csv(path):
        if line["role"] == role:
            rows.setdefault(int(line["episode"]), []).append(int(line["row"]))
    return list(rows.values())


def test_all_rows_are_shots_and_the_queries_get_the_banks_preprocessing(tmp_path, files):
    banks, (x, y), (queries, truth) = files
    job = [*banks, "--ways", 4, "--shots", SHOTS, "--episodes", 1, "--preprocess", "center,l2"]
    done = run("sweep", *job, "--estimators", "none", "--output", tmp_path / "out.nc")
    assert "the bank lacks 1 of its 5 classes, so they are left out: 'ant'" in done.stderr
    result = xarray.load_dataset(tmp_path / "out.nc")
    x, queries = (rows - x.mean(axis=0) for rows in (x, queries))
    x, queries = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (x, queries))
    assert result.true_accuracy.item() == pytest.approx(nearest_mean_accuracy(x, y, queries, truth))
    assert (result.episode_queries.item(), result.attrs["bank_rows"]) == (4 * QUERIES, 4 * SHOTS)


@pytest.mark.parametrize(
    "flags", ["--queries all", "--queries 7", "--sampler uneven", "--sampler disjoint --queries 5"]
)
def test_catalogues_number_the_queries_in_their_own_file(tmp_path, files, flags):
    banks, (x, y), (queries, truth) = files
    job = [*banks, "--ways", 3, "--shots", 2, "--episodes", 3, *flags.split()]
    run("catalogue", *job, "--output", tmp_path / "episodes.csv")
    shots, asked = (listed(tmp_path / "episodes.csv", role) for role in ("support", "query"))
    result = sweep(tmp_path / "out.nc", *job, *CLASSIFIERS)
    expected = [
        nearest_mean_accuracy(x[s], y[s], queries[q], truth[q]) for s, q in zip(shots, asked)
    ]
    np.testing.assert_allclose(result.true_accuracy.sel(classifier="ncm").squeeze(), expected, 1e-6)
    replay = [*banks, "--catalogue", tmp_path / "episodes.csv", *CLASSIFIERS]
    again = sweep(tmp_path / "again.nc", *replay)
    np.testing.assert_array_equal(again.true_accuracy, result.true_accuracy)
    if "disjoint" in flags:
        assert (len(set(np.ravel(shots))), len(set(np.ravel(asked)))) == (3 * 3 * 2, 3 * 3 * 5)


def test_meta_dataset_episodes(tmp_path):
    write(tmp_path / "train.npz", range(5), 1, seed=1)
    write(tmp_path / "test.npz", range(5), QUERIES, seed=2)
    job = ["--bank", tmp_path / "train.npz", "--query-bank", tmp_path / "test.npz"]
    result = sweep(tmp_path / "out.nc", *job, "--sampler", "meta-dataset", "--episodes", 3)
    assert (result.episode_support_size == 5).all() and (result.episode_queries == 50).all()


def test_ranks_and_the_gram_matrix_change_no_bit(tmp_path):
    write(tmp_path / "train.npz", range(5), SHOTS, seed=1, dimensions=256)
    write(tmp_path / "test.npz", range(5), QUERIES, seed=2, dimensions=256)
    job = ["--bank", tmp_path / "train.npz", "--query-bank", tmp_path / "test.npz", *CLASSIFIERS]
    job += ["--ways", "2,4", "--shots", "1:6", "--episodes", 30]
    assert "Gram matrices 0 B" not in run("sweep", *job, "--dry-run").stdout
    other = sweep(tmp_path / "other.nc", *job, "--gram-memory", 0, ranks=3)
    assert_identical(other, sweep(tmp_path / "out.nc", *job))


def test_the_queries_are_part_of_the_jobs_identity(tmp_path, files):
    job = [*files[0], "--ways", 3, "--shots", 2, "--episodes", 2]
    first = sweep(tmp_path / "out.nc", *job)
    (tmp_path / "job.ini").write_text(first.attrs["job"])
    assert_identical(sweep(tmp_path / "again.nc", tmp_path / "job.ini"), first)
    write(tmp_path / "test.npz", range(5), QUERIES, seed=3)
    assert "belongs to another job" in refused("sweep", *job, "--output", tmp_path / "out.nc")


def test_labels_in_a_file_of_their_own(tmp_path, files):
    banks, _, (queries, truth) = files
    np.save(tmp_path / "x.npy", queries.astype(np.float32))
    np.save(tmp_path / "y.npy", truth)
    job = [*banks, "--ways", 3, "--shots", 2, "--episodes", 2]
    apart = ["--query-bank", tmp_path / "x.npy", "--query-labels", tmp_path / "y.npy"]
    assert_identical(sweep(tmp_path / "a.nc", *job, *apart), sweep(tmp_path / "b.nc", *job))


def test_a_query_bank_that_does_not_fit(tmp_path, files):
    job = ["sweep", *files[0], "--shots", 2, "--dry-run"]
    write(tmp_path / "test.npz", range(5), QUERIES, seed=2, dimensions=9)
    assert "test.npz: it has 9 dimensions, but" in refused(*job)
    np.savez(tmp_path / "test.npz", features=files[2][0], labels=np.arange(5 * QUERIES) % 2)
    assert "it has 0 of the bank's 4: it lacks 'bee', 'cat', 'dog', 'eel', and has '0', '1'" in (
        refused(*job)
    )
    np.savez(tmp_path / "test.npz", features=1e20 * files[2][0], labels=files[2][1])
    assert "times the range of the bank's" in refused(*job)
    write(tmp_path / "test.npz", [1, 2, 3], QUERIES, seed=2)
    assert "no row of 1 of the bank's 4 classes: 'eel'" in run(*job, "--ways", 3).stderr
    assert "but 3 of its 4 classes have both" in refused(*job, "--ways", 4)
    assert "one of the inputs" in refused(*job, "--output", tmp_path / "test.npz", "--force")
