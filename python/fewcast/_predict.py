"""The accuracy to expect from one support set."""

from __future__ import annotations

import ctypes
import json
import math
import os
import threading
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewcast import _library
from fewcast._arrays import Names, plain
from fewcast._errors import InputError, warn_caller
from fewcast._features import is_pair, is_path, native_features, typed_labels
from fewcast._options import configured, option_pairs, takes_options

TEXT, JSON, HTML = range(3)
SHARED_WITH_TEST = ("features_key", "labels_key", "label_column", "drop_duplicates")


class Confusion(NamedTuple):
    label: Hashable
    taken_for: Hashable
    share: float
    reverse_share: float


class Suspect(NamedTuple):
    """A shot that looks mislabelled. `row` is its position in the input."""

    row: int
    label: Hashable
    looks_like: Hashable
    score: float


class Measured(NamedTuple):
    """The classifier's accuracy on the test rows, with a 90 % interval."""

    accuracy: float
    interval: tuple[float, float]
    per_class: dict[Hashable, float]
    rows: int


@dataclass(frozen=True, eq=False)
class Prediction:
    """What `predict` found. A missing number is NaN. print() shows it in plain words."""

    name: str
    estimator: str
    accuracy: float
    interval: tuple[float, float]
    estimates: dict[str, float] = field(repr=False)
    classes: list[Hashable] = field(repr=False)
    shots: dict[Hashable, int] = field(repr=False)
    per_class: dict[Hashable, float] = field(repr=False)
    confusion: NDArray[np.float64] | None = field(repr=False)
    confused_pairs: list[Confusion] = field(repr=False)
    suspects: list[Suspect] = field(repr=False)
    curve: dict[int, float] = field(repr=False)
    ceiling: float = field(repr=False)
    target: float | None = field(repr=False)
    shots_for_target: float | None = field(repr=False)
    measured: Measured | None = field(repr=False)
    davies_bouldin: float = field(repr=False)
    warnings: list[str] = field(repr=False)
    _rendered: tuple[str, ...] = field(repr=False)

    def __str__(self) -> str:
        return self._rendered[TEXT].rstrip("\n")

    def to_json(self) -> str:
        """What `fewcast predict --json` prints."""
        return self._rendered[JSON]

    def to_html(self) -> str:
        """The page that `fewcast predict --html` writes."""
        return self._rendered[HTML]


def number(value: float | None) -> float:
    return math.nan if value is None else float(value)


def interval(found: Mapping[str, Any]) -> tuple[float, float]:
    low, high = found.get("interval") or (None, None)
    return number(low), number(high)


def parse(rendered: tuple[str, ...], names: Names) -> Prediction:
    found = json.loads(rendered[JSON])
    estimates, test = found["estimates"], found["test"]
    lead = estimates[found["estimator"]]
    detail: dict[str, Any] = next((each for each in estimates.values() if "curve" in each), {})
    classes = [names.label(name) for name in found["classes"]]

    def by_class(source: Mapping[str, Any]) -> dict[Hashable, float]:
        return dict(zip(classes, map(number, source.get("per_class") or [None] * len(classes))))

    label = names.label
    return Prediction(
        name=found["name"],
        estimator=found["estimator"],
        accuracy=number(lead["accuracy"]),
        interval=interval(lead),
        estimates={name: number(each["accuracy"]) for name, each in estimates.items()},
        classes=classes,
        shots=dict(zip(classes, found["shots"])),
        per_class=by_class(detail),
        confusion=np.array(detail["confusion"], np.float64) if detail.get("confusion") else None,
        confused_pairs=[
            Confusion(label(p["label"]), label(p["taken_for"]), p["share"], p["reverse_share"])
            for p in detail.get("confused_pairs", [])
        ],
        suspects=[
            Suspect(s["row"], label(s["label"]), label(s["looks_like"]), number(s["score"]))
            for s in found["suspects"] or []
        ],
        curve={point["shots"]: point["accuracy"] for point in detail.get("curve") or []},
        ceiling=number(detail.get("ceiling")),
        target=found["target"],
        shots_for_target=(
            math.inf if detail.get("target_reachable") is False else detail.get("shots_for_target")
        ),
        measured=test
        and Measured(number(test["accuracy"]), interval(test), by_class(test), test["rows"]),
        davies_bouldin=number(found["davies_bouldin"]),
        warnings=found["warnings"],
        _rendered=rendered,
    )


def render(prediction: ctypes.c_void_p, output: int) -> str:
    arguments = ctypes.byref(prediction), 1, output
    with _library.created("prediction_render", "string_free", *arguments) as text:
        return ctypes.string_at(text).decode(errors="replace")


def priors_in_order(priors: Any, class_names: list[str], names: Names) -> Any:
    """A mapping or a pandas Series by label becomes a list; anything else stays."""
    if not hasattr(priors, "items"):
        return plain(priors)
    weights = {names.name(label): weight for label, weight in priors.items()}
    for name in weights.keys() - set(class_names):
        raise InputError(f"priors: there is no class {name!r}")
    for name in set(class_names) - weights.keys():
        raise InputError(f"priors: the class {name!r} has no weight")
    return [weights[name] for name in class_names]


def run(
    support: tuple[Any, Any], test: Any, options: Mapping[str, Any], stop: threading.Event
) -> Prediction:
    names = Names()
    reading = {name: value for name, value in options.items() if name != "priors"}
    with native_features(*support, names, reading) as features:
        class_names = _library.strings("features_class_name", features)
        if not names.by_name:
            names.of_rows(typed_labels(class_names))
        priors = priors_in_order(options["priors"], class_names, names)
        asks_to_stop = _library.STOP(lambda _context: stop.is_set())
        with configured(option_pairs("predict", {**options, "priors": priors})) as config:
            _library.call("config_set_stop", config, asks_to_stop, None)
            with _library.created("predict", "prediction_free", features, config) as prediction:
                if test is not None:
                    measure(prediction, test, support, names, options)
                return parse(tuple(render(prediction, kind) for kind in (TEXT, JSON, HTML)), names)


def measure(
    prediction: ctypes.c_void_p,
    test: Any,
    support: tuple[Any, Any],
    names: Names,
    options: Mapping[str, Any],
) -> None:
    source, labels = test if is_pair(test) else (test, None)
    if labels is None and hasattr(source, "columns") and isinstance(support[1], (str, int)):
        labels = support[1]
    shared = {name: options.get(name) for name in SHARED_WITH_TEST}
    with native_features(source, labels, names, shared) as rows:
        _library.check("prediction_test", prediction, rows)


@takes_options("predict")
def predict(
    X: Any,
    y: Any = None,
    *,
    target: float | None = None,
    priors: Mapping[Any, float] | Sequence[float] | str | None = None,
    test: Any = None,
    estimators: Sequence[str] | str | None = None,
    preprocess: Sequence[str] | str | None = None,
    calibration: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    **options: Any,
) -> Prediction:
    """The accuracy to expect from the nearest-class-mean classifier of these labelled vectors.

    X: an array, tensor or data frame with a row a shot; a (classes, shots, dimensions) array; or
        a file.
    y: one label of any hashable type a row; a data frame's column; or a file's labels file.
    target: an accuracy, to learn the shots a class that give it (infinite when none do).
    priors: how common each class is, by label or in class order; or "shots".
    test: further rows to measure the accuracy on, as (X, y) or a file.

    The other options are the flags of `fewcast predict`, with underscores for dashes:
    """
    options.update(
        target=target,
        priors=priors,
        estimators=estimators,
        preprocess=preprocess,
        calibration=calibration,
        seed=seed,
    )
    prediction = _library.interruptibly(lambda stop: run((X, y), test, options, stop))
    warn_caller(prediction.warnings)
    return prediction


@takes_options("predict", but=["name"])
def rank(
    encoders: Mapping[str, Any] | Sequence[str | os.PathLike[str]],
    y: Any = None,
    *,
    test: Mapping[str, Any] | None = None,
    **options: Any,
) -> list[Prediction]:
    """Predicts for the same items under each encoder, and puts the most accurate first.

    `encoders` maps names to what `predict` takes as X, or lists files. `test` maps the same
    names to each encoder's test rows.
    """
    if not isinstance(encoders, Mapping):
        if is_path(encoders) or not all(map(is_path, encoders)):
            raise InputError("expected a mapping of names to features, or a list of files")
        encoders = {os.fsdecode(path): path for path in encoders}
    if test is not None and (not isinstance(test, Mapping) or test.keys() != encoders.keys()):
        raise InputError(f"test must map each of {list(encoders)} to its own rows")
    found = [
        predict(X, y, name=name, test=test and test[name], **options)
        for name, X in encoders.items()
    ]
    return sorted(found, key=lambda each: math.inf if math.isnan(each.accuracy) else -each.accuracy)
