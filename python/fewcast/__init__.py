"""Predict a few-shot classifier's accuracy from its few labelled examples."""

from fewcast import _library, plot
from fewcast._errors import FewcastError, FewcastWarning, InputError, Stopped
from fewcast._features import Bank, example_bank, load
from fewcast._predict import Confusion, Measured, Prediction, Suspect, predict, rank
from fewcast._sweep import Progress, calibrate, sweep

__version__: str = _library.version()

__all__ = [
    "Bank",
    "Confusion",
    "FewcastError",
    "FewcastWarning",
    "InputError",
    "Measured",
    "Prediction",
    "Progress",
    "Stopped",
    "Suspect",
    "calibrate",
    "example_bank",
    "load",
    "plot",
    "predict",
    "rank",
    "sweep",
]
