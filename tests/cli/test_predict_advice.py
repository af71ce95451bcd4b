"""predict gives advice with its odds, or says that the shots cannot tell."""

import re

import numpy as np
import pytest
from harness import gaussian_bank, run_json
from test_predict import prose, save


@pytest.fixture(scope="module")
def support(tmp_path_factory):
    path = tmp_path_factory.mktemp("advice") / "support.npz"
    gaussian_bank(path, classes=5, rows=5, dimensions=32, separation=0.55)
    return path


def forecast(*arguments):
    return run_json("predict", *arguments)["estimates"]["fewcast"]


def test_every_figure_lies_in_its_interval(support):
    found = forecast(support)
    figures = [
        *zip(found["per_class"], found["per_class_interval"]),
        *((point["accuracy"], point["interval"]) for point in found["curve"]),
        (found["ceiling"], found["ceiling_interval"]),
    ]
    assert len(figures) > 10
    assert all(0 <= low < value < high <= 1 for value, (low, high) in figures)
    assert (found["target_probability"], found["advice"]) == (None, None)


def test_the_targets_probability_agrees_with_the_interval(support):
    found = forecast(support)
    targets = [found["interval"][0], found["accuracy"], found["interval"][1]]
    odds = [forecast(support, "--target", f"{each:.9f}")["target_probability"] for each in targets]
    assert odds == pytest.approx([0.95, 0.5, 0.05], abs=1e-3)


def test_labels_are_counted_for_picked_and_for_random_rows(support):
    target = f"{forecast(support)['accuracy']:.4f}"
    found = forecast(support, "--target", target)
    advice = found["advice"]
    assert advice["shots"] > found["shots_for_target"]
    assert advice["labels_by_class"] == 5 * (advice["shots"] - 5)
    draws = np.random.default_rng(0).integers(5, size=(2000, 40 * int(advice["shots"])))
    fewest = np.min([(draws == c).cumsum(axis=1) for c in range(5)], axis=0)
    drawn = 1 + (fewest >= advice["shots"] - 5).argmax(axis=1)
    assert advice["labels_at_random"] == pytest.approx(drawn.mean(), rel=0.02, abs=1)
    assert (
        "A probability of 80 % takes about {shots} shots a class: {labels_by_class} more to label "
        "if you can pick each row's class, and about {labels_at_random} if rows come at random"
    ).format(**advice) in prose("predict", support, "--target", target)
    skewed = forecast(support, "--target", target, "--priors", "1,1,1,1,0.2")["advice"]
    assert skewed["labels_at_random"] > 2 * skewed["labels_by_class"]


@pytest.mark.parametrize(
    "flags", ["", "--estimators fewcast", "--estimators paper", "--classifiers all", "--unlabelled"]
)
def test_shots_at_chance_say_so_first_and_get_no_advice(tmp_path, flags):
    features, labels = gaussian_bank(tmp_path / "noise.npz", 5, 25, dimensions=64, separation=0)
    shot = np.arange(len(labels)) % 25 < 5
    words = ["predict", save(tmp_path / "s.npz", features[shot], labels[shot]), *flags.split()]
    if flags == "--unlabelled":
        words.append(save(tmp_path / "p.npz", features[~shot], labels[~shot]))
    words += ["--target", 0.3]
    found, text = run_json(*words), prose(*words)
    assert found["near_chance"]
    assert "cannot be told from chance" in found["warnings"][0]
    assert text.startswith("These shots cannot be told from chance")
    for advice in ("Target", "more to label", "With more shots", "best bet", "mislabelled"):
        assert advice not in text
    for each in found.get("classifiers", {"ncm": found}).values():
        if answer := each["estimates"].get("fewcast"):
            assert (
                answer["advice"] is answer["shots_for_target"] is answer["target_reachable"] is None
            )
    if "fewcast" in found["estimates"]:
        assert found["estimates"]["fewcast"]["interval"][0] <= 0.2


def test_near_copies_are_told_and_count_once(support, tmp_path):
    bank = np.load(support)
    copies = np.tile(bank["features"], (3, 1))
    copies += 0.02 * np.random.default_rng(0).standard_normal(copies.shape)
    found = run_json("predict", save(tmp_path / "c.npz", copies, np.tile(bank["labels"], 3)))
    plain = run_json("predict", support)
    assert (found["near_copies"], plain["near_copies"]) == (50, 0)
    named = re.match(
        r"50 of the 75 shots are near-copies .*rows (\d+) and (\d+)", found["warnings"][0]
    )
    assert abs(int(named[1]) - int(named[2])) in (25, 50)
    accuracies = [each["estimates"]["fewcast"]["accuracy"] for each in (found, plain)]
    assert accuracies[0] == pytest.approx(accuracies[1], abs=0.02)


def test_a_suspect_has_its_probability(tmp_path):
    features, labels = gaussian_bank(tmp_path / "clean.npz", classes=4, rows=10, separation=3)
    labels[27] = 0
    path = save(tmp_path / "bad.npz", features, labels)
    (suspect,) = run_json("predict", path)["suspects"]
    assert 0.8 < suspect["probability"] <= 1
    assert "probability of a wrong label" in prose("predict", path)
    assert run_json("predict", path, "--chosen", 27)["suspects"] == []


@pytest.mark.parametrize(
    ("shots", "shown"), [([200, 1, 1, 1, 1], False), ([1] * 5, False), ([9, 9, 9, 9, 1], True)]
)
def test_figures_that_pass_over_single_shots_are_missing_or_say_so(tmp_path, shots, shown):
    features, labels = gaussian_bank(tmp_path / "all.npz", classes=5, rows=200, separation=1)
    shot = np.arange(len(labels)) % 200 < np.array(shots)[labels]
    path = save(tmp_path / "s.npz", features[shot], labels[shot])
    found, text = run_json("predict", path), prose("predict", path)
    figures = [found["estimates"][name]["accuracy"] for name in ("loo", "loo-single")]
    assert [each is not None for each in [*figures, found["davies_bouldin"]]] == [shown] * 3
    assert ("loo:" in text) == ("without the classes of one shot" in text) == shown


def test_the_answer_leads_with_the_forecast_and_explains_the_rest(support):
    text = prose("predict", support)
    assert text.startswith("Expected accuracy")
    assert "9 times in 10" in text
    _, others = text.split("Other methods, for comparison only")
    assert text.count("paper:") == others.count("paper:") == 1
    assert "from the paper's Gaussian model" in others
