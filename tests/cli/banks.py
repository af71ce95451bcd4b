"""What the tests of the readers share."""

from pathlib import Path

import numpy as np
from harness import ROOT, run

FORMATS = ROOT / "tests" / "data" / "formats"


def small_bank():
    """Features, and a text label for each row."""
    with np.load(FORMATS / "plain.npz") as bank:
        return bank["features"], bank["class_names"][bank["labels"]]


def read_back(folder, path, *options, **process):
    """The features, each row's class name, the class order and the warnings that fewcast finds."""
    output = Path(folder) / "converted.npz"
    done = run("convert", path, *options, "--output", output, "--force", "--quiet", **process)
    with np.load(output) as bank:
        names = bank["class_names"]
        return bank["features"], list(names[bank["labels"]]), list(names), done.stderr


def assert_small_bank(folder, path, *options, warning=None, **process):
    features, labels, _, warnings = read_back(folder, path, *options, **process)
    np.testing.assert_array_equal(features, small_bank()[0])
    assert labels == list(small_bank()[1])
    assert warning in warnings if warning else warnings == ""
