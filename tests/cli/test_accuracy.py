"""`fewcast` and `fewcast+cal` against the truth, on data that the weights were not fitted to.

The example bank was in the fit. The real banks here are of the data sets that tools/fit/fit.py
keeps out of it, and tools/fit simulates nothing like those of `made_bank`.
"""

import numpy as np
import pytest
from harness import SHARED, gaussian_bank, known_shortfall, needs_shared, run, sweep
from pins import FORMAT_1

RIVALS = ["paper", "projected-shared", "projected-isotropic", "loo"]
REAL_BANKS = ["caltech101-resnet18", "m10-minilm"]
CLASSIFIERS = [
    *("cosine", "logistic", "logistic-balanced", "ridge", "lda", "knn", "soft-kmeans"),
    *("logistic:C=0.316", "knn:k=5"),
]
CLASSES, ROWS = 60, 80


def word_counts(generator):
    """Documents of 10 to 40 words, from a Zipf law of which each class stresses other words."""
    frequencies = np.exp(1.2 * generator.standard_normal((CLASSES, 400))) / np.arange(5, 405)
    frequencies /= frequencies.sum(axis=1, keepdims=True)
    counts = [generator.multinomial(generator.integers(10, 41, ROWS), f) for f in frequencies]
    return np.sqrt(counts)


def rectified_clusters(generator):
    """Classes of three clusters each, seen through two random layers with ReLU."""
    centres = generator.standard_normal((CLASSES, 1, 24))
    centres = centres + 0.7 * generator.standard_normal((CLASSES, 3, 24))
    values = centres[:, generator.integers(3, size=ROWS)]
    values = values + 0.8 * generator.standard_normal(values.shape)
    for width in (128, 256):
        values = np.maximum(0, values @ generator.standard_normal((values.shape[-1], width)))
    return values


@pytest.fixture(scope="module", params=[word_counts, rectified_clusters])
def made_bank(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("made") / "bank.npz"
    features = request.param(np.random.default_rng(0)).reshape(CLASSES * ROWS, -1)
    np.savez(path, features=features.astype(np.float32), labels=np.arange(CLASSES).repeat(ROWS))
    return path


def real_bank(name):
    return SHARED / "banks" / "more" / f"{name}.npz"


def score(folder, bank, estimators, *options, ways=5, shots="2,3,5,10", episodes=300):
    arguments = ["--bank", bank, "--ways", ways, "--shots", shots, "--episodes", episodes, *options]
    result = sweep(
        folder / "result.nc", *arguments, "--estimators", ",".join(estimators), "--force"
    )
    return result.squeeze(["bank", "ways"])


def over_best_rival(result, name):
    ratio = result.mape.sel(estimator=name) / result.mape.sel(estimator=RIVALS).min("estimator")
    return float(np.exp(np.log(ratio).mean()))


def coverage(result, name):
    one = result.sel(estimator=name)
    inside = (one.interval_low <= one.true_accuracy) & (one.true_accuracy <= one.interval_high)
    return float(inside.mean())


def calibrate(folder, bank, *options):
    path = folder / "bank.cal.nc"
    arguments = ["--bank", bank, "--shots", "1,2,3,5,10", "--episodes", 400, *options]
    run("calibrate", *arguments, "--estimators", "fewcast", "--output", path, "--quiet")
    return path


def test_it_beats_the_best_rival_on_made_banks(tmp_path, made_bank):
    result = score(tmp_path, made_bank, ["fewcast", *RIVALS])
    assert over_best_rival(result, "fewcast") < 1


def test_the_interval_covers_made_banks(tmp_path, made_bank):
    assert 0.85 <= coverage(score(tmp_path, made_bank, ["fewcast"]), "fewcast") <= 0.95


@pytest.fixture(scope="module")
def real_results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    return {name: score(folder, real_bank(name), ["fewcast", *RIVALS]) for name in REAL_BANKS}


@needs_shared
def test_it_beats_the_best_rival_on_real_banks(real_results):
    for name, result in real_results.items():
        assert over_best_rival(result, "fewcast") < 1, name
        assert coverage(result, "fewcast") >= 0.85, name
    # What docs/accuracy.md found by leaving data sets out of the fit.
    ratios = [over_best_rival(result, "fewcast") for result in real_results.values()]
    assert np.exp(np.log(ratios).mean()) <= 0.90


@needs_shared
@pytest.mark.parametrize(
    "name", [pytest.param(REAL_BANKS[0], marks=known_shortfall("it covers 97 %")), REAL_BANKS[1]]
)
def test_the_interval_is_not_too_wide_on_real_banks(real_results, name):
    assert coverage(real_results[name], "fewcast") <= 0.95


@pytest.fixture(scope="module", params=["uniform", "uneven"])
def by_classifier(request, tmp_path_factory):
    """Each classifier's results on the real banks."""
    folder = tmp_path_factory.mktemp("classifiers")
    options = ["--classifiers", ",".join(CLASSIFIERS), "--sampler", request.param]
    results = [
        score(folder, real_bank(name), ["fewcast", "loo"], *options, episodes=100)
        for name in REAL_BANKS
    ]
    return {name: [result.sel(classifier=name) for result in results] for name in CLASSIFIERS}


@needs_shared
def test_it_beats_loo_for_every_classifier(by_classifier):
    for name, own in by_classifier.items():
        ratios = [r.mape.sel(estimator="fewcast") / r.mape.sel(estimator="loo") for r in own]
        assert np.exp(np.log(ratios).mean()) <= 0.85, name
        assert np.mean([coverage(r, "fewcast") for r in own]) >= 0.85, name


@needs_shared
@known_shortfall("with the easy bank as one of two, it covers up to 97 %")
def test_no_classifier_has_too_wide_an_interval(by_classifier):
    for name, own in by_classifier.items():
        assert np.mean([coverage(r, "fewcast") for r in own]) <= 0.95, name


def assert_each_cell_is_covered(result):
    for shots in result.shots.values:
        assert coverage(result.sel(shots=shots), "fewcast") >= 0.8, shots


def relabelled(bank, path, share):
    """Deals that share of the labels at random."""
    features, labels = (np.load(bank)[key] for key in ("features", "labels"))
    generator = np.random.default_rng(1)
    moved = np.flatnonzero(generator.random(len(labels)) < share)
    labels[moved] = generator.permutation(labels[moved])
    np.savez(path, features=features, labels=labels)
    return path


@pytest.mark.parametrize("ways", [5, 20])
def test_the_interval_holds_with_shuffled_labels(tmp_path, made_bank, ways):
    bank = relabelled(made_bank, tmp_path / "shuffled.npz", 1)
    assert_each_cell_is_covered(score(tmp_path, bank, ["fewcast"], ways=ways, shots="2,3,5,10,20"))


def test_the_interval_holds_with_rare_wrong_labels(tmp_path):
    gaussian_bank(tmp_path / "clean.npz", classes=12, rows=1500, dimensions=48, separation=2)
    bank = relabelled(tmp_path / "clean.npz", tmp_path / "wrong.npz", 0.01)
    assert_each_cell_is_covered(score(tmp_path, bank, ["fewcast"], shots="20,50,100,200"))


def test_the_interval_holds_at_fifty_ways(tmp_path, made_bank):
    result = score(tmp_path, made_bank, ["fewcast"], ways=50, shots="2,5,10,20", episodes=60)
    assert_each_cell_is_covered(result)


def test_a_calibration_of_release_1_0_0_is_as_good_as_a_new_one(tmp_path):
    """It was fitted to the estimates of the release's weights."""
    bank, stored, new = FORMAT_1 / "bank.nc", FORMAT_1 / "bank.cal.nc", tmp_path / "new.cal.nc"
    job = ["--bank", bank, "--preprocess", "center,l2", "--ways", 3, "--shots", "2,5"]
    run("calibrate", *job, "--estimators", "fewcast", "--output", new, "--quiet")
    old, fresh = (
        score(
            tmp_path, bank, ["fewcast+cal", "fewcast"], "--calibration", path, ways=3, shots="2,5"
        )
        for path in (stored, new)
    )
    ours = old.sel(estimator="fewcast+cal")
    assert (ours.mape < old.mape.sel(estimator="fewcast")).all()
    assert (ours.mape <= 1.05 * fresh.mape.sel(estimator="fewcast+cal")).all()
    assert coverage(old, "fewcast+cal") >= 0.85


@pytest.fixture(scope="module")
def few_queries_covered(tmp_path_factory, made_bank):
    folder = tmp_path_factory.mktemp("few")
    return coverage(score(folder, made_bank, ["fewcast"], "--queries", 3, shots="20"), "fewcast")


def test_the_interval_allows_for_few_queries(few_queries_covered):
    assert few_queries_covered >= 0.85


@known_shortfall("15 queries allow few accuracies, and it covers 97.3 and 99 %")
def test_the_interval_is_not_too_wide_for_few_queries(few_queries_covered):
    assert few_queries_covered <= 0.97


@pytest.mark.parametrize("options", [["--sampler", "uneven"], ["--preprocess", "center,l2"]])
def test_no_cell_is_much_worse_than_its_best_rival(tmp_path, made_bank, options):
    mape = score(tmp_path, made_bank, ["fewcast", *RIVALS], *options, shots="2,5,30").mape
    best = mape.sel(estimator=RIVALS).min("estimator")
    assert (mape.sel(estimator="fewcast") <= 1.15 * best + 0.1).all()


def test_a_calibration_serves_other_classes_from_one_shot_up(tmp_path):
    bank = tmp_path / "bank.npz"
    gaussian_bank(bank, classes=120, rows=60)
    options = [
        "--classes",
        "60:119",
        "--calibration",
        calibrate(tmp_path, bank, "--classes", "0:59"),
    ]
    names = ["fewcast+cal", "fewcast", "constant"]
    result = score(tmp_path, bank, names, *options, shots="1,2,4,10")
    ours, plain, constant = (result.mape.sel(estimator=name) for name in names)
    assert np.isnan(plain.sel(shots=1))
    assert (ours < constant).all()
    assert ours.sel(shots=2) < 0.9 * plain.sel(shots=2)
    assert 0.85 <= coverage(result, "fewcast+cal") <= 0.96


@pytest.fixture(scope="module")
def calibrated_half(tmp_path_factory):
    """Half the classes of a real bank, with a calibration on the others."""
    folder, bank = tmp_path_factory.mktemp("halves"), real_bank("caltech101-resnet18")
    options = ["--classes", "13:25", "--calibration", calibrate(folder, bank, "--classes", "0:12")]
    names = ["fewcast+cal", "constant", "db", *RIVALS]
    return score(folder, bank, names, *options, shots="1,2,3,5,10")


@needs_shared
@pytest.mark.parametrize("shots", [1, 2, 3, 5, 10])
def test_a_calibration_on_real_classes_beats_constant_and_db(calibrated_half, shots):
    mape = calibrated_half.mape.sel(shots=shots)
    assert mape.sel(estimator="fewcast+cal") < mape.sel(estimator=["constant", "db"]).min()


@needs_shared
def test_a_calibration_on_real_classes_beats_the_best_rival(calibrated_half):
    assert over_best_rival(calibrated_half.sel(shots=[2, 3, 5, 10]), "fewcast+cal") <= 0.72


@pytest.mark.parametrize(("dimensions", "separation"), [(512, 0.31), (64, 0.22)])
def test_isotropic_classes_are_not_mistaken_for_real_ones(tmp_path, dimensions, separation):
    """One is easy in many dimensions, and one near chance. The fit had others like them."""
    bank = tmp_path / "bank.npz"
    gaussian_bank(bank, classes=12, rows=120, dimensions=dimensions, separation=separation)
    result = score(tmp_path, bank, ["fewcast", "loo"], shots="3,5,10", episodes=200)
    error = result.predicted_accuracy.sel(estimator="fewcast") - result.true_accuracy
    # Near chance, three shots still read high: docs/accuracy.md lists that failure.
    assert (abs(error.median("episode").sel(shots=[5, 10])) < 0.06).all()
    assert (
        result.mape.sel(estimator="fewcast") <= 1.15 * result.mape.sel(estimator="loo") + 0.1
    ).all()
    assert coverage(result, "fewcast") >= 0.8
