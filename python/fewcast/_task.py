"""One user's task as the library takes it: the support's handle and a config."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from contextlib import ExitStack
from ctypes import c_void_p
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewcast import _library
from fewcast._arrays import Names, as_numbers, plain
from fewcast._errors import InputError
from fewcast._features import is_pair, is_path, native_features, rows_in_memory, typed_labels
from fewcast._options import configured, option_pairs
from fewcast._parquet import is_parquet, read_parquet, read_parquet_ids
from fewcast._tables import find_features, frame_columns


class Task(NamedTuple):
    features: c_void_p
    config: c_void_p
    names: Names
    class_names: list[str]


def saved(stack: ExitStack, name: str, **arrays: Any) -> Path:
    """For an option that the library reads only from a file."""
    path = Path(stack.enter_context(TemporaryDirectory()), f"{name}.npz")
    np.savez(path, **{key: array for key, array in arrays.items() if array is not None})
    return path


def label_column(y: Any, options: Mapping[str, Any]) -> Any:
    named = options.get("label_column") or options.get("labels_key")
    return y if isinstance(y, (str, int)) else named


def rows_alone(source: Any, y: Any, options: Mapping[str, Any]) -> NDArray[Any]:
    """The features of an array, a data frame or a (features, labels) pair, without their labels."""
    if is_pair(source) and np.ndim(plain(source[0])) > 1:
        source = source[0]
    if hasattr(source, "columns"):
        column = getattr(y, "name", label_column(y, options))
        source = find_features(frame_columns(source), options.get("features_key"), column)
    values = as_numbers(source)
    if values.ndim == 3:
        values = values.reshape(-1, values.shape[2])
    if values.ndim != 2:
        raise InputError(f"expected rows of shape (rows, dimensions), found {values.shape}")
    return values


def saved_bank(
    stack: ExitStack, name: str, bank: tuple[Any, Any], names: Names, options: Mapping[str, Any]
) -> Path:
    values, row_names = rows_in_memory(*bank, names, options, may_be_missing=True)
    return saved(stack, name, features=values, labels=np.array(row_names))


def as_files(stack: ExitStack, y: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, with files for the arrays of `base` and `join` and for unlabelled Parquet."""
    found = dict(options)
    base, join, unlabelled = (options.get(name) for name in ("base", "join", "unlabelled"))
    if base is not None and not is_path(base):
        if options.get("base_classes") is None:
            found["base"] = saved(stack, "base", features=rows_alone(base, y, options))
        else:
            found["base"] = saved_bank(stack, "base", (base, None), Names(), options)
    if join is not None:
        found["join"] = [
            each if is_path(each) else saved(stack, "join", features=rows_alone(each, y, options))
            for each in ([join] if is_path(join) or hasattr(join, "shape") else join)
        ]
    if unlabelled is not None and is_path(unlabelled) and is_parquet(unlabelled):
        values, _ = read_parquet(unlabelled, options.get("features_key"), None)
        ids = read_parquet_ids(unlabelled)
        found["unlabelled"] = saved(stack, Path(unlabelled).stem, features=values, ids=ids)
    return found


def open_support(
    stack: ExitStack, support: tuple[Any, Any], names: Names, options: Mapping[str, Any]
) -> c_void_p:
    source, labels = support
    if is_path(source) and not is_parquet(source):
        if labels is not None and not is_path(labels):
            row_names = names.of_rows(labels, may_be_missing=True)
            labels = saved(stack, "labels", labels=np.array(row_names))
    elif options.get("join"):
        source, labels = saved_bank(stack, "support", support, names, options), None
        options = {name: options.get(name) for name in ("join", "classes", "drop_duplicates")}
    return stack.enter_context(native_features(source, labels, names, options))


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


def give_unlabelled(stack: ExitStack, config: c_void_p, values: NDArray[Any]) -> None:
    kind = "floats" if values.dtype == np.float32 else "doubles"
    arguments = values.ctypes.data, *values.shape
    try:
        rows = stack.enter_context(
            _library.created(f"unlabelled_from_{kind}", "features_free", *arguments)
        )
    except InputError as error:
        raise InputError(f"the unlabelled rows, of shape {values.shape}: {error}") from None
    _library.call("config_set_unlabelled", config, rows)


def chosen_rows(chosen: Any) -> Any:
    """Positions or a mask as positions; None when there are none."""
    if chosen is None or isinstance(chosen, (str, int)):
        return chosen
    rows = np.asarray(list(plain(chosen)))
    return (np.flatnonzero(rows) if rows.dtype == bool else rows).tolist() or None


def open_task(
    stack: ExitStack,
    command: str,
    support: tuple[Any, Any],
    options: Mapping[str, Any],
    stop: threading.Event,
) -> Task:
    """The handles last until `stack` is closed."""
    options = as_files(stack, support[1], options)
    options["chosen"] = chosen_rows(options.get("chosen"))
    priors = options.pop("priors", None)
    in_memory = None if is_path(options.get("unlabelled")) else options.pop("unlabelled", None)
    pairs = list(option_pairs(command, options))
    names = Names()
    reading = {name: value for name, value in options.items() if name != "classifier"}
    features = open_support(stack, support, names, reading)
    class_names = _library.strings("features_class_name", features)
    if not names.by_name:
        names.of_rows(typed_labels(class_names))
    pairs += option_pairs(command, {"priors": priors_in_order(priors, class_names, names)})
    config = stack.enter_context(configured(pairs))
    if in_memory is not None:
        give_unlabelled(stack, config, rows_alone(in_memory, support[1], options))
    asks_to_stop = _library.STOP(lambda _context: stop.is_set())
    stack.callback(id, asks_to_stop)  # keeps the callback alive
    _library.call("config_set_stop", config, asks_to_stop, None)
    return Task(features, config, names, class_names)
