"""Classifiers, query banks and unlabelled rows in `fewcast.sweep`."""

import fewcast
import fewcast.plot
import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier

SMALL = {"ways": 3, "shots": [2, 5], "episodes": 4}


@pytest.fixture(scope="module")
def split():
    """Five rows of each class, and all the others."""
    X, y = fewcast.load(fewcast.example_bank())
    first = np.concatenate([np.flatnonzero(y == label)[:5] for label in np.unique(y)])
    return (X[first], y[first]), (np.delete(X, first, axis=0), np.delete(y, first))


def test_a_protocol_on_arrays_gives_scikit_learns_accuracy(split):
    train, test = split
    job = {"ways": 10, "shots": 5, "episodes": 1, "classifiers": ["ridge"], "estimators": "none"}
    found = fewcast.sweep(*train, query_bank=test[0], query_labels=test[1], **job).true_accuracy
    assert found.item() == pytest.approx(RidgeClassifier().fit(*train).score(*test), abs=0.002)
    both = fewcast.sweep(
        {"a": train, "b": train}, query_bank={"b": test, "a": train}, min_queries=5, **job
    )
    assert both.true_accuracy.squeeze().values.tolist() == [1, found.item()]
    with pytest.raises(fewcast.InputError, match="3 entries, for 2 bank"):
        fewcast.sweep([train, train], query_bank=[test] * 3, **job)


def test_unlabelled_rows_and_figures_by_classifier():
    job = {"classifiers": ["ncm", "knn:k=3"], "estimators": ["paper", "propagation"], **SMALL}
    with pytest.warns(UserWarning, match="missing for knn:k=3"):
        result = fewcast.sweep(fewcast.example_bank(), unlabelled=30, unlabelled_skew=0.5, **job)
    assert result.predicted_accuracy.sel(estimator="propagation").notnull().all()
    (line,) = fewcast.plot.mape(result, classifier="knn:k=3").lines
    expected = result.mape.sel(classifier="knn:k=3", estimator="propagation").squeeze()
    np.testing.assert_array_equal(line.get_ydata(), expected)
    assert "ncm" in fewcast.plot.predicted_against_true(result).get_title()
