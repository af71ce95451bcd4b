"""Figures through matplotlib. Each function draws on `ax`, or on a new figure, and returns it."""

from __future__ import annotations

import math
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from fewcast._errors import InputError, import_extra

if TYPE_CHECKING:
    import xarray

    from fewcast._prediction import Prediction

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MARKERS = "os^Dv<>P"


def _axes(ax: Any, **labels: str) -> Any:
    if ax is None:
        ax = import_extra("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
    ax.set(**labels)
    return ax


def _literal(label: object) -> str:
    """Keeps matplotlib from reading dollar signs as mathematics."""
    return str(label).replace("$", r"\$")


def _pick(result: xarray.Dataset, **wanted: Any) -> tuple[xarray.Dataset, str]:
    """One value of each coordinate, by default its first; and a title that names them."""
    if "classifier" not in result.coords and wanted.pop("classifier") not in (None, "ncm"):
        raise InputError("this result was made without classifiers, so it has only ncm")
    chosen = {
        name: result[name].values.flat[0] if value is None else value
        for name, value in wanted.items()
    }
    title = ", ".join(
        f"{value} {name}" if name in ("ways", "shots") else _literal(value)
        for name, value in chosen.items()
    )
    return result.sel({name: value for name, value in chosen.items() if name in result.dims}), title


def mape(
    result: xarray.Dataset,
    *,
    bank: str | None = None,
    ways: int | None = None,
    classifier: str | None = None,
    ax: Any = None,
) -> Any:
    """Each estimator's MAPE against the shots, with its 95 % interval."""
    cell, title = _pick(result, bank=bank, classifier=classifier, ways=ways)
    ax = _axes(ax, xlabel="Shots a class", ylabel="MAPE (%)", title=title)
    for name, colour, marker in zip(cell["estimator"].values, cycle(COLOURS), cycle(MARKERS)):
        scores = cell.sel(estimator=name)
        if "classifier" in cell.coords and scores["mape"].isnull().all():
            continue
        shots, error, half = (scores[key].values for key in ("shots", "mape", "mape_ci95"))
        ax.plot(shots, error, color=colour, marker=marker, markersize=4, label=name)
        ax.fill_between(shots, error - half, error + half, color=colour, alpha=0.2, linewidth=0)
    ax.set_ylim(bottom=0)
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.legend()
    return ax


def predicted_against_true(
    result: xarray.Dataset,
    *,
    estimator: str | None = None,
    bank: str | None = None,
    ways: int | None = None,
    shots: int | None = None,
    classifier: str | None = None,
    ax: Any = None,
) -> Any:
    """A point for each episode."""
    cell, title = _pick(
        result, estimator=estimator, bank=bank, classifier=classifier, ways=ways, shots=shots
    )
    ax = _axes(ax, xlabel="True accuracy (%)", ylabel="Predicted accuracy (%)", title=title)
    true, predicted = (100 * cell[key].values for key in ("true_accuracy", "predicted_accuracy"))
    ax.scatter(true, predicted, s=8, alpha=0.4, color=COLOURS[0], linewidths=0, rasterized=True)
    ax.axline((true[0], true[0]), slope=1, color="black", linestyle="--", linewidth=1)
    return ax


def _need_forecast(prediction: Prediction) -> None:
    if any(map(math.isnan, prediction.per_class.values())):
        raise InputError("this figure needs an estimate from the estimator fewcast")


def curve(prediction: Prediction, *, ax: Any = None) -> Any:
    """The expected accuracy against the shots, with its ceiling and the target."""
    if not prediction.curve:
        raise InputError("a curve needs the estimator fewcast and a class with two shots")
    ax = _axes(ax, xlabel="Shots a class", ylabel="Expected accuracy (%)", xscale="log")
    accuracy = 100 * np.array(list(prediction.curve.values()))
    ax.plot(list(prediction.curve), accuracy, color=COLOURS[0], marker="o", markersize=4)
    ax.axhline(100 * prediction.ceiling, color="black", linestyle="--", label="ceiling")
    if prediction.target is not None:
        ax.axhline(100 * prediction.target, color=COLOURS[1], linestyle=":", label="target")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.legend()
    return ax


def per_class(prediction: Prediction, *, ax: Any = None) -> Any:
    """The expected accuracy of each class, the weakest on top."""
    _need_forecast(prediction)
    ordered = sorted(prediction.per_class.items(), key=lambda item: -item[1])
    ax = _axes(ax, xlabel="Expected accuracy (%)")
    ax.barh(range(len(ordered)), [100 * share for _, share in ordered], color=COLOURS[0])
    ax.set_yticks(range(len(ordered)), [_literal(label) for label, _ in ordered])
    ax.set_xlim(0, 100)
    return ax


def confusion(prediction: Prediction, *, ax: Any = None) -> Any:
    """Where each class's items are expected to go."""
    if prediction.confusion is None:
        raise InputError("confusions need the estimator fewcast and at most 1,000 classes")
    ax = _axes(ax, xlabel="Taken for", ylabel="True class")
    image = ax.imshow(100 * prediction.confusion, vmin=0, vmax=100, cmap="Blues")
    ax.figure.colorbar(image, ax=ax, label="Share (%)")
    names = [_literal(label) for label in prediction.classes]
    if len(names) <= 40:
        ax.set_xticks(range(len(names)), names, rotation=90)
        ax.set_yticks(range(len(names)), names)
    return ax
