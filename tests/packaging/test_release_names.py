"""The Python names and keywords of release 1.0.0. The lists are never shortened."""

import inspect
import operator

import fewcast
import fewcast.parquet
import numpy as np
import pytest
from pins import FORMAT_1, PINNED, REFITTED, load_records

# Each function's positional parameters, and then its keywords.
FUNCTIONS = {
    "predict": ("X y", "target priors test estimators preprocess calibration seed"),
    "rank": ("encoders y", "test"),
    "sweep": ("bank labels", "ways shots episodes estimators ranks output job launcher progress"),
    "calibrate": ("bank labels", "output ranks job launcher progress"),
    "load": ("path labels", "features_key labels_key label_column join classes drop_duplicates"),
    "example_bank": ("", ""),
    "plot.mape": ("result", "bank ways ax"),
    "plot.predicted_against_true": ("result", "estimator bank ways shots ax"),
    "plot.curve": ("prediction", "ax"),
    "plot.per_class": ("prediction", "ax"),
    "plot.confusion": ("prediction", "ax"),
    "parquet.convert": ("source output", "features_key label_column"),
}
TUPLES = {
    "Bank": "features labels",
    "Confusion": "label taken_for share reverse_share",
    "Suspect": "row label looks_like score",
    "Measured": "accuracy interval per_class rows",
}
PREDICTION = (
    "name estimator accuracy interval estimates classes shots per_class confusion confused_pairs "
    "suspects curve ceiling target shots_for_target measured davies_bouldin warnings "
    "to_json to_html"
)
READING = {"classes": "0:5", "drop_duplicates": True, "features_key": "features"}
PREPROCESSING = {
    "preprocess": ["center", "l2"],
    "base": FORMAT_1 / "bank.nc",
    "base_classes": "0:2",
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_takes_the_same_arguments(name):
    signature = inspect.signature(operator.attrgetter(name)(fewcast))
    positional, keywords = (words.split() for words in FUNCTIONS[name])
    assert list(signature.parameters)[: len(positional)] == positional
    signature.bind(*positional, **dict.fromkeys(keywords))


@pytest.mark.parametrize("name", TUPLES)
def test_a_tuple_has_the_same_fields(name):
    """Callers unpack them, so they cannot even grow."""
    assert getattr(fewcast, name)._fields == tuple(TUPLES[name].split())


def test_the_errors_have_the_same_bases():
    assert issubclass(fewcast.InputError, fewcast.FewcastError)
    assert issubclass(fewcast.InputError, ValueError)
    assert issubclass(fewcast.Stopped, fewcast.FewcastError)
    assert issubclass(fewcast.FewcastWarning, UserWarning)


def test_a_prediction_has_the_same_attributes_and_values():
    found = fewcast.predict(PINNED / "shots.csv", priors=[1, 2, 3, 4], mds="classical", seed=2)
    assert isinstance(found, fewcast.Prediction)
    assert [name for name in PREDICTION.split() if not hasattr(found, name)] == []
    for name, estimate in load_records()["predict-priors"]["estimates"].items():
        if name in REFITTED:
            assert estimate["interval"][0] < found.estimates[name] < estimate["interval"][1]
        else:
            assert found.estimates[name] == pytest.approx(estimate["accuracy"], abs=1e-5)


def test_the_flags_of_predict_are_keywords():
    options = {"name": "mine", "draws": 500, "solver": "local", "labels_key": "labels"}
    found = fewcast.predict(FORMAT_1 / "bank.nc", **READING, **PREPROCESSING, **options)
    assert (found.name, len(found.classes)) == ("mine", 6)


def test_the_flags_of_sweep_and_calibrate_are_keywords(tmp_path):
    options = {
        **READING,
        **PREPROCESSING,
        "name": "mine",
        "ways": 3,
        "shots": [2, 3],
        "episodes": 60,
        "sampler": "uniform",
        "queries": 5,
        "reserve": 6,
        "min_queries": 4,
        "seed": 3,
        "estimators": ["paper"],
        "draws": 500,
        "mds": "classical",
        "solver": "local",
        "force": True,
        "quiet": True,
        "time_limit": "30m",
        "gram_memory": "512M",
    }
    bank = FORMAT_1 / "bank.nc"
    calibration = fewcast.calibrate(bank, output=tmp_path / "cal.nc", **options)
    options["sampler"] = "uneven"
    result = fewcast.sweep(bank, calibration=calibration, shard="1/2", **options)
    assert (result.sampler, result.queries, result.reserve, result.seed) == ("uneven", 5, 6, 3)
    assert (result.draws, result.mds, result.bank.item()) == (500, "classical", "mine")
    assert list(result.episode.values) == list(range(30, 60))


def test_a_sweep_has_the_released_values():
    found = fewcast.sweep(PINNED / "many.nc", catalogue=PINNED / "episodes.csv", estimators="loo")
    pinned = load_records()["catalogue"]["variables"]["true_accuracy"]["values"]
    np.testing.assert_array_equal(found.true_accuracy, pinned)
