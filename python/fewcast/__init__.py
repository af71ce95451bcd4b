"""Predict a few-shot classifier's accuracy from its few labelled examples."""

from fewcast import _library, plot
from fewcast._classify import Classification, classify
from fewcast._errors import FewcastError, FewcastWarning, InputError, Stopped
from fewcast._features import Bank, example_bank, load
from fewcast._predict import predict, rank
from fewcast._prediction import (
    Advice,
    Confusion,
    Difference,
    Measured,
    Prediction,
    Suspect,
    Unlabelled,
)
from fewcast._sweep import Progress, calibrate, sweep

__version__: str = _library.version()

__all__ = [
    "Advice",
    "Bank",
    "Classification",
    "Confusion",
    "Difference",
    "FewcastError",
    "FewcastWarning",
    "InputError",
    "Measured",
    "Prediction",
    "Progress",
    "Stopped",
    "Suspect",
    "Unlabelled",
    "calibrate",
    "classify",
    "example_bank",
    "load",
    "plot",
    "predict",
    "rank",
    "sweep",
]
