"""The ScaLAPACK solver against the local one."""

import numpy as np
import pytest
from harness import gaussian_bank, run, run_json, sweep

MODELS = [
    f"{distance}-{covariance}"
    for distance in ("naive", "paper", "projected")
    for covariance in ("identity", "shared", "isotropic", "full")
]
DRAWS = 20_000
# Each solver has the precision of 5 x DRAWS plain draws; this is four deviations of a difference.
TOLERANCE = 4 * np.sqrt(2 * 0.25 / (5 * DRAWS))
COMMON = ["--estimators", ",".join(MODELS), "--draws", DRAWS]


def uneven_bank(path, classes, dimensions, seed=0):
    """Classes of unequal spread in unequal directions, so that all the models differ."""
    generator = np.random.default_rng(seed)
    labels = np.repeat(np.arange(classes), 20)
    scales = generator.uniform(0.3, 1.2, (classes, 1)) * generator.uniform(0.2, 2, dimensions)
    means = 3.5 / np.sqrt(dimensions) * generator.standard_normal((classes, dimensions))
    noise = generator.standard_normal((len(labels), dimensions))
    np.savez(path, features=(means[labels] + scales[labels] * noise).astype("f4"), labels=labels)
    return path


@pytest.fixture(scope="module")
def around_the_block(tmp_path_factory):
    """Blocks have 32 rows. The first bank has more ways than features, the second mostly fewer."""
    folder = tmp_path_factory.mktemp("joint")
    job = [*COMMON, "--ways", "2,31,32,33,65", "--shots", 3, "--episodes", 1]
    for dimensions in (8, 32):
        job += ["--bank", uneven_bank(folder / f"d{dimensions}.npz", 70, dimensions)]
    return job, sweep(folder / "local.nc", *job, "--solver", "local")


def assert_agree(joint, local, tolerance=TOLERANCE):
    np.testing.assert_allclose(joint.true_accuracy, local.true_accuracy, atol=1e-6)
    found, expected = joint.predicted_accuracy.values, local.predicted_accuracy.values
    np.testing.assert_allclose(found, expected, atol=tolerance)
    assert not np.array_equal(found, expected, equal_nan=True), "the same solver ran twice"


@pytest.mark.parametrize("ranks", [1, 2, 4, 6])
def test_agrees_with_the_local_solver(tmp_path, around_the_block, ranks):
    job, local = around_the_block
    joint = sweep(tmp_path / "joint.nc", *job, "--solver", "scalapack", ranks=ranks)
    assert np.isfinite(joint.predicted_accuracy).all()
    assert_agree(joint, local, TOLERANCE * np.sqrt(5 / 2))  # two ways get 2 x DRAWS in all
    assert_agree(joint.isel(ways=slice(1, None)), local.isel(ways=slice(1, None)))


@pytest.mark.parametrize(
    "options",
    [
        ["--ways", 40, "--shots", "1,2", "--mds", "classical"],
        ["--ways", 70, "--shots", "2,5", "--sampler", "uneven"],
        ["--ways", 300, "--shots", 2],
    ],
    ids=["classical", "one-shot classes and more shots than features", "many near rivals"],
)
def test_agrees_on_other_kinds_of_episode(tmp_path, options):
    job = ["--bank", uneven_bank(tmp_path / "bank.npz", 300, 6), *COMMON, *options, "--episodes", 1]
    local = sweep(tmp_path / "local.nc", *job, "--solver", "local")
    assert_agree(sweep(tmp_path / "joint.nc", *job, "--solver", "scalapack", ranks=2), local)


def test_long_strides_end_where_plain_smacof_does(tmp_path):
    draws = 200_000
    job = ["--bank", uneven_bank(tmp_path / "bank.npz", 210, 50), "--ways", 210, "--shots", 2]
    job += ["--estimators", "projected-isotropic", "--draws", draws, "--episodes", 1]
    local = sweep(tmp_path / "local.nc", *job, "--solver", "local")
    joint = sweep(tmp_path / "joint.nc", *job, "--solver", "scalapack")
    assert_agree(joint, local, TOLERANCE * np.sqrt(DRAWS / draws))


def accuracies(path, *options, **launch):
    answer = run_json("predict", path, *COMMON, *options, **launch)
    return np.array([answer["estimates"][name]["accuracy"] for name in MODELS], dtype=float)


def save(path, shots):
    classes, count, _ = shots.shape
    labels = np.repeat(np.arange(classes), count)
    np.savez(path, features=shots.reshape(classes * count, -1).astype("f4"), labels=labels)
    return path


@pytest.mark.parametrize("ranks", [None, 3])
def test_predict_solves_jointly(tmp_path, ranks):
    path = tmp_path / "support.npz"
    gaussian_bank(path, classes=40, rows=4, dimensions=12, separation=1)
    joint = accuracies(path, "--solver", "scalapack", ranks=ranks)
    local = accuracies(path, "--solver", "local")
    np.testing.assert_allclose(joint, local, atol=TOLERANCE)
    assert not np.array_equal(joint, local)


@pytest.mark.parametrize("dimensions", [4, 100])
def test_coincident_classes_share_their_score(tmp_path, dimensions):
    generator = np.random.default_rng(1)
    apart = 1000 * generator.standard_normal((35, 1, dimensions))
    twice = np.tile(apart + generator.standard_normal((35, 3, dimensions)), (2, 1, 1))
    found = accuracies(save(tmp_path / "twice.npz", twice), "--solver", "scalapack", ranks=2)
    np.testing.assert_allclose(found, 0.5, atol=TOLERANCE)


def test_equal_means_give_chance(tmp_path):
    shots = np.tile(np.random.default_rng(2).standard_normal((1, 3, 5)), (10, 1, 1))
    found = accuracies(save(tmp_path / "equal.npz", shots), "--solver", "scalapack", ranks=2)
    np.testing.assert_allclose(found, 0.1, atol=1e-12)


def test_a_simplex_has_one_eigenvalue(tmp_path):
    corners = 4 * np.eye(40, 41)[:, None, :]
    shots = corners + np.array([-1, 1])[None, :, None] * np.eye(41)[40]
    path = save(tmp_path / "simplex.npz", shots)
    joint = accuracies(path, "--solver", "scalapack", ranks=4)
    np.testing.assert_allclose(joint, accuracies(path, "--solver", "local"), atol=TOLERANCE)


def test_davies_bouldin_of_many_classes(tmp_path):
    shots = np.random.default_rng(3).standard_normal((600, 3, 8)).astype("f4").astype(float)
    means = shots.mean(axis=1)
    radii = np.linalg.norm(shots - means[:, None], axis=2).mean(axis=1)
    distances = np.linalg.norm(means[:, None] - means, axis=2) + np.diag(np.full(600, np.inf))
    expected = ((radii[:, None] + radii) / distances).max(axis=1).mean()
    answer = run_json("predict", save(tmp_path / "many.npz", shots), "--estimators", "loo")
    assert answer["davies_bouldin"] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("options", "joint"),
    [
        (["--ways", 100, "--episodes", 1], False),
        (["--ways", 1000, "--episodes", 1], True),
        (["--ways", 1000, "--episodes", 100], False),
        (["--ways", 6000, "--episodes", 100], True),
        (["--ways", 6000, "--episodes", 1, "--estimators", "loo"], False),
        (["--ways", 6000, "--episodes", 1, "--solver", "local"], False),
    ],
)
def test_the_job_chooses_the_solver(tmp_path, options, joint):
    gaussian_bank(tmp_path / "bank.npz", classes=6000, rows=3, dimensions=64)
    job = ["sweep", "--bank", tmp_path / "bank.npz", "--shots", 2, "--min-queries", 1, *options]
    if "--estimators" not in options:
        job += ["--estimators", "paper"]
    done = run(*job, "--output", tmp_path / "out.nc", "--dry-run")
    assert ("ScaLAPACK" in done.stdout) == joint


def test_two_distant_groups_keep_their_fine_structure(tmp_path):
    generator = np.random.default_rng(4)
    shots = generator.standard_normal((80, 1, 6)) + 0.6 * generator.standard_normal((80, 3, 6))
    shots[:40, :, 0] += 1000
    path = save(tmp_path / "groups.npz", shots)
    joint = accuracies(path, "--solver", "scalapack", ranks=2)
    np.testing.assert_allclose(joint, accuracies(path, "--solver", "local"), atol=TOLERANCE)
