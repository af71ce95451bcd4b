"""What release 1.0.0 computed and stored for the jobs of pins.py still holds.

Later releases may add variables, attributes and fields, but not change or remove any.
"""

from itertools import product

import numpy as np
import pins
import pytest
import xarray
from harness import run

RECORDS = pins.load_records()

# Tolerances are shares of the pinned value, or of 1 where that is smaller. With the portable
# kernels and other OpenBLAS core types, the release's own values moved by less than 1e-6.
ROUNDING = 1e-5
# The exception is the estimators that use MDS, past five ways. There rounding can turn a choice of
# pivot, and with it the draws: 3 of 400 tasks moved, by up to 0.0017. The median task must not.
TURNED = 5e-3
# Scores magnify a change of the predictions. MAPE is in per cent of a true accuracy, and a
# correlation divides by the spread of a few episodes.
MAGNIFIED = {"mape": 100, "mape_ci95": 100, "correlation": 100}
# Ratios of counts.
EXACT = {"true_accuracy"}


def assert_close(found, pinned, tolerance, where):
    found, pinned = np.asarray(found, float), np.asarray(pinned, float)
    assert found.shape == pinned.shape, where
    scale = np.where(np.isfinite(pinned), np.maximum(1, abs(pinned)), 1)
    np.testing.assert_allclose(found / scale, pinned / scale, 0, tolerance, err_msg=where)


def assert_holds(found, pinned, where):
    """`found` has all that `pinned` has."""
    if isinstance(pinned, dict):
        assert not set(pinned) - set(found), f"{where} lost {set(pinned) - set(found)}"
        for key in pinned:
            assert_holds(found[key], pinned[key], f"{where}.{key}")
    elif isinstance(pinned, list):
        assert len(found) == len(pinned), where
        for index, item in enumerate(pinned):
            assert_holds(found[index], item, f"{where}[{index}]")
    elif isinstance(pinned, float):
        assert found is not None, where
        assert_close(found, pinned, ROUNDING, where)
    else:
        assert found == pinned, where


def assert_same_values(name, found, pinned):
    variable = pinned[name]
    if not variable["type"].startswith("float") or name in EXACT:
        np.testing.assert_array_equal(found, variable["values"], err_msg=name)
        return
    factor = MAGNIFIED.get(name, 1)
    dimensions = variable["dimensions"].split()
    if "estimator" not in dimensions:
        assert_close(found, variable["values"], factor * ROUNDING, name)
        return
    found, expected = (xarray.Variable(dimensions, v) for v in (found, variable["values"]))
    assert found.shape == expected.shape, name
    most_ways = np.max(pinned["episode_ways"]["values"], axis=(0, 2))
    estimators = pinned["estimator"]["values"]
    for (e, estimator), (w, ways) in product(enumerate(estimators), enumerate(most_ways)):
        new, old = (values.isel(estimator=e, ways=w).values for values in (found, expected))
        may_turn = estimator.startswith(("paper", "projected")) and ways > 5
        where = f"{name} of {estimator} at {ways} ways"
        assert_close(new, old, factor * (TURNED if may_turn else ROUNDING), where)
        if name == "predicted_accuracy":
            assert np.median(np.nan_to_num(abs(new - old))) <= ROUNDING, where


@pytest.mark.parametrize("job", pins.FILES)
def test_file(tmp_path, job):
    found, pinned = pins.record(job, tmp_path), RECORDS[job]
    assert found["model"] == pinned["model"]
    assert_holds(found["attributes"], pinned["attributes"], "attributes")
    assert not set(pinned["variables"]) - set(found["variables"])
    for name, variable in pinned["variables"].items():
        declared = {key: variable[key] for key in ("dimensions", "type", "attributes")}
        assert_holds(found["variables"][name], declared, name)
        assert_same_values(name, found["variables"][name]["values"], pinned["variables"])


@pytest.mark.parametrize("job", [*pins.ANSWERS, *pins.TEXTS])
def test_printed(tmp_path, job):
    assert_holds(pins.record(job, tmp_path), RECORDS[job], job)


def test_the_gram_jobs_take_different_paths(tmp_path):
    pins.link_inputs(tmp_path)
    for job, has_none in (("gram", False), ("no-gram", True)):
        sizing = run(*pins.FILES[job].split(), "--dry-run", cwd=tmp_path).stdout
        assert ("Gram matrices 0 B" in sizing) == has_none
