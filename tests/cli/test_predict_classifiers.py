"""predict --classifiers, and paired comparisons."""

import numpy as np
import pytest
from harness import gaussian_bank, refused, run, run_json
from test_predict import prose, save

ALL = ["ncm", "cosine", "logistic", "logistic-balanced", "ridge", "lda", "knn", "soft-kmeans"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Four classes under one loud direction of noise, which ruins plain distances."""
    folder = tmp_path_factory.mktemp("classifiers")
    features, labels = gaussian_bank(folder / "all.npz", classes=4, rows=150, separation=0.9)
    features += 3 * np.random.default_rng(1).standard_normal((len(labels), 1))
    shot = np.arange(len(labels)) % 150 < 30
    return {
        "support": save(folder / "support.npz", features[shot], labels[shot]),
        "test": save(folder / "test.npz", features[~shot], labels[~shot]),
        "rows": (features[shot], labels[shot]),
        "further": (features[~shot], labels[~shot]),
    }


@pytest.fixture(scope="module")
def compared(data):
    flags = ["--classifiers", "all", "--test", data["test"], "--target", 0.9]
    return run_json("predict", data["support"], *flags)


def forecast(found):
    return found["estimates"]["fewcast"]


def test_each_classifier_has_a_whole_answer_that_the_others_do_not_change(data, compared):
    assert list(compared["classifiers"]) == ALL
    flags = ["predict", data["support"], "--target", 0.9]
    plain = run_json(*flags)
    assert not {"classifiers", "recommended", "unlabelled", "label_next"} & set(plain)
    assert (
        compared["estimates"] == compared["classifiers"]["ncm"]["estimates"] == plain["estimates"]
    )
    for name, each in compared["classifiers"].items():
        assert forecast(each) == forecast(run_json(*flags, "--classifiers", name))
        assert np.shape(forecast(each)["per_class_interval"]) == (4, 2)
        assert len(forecast(each)["curve"]) > 5
        assert 0 < each["estimates"]["loo"]["accuracy"] <= 1
        assert (each["estimates"]["paper"]["accuracy"] is None) == (name != "ncm")
        assert each["unconverged_fits"] == 0


def test_a_fit_for_each_shot_is_made_only_when_asked_for(data, compared):
    assert compared["classifiers"]["logistic"]["estimates"]["loo-single"]["accuracy"] is None
    flags = ["--classifiers", "logistic", "--estimators", "loo-single"]
    assert run_json("predict", data["support"], *flags)["estimates"]["loo-single"]["accuracy"] > 0.5


def test_the_recommendation_is_the_highest_forecast_and_proves_good(compared):
    classifiers = compared["classifiers"]
    best = classifiers[compared["recommended"]]
    for each in classifiers.values():
        behind = each["behind_best"]
        gap = forecast(best)["accuracy"] - forecast(each)["accuracy"]
        assert behind["accuracy"] == pytest.approx(gap)
        assert behind["interval"][0] <= behind["accuracy"] <= behind["interval"][1]
        assert gap >= 0
        assert behind["paired"]
        assert behind["distinct"] == (behind["probability"] >= 0.9)
    assert classifiers["ncm"]["behind_best"]["distinct"]
    assert best["test"]["accuracy"] > classifiers["ncm"]["test"]["accuracy"] + 0.1


def test_each_is_measured_by_its_own_labels(data, compared):
    (shots, shot_labels), (rows, labels) = data["rows"], data["further"]
    nearest = shot_labels[((rows[:, None] - shots) ** 2).sum(axis=2).argmin(axis=1)]
    means = np.array([shots[shot_labels == c].mean(axis=0) for c in range(4)])
    cosines = rows @ (means / np.linalg.norm(means, axis=1, keepdims=True)).T
    for name, decisions in {"knn": nearest, "cosine": cosines.argmax(axis=1)}.items():
        measured = compared["classifiers"][name]["test"]["accuracy"]
        assert measured == pytest.approx((decisions == labels).mean())


def test_the_words_say_whether_the_shots_tell_them_apart(data):
    flags = ["predict", data["support"], "--classifiers"]
    assert "Use lda: the shots tell it from the other." in prose(*flags, "ncm,lda")
    assert run_json(*flags, "ncm,lda")["recommended_distinct"]
    twins = "logistic,logistic-balanced"  # the same classifier while the shots are even
    assert "is the best bet, but the shots cannot tell it from" in prose(*flags, twins)
    assert not run_json(*flags, twins)["recommended_distinct"]


def test_names_stay_as_typed_and_any_estimators_get_a_recommendation(data):
    flags = ["--classifiers", "ncm,logistic:C=0.50", "--estimators", "loo"]
    found = run_json("predict", data["support"], *flags)
    assert list(found["classifiers"]) == ["ncm", "logistic:C=0.50"]
    assert found["recommended"] == "logistic:C=0.50"
    assert list(found["estimates"]) == ["loo"]


def test_estimators_of_nearest_class_mean_are_missing_with_one_message(data):
    flags = ["--classifiers", "ridge,ncm,lda", "--estimators", "fewcast,paper,naive"]
    found = run_json("predict", data["support"], *flags)
    (message,) = found["warnings"]
    assert "paper" in message
    missing = [
        each["estimates"]["paper"]["accuracy"] is None for each in found["classifiers"].values()
    ]
    assert missing == [True, False, True]
    assert "logistic-balanced" in refused("predict", data["support"], "--classifiers", "svm")


def test_fits_that_do_not_converge_are_reported(data):
    name = "logistic:iterations=1"
    found = run_json("predict", data["support"], "--classifiers", f"logistic,{name}")
    counts = [each["unconverged_fits"] for each in found["classifiers"].values()]
    assert counts[0] == 0 < counts[1]
    (warning,) = found["warnings"]
    assert f"{counts[1]} fits of {name} did not converge" in warning
    flags = ["--unlabelled", data["test"], "--classifier", name, "--output", "-"]
    assert "did not converge" in run("classify", data["support"], *flags).stderr


def test_dear_folds_are_merged_and_that_is_told(tmp_path):
    gaussian_bank(tmp_path / "many.npz", classes=6, rows=200, dimensions=200, separation=0.15)
    flags = ["predict", tmp_path / "many.npz", "--classifiers", "logistic,ncm"]
    logistic, ncm = run_json(*flags)["classifiers"].values()
    assert 10 <= logistic["merged_folds"] < 200
    assert ncm["merged_folds"] is None


def test_a_classifier_that_needs_a_batch_says_so(data):
    flags = ["predict", data["support"], "--classifiers"]
    assert "holds for a large batch" in prose(*flags, "soft-kmeans")
    assert run_json(*flags, "soft-kmeans")["recommended_for_single_rows"] is None
    assert run_json(*flags, "soft-kmeans,ncm,lda")["recommended_for_single_rows"] == "lda"
    with_rows = [*flags, "soft-kmeans", "--unlabelled", data["test"]]
    assert run_json(*with_rows)["recommended_for_single_rows"] == "soft-kmeans"
    assert "batch" not in prose(*with_rows)


def test_the_words_show_each_figure_that_there_is(data, tmp_path):
    flags = ["predict", data["support"], "--classifiers", "ncm,lda", "--estimators", "paper,loo"]
    ncm, lda = (each["estimates"] for each in run_json(*flags)["classifiers"].values())
    text = prose(*flags)
    assert text.startswith(f"Expected accuracy: {100 * lda['loo']['accuracy']:.1f} %, by loo.")
    assert f"{100 * ncm['paper']['accuracy']:.1f} %" in text

    one = save(tmp_path / "one.npz", data["rows"][0][::30], data["rows"][1][::30])
    flags = ["predict", one, "--classifiers", "ncm,cosine", "--test", data["test"]]
    text = prose(*flags)
    assert "highest forecast" not in text
    assert f"{100 * run_json(*flags)['classifiers']['cosine']['test']['accuracy']:.1f} %" in text


def test_uneven_shots_warn_of_an_unbalanced_logistic_regression(tmp_path):
    features, labels = gaussian_bank(tmp_path / "all.npz", 6, 60, dimensions=64, separation=0.6)
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    place = np.arange(len(labels)) % 60
    uneven = place < np.array([3, 8, 3, 8, 4, 12])[labels]
    support = save(tmp_path / "uneven.npz", features[uneven], labels[uneven])
    (warning,) = run_json("predict", support)["warnings"]
    assert "unbalanced logistic regression" in warning
    assert "weighs the classes equally" in warning
    test = save(tmp_path / "test.npz", features[~uneven], labels[~uneven])
    found = run_json(
        "predict", support, "--test", test, "--classifiers", "logistic,logistic-balanced"
    )
    plain, balanced = (each["test"]["accuracy"] for each in found["classifiers"].values())
    assert plain < balanced - 0.05
    assert (found["recommended"], found["warnings"]) == ("logistic-balanced", [])
    even = save(tmp_path / "even.npz", features[place < 5], labels[place < 5])
    assert run_json("predict", even)["warnings"] == []
    assert "with the classes weighed equally" in prose("predict", even)


def test_encoders_and_preprocessings_are_compared_in_pairs(data, tmp_path):
    features, labels = data["rows"]
    quiet = save(tmp_path / "quiet.npz", features - features.mean(axis=1, keepdims=True), labels)
    found = run_json("predict", data["support"], quiet)
    assert [each["name"] for each in found["ranking"]] == ["quiet", "support"]
    assert found["distinct"]
    assert "Use quiet" in prose("predict", data["support"], quiet)

    alike = run_json("predict", quiet, "--preprocess", "center", quiet, "--preprocess", "none")
    behind = alike["ranking"][1]["behind_best"]
    assert behind["paired"]
    assert not alike["distinct"]
    assert np.ptp(behind["interval"]) < np.ptp(forecast(alike["ranking"][0])["interval"])

    other_items = save(tmp_path / "other.npz", features[::-1], labels[::-1])
    assert not run_json("predict", quiet, other_items)["ranking"][1]["behind_best"]["paired"]


def test_the_page_draws_the_comparison(data):
    page = run("predict", data["support"], "--classifiers", "ncm,lda", "--html", "-").stdout
    assert "points behind" in page
    assert "Expected accuracy and its 90 % interval" in page
