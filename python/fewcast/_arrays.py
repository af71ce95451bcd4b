"""Arrays, tensors, data frames and labels of any type, as the C library takes them."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewcast._errors import InputError

VECTOR_COLUMNS = ("embedding", "embeddings", "features", "feature", "vector", "x")
LABEL_COLUMNS = ("label", "labels", "class_name", "class", "category", "target", "y")
INDEX_COLUMNS = ("", "id", "idx", "index", "row", "unnamed: 0", "__index_level_0__")


def plain(value: Any) -> Any:
    """A PyTorch tensor or a sparse matrix as a NumPy array; anything else as it is."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        narrow = value.is_floating_point() and value.element_size() < 4
        return (value.float() if narrow else value).numpy()
    return value.toarray() if hasattr(value, "toarray") else value


def as_numbers(values: Any) -> NDArray[Any]:
    """float32 where that loses nothing, else float64."""
    values = plain(values)
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        raise InputError("the features have masked values")
    if isinstance(values, (list, tuple)) or is_vector_column(values):
        values = [plain(row) for row in values]
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"found {array.dtype}")
        narrow = np.can_cast(array.dtype, np.float32)
        return np.ascontiguousarray(array, np.float32 if narrow else np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"the features must be rows of numbers, all one length: {error}") from None


def is_vector_column(values: Any) -> bool:
    if getattr(values, "dtype", None) != np.dtype(object) or np.ndim(values) != 1:
        return False
    return any(np.ndim(plain(cell)) > 0 for cell in values)


def label_of(value: Any, row: int) -> Hashable:
    value = plain(value)
    if isinstance(value, (np.ndarray, np.generic)) and value.dtype.kind not in "mM":
        if value.size != 1:
            raise InputError(f"row {row} has {value.size} labels; for one-hot rows use argmax")
        value = value.item()
    try:
        missing = value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value
        missing = True
    if missing:
        raise InputError(f"row {row} has no label")
    label: Hashable = tuple(value) if isinstance(value, list) else value
    return label


def label_text(label: Hashable) -> str:
    if isinstance(label, bytes):
        label = label.decode(errors="backslashreplace")
    if isinstance(label, numbers.Real) and not isinstance(label, bool) and label % 1 == 0:
        label = int(label)
    return str(label).replace("\0", "\\0").encode(errors="backslashreplace").decode()


class Names:
    """Gives each label a name of its own, and each name its label back."""

    def __init__(self) -> None:
        self.by_label: dict[Hashable, str] = {}
        self.by_name: dict[str, Hashable] = {}

    def add(self, label: Hashable) -> str:
        if label not in self.by_label:
            name = label_text(label)
            while name in self.by_name:  # 1 and "1" are two classes
                name += "'"
            self.by_label[label], self.by_name[name] = name, label
        return self.by_label[label]

    def of_rows(self, labels: Any) -> list[str]:
        labels = plain(labels)
        if hasattr(labels, "columns"):
            labels = labels.to_numpy()
        if hasattr(labels, "to_pylist"):
            labels = labels.to_pylist()
        if isinstance(labels, (str, bytes)) or not np.iterable(labels):
            raise InputError(f"expected one label a row, found {labels!r}")
        return [self.add(label_of(label, row)) for row, label in enumerate(labels)]

    def name(self, label: Hashable) -> str:
        return self.by_label.get(label, label_text(label))

    def label(self, name: str) -> Hashable:
        return self.by_name.get(name, name)


def listing(names: Sequence[Any]) -> str:
    return ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")


def named_column(columns: Mapping[Any, Any], name: Any) -> Any:
    if name not in columns:
        raise InputError(f"there is no column {name!r} among {listing(list(columns))}")
    return name


def find_label_column(columns: Mapping[Any, Any]) -> Any:
    """None without a candidate. Several must group the rows alike, as numbers and names do."""
    found = [name for known in LABEL_COLUMNS for name in columns if str(name).lower() == known]
    found = [name for name in found if np.ndim(columns[name]) == 1]
    if found and str(found[-1]).lower() == "y" and "x" in map(str.lower, map(str, columns)):
        found = found[:-1] or found  # beside x and a label, y is a coordinate
    cells = [list(map(str, columns[name])) for name in found]
    if any(len(set(column)) != len(set(zip(*cells))) for column in cells):
        raise InputError(f"the labels could be in {listing(found)}: name their column")
    return found[0] if found else None


def table_features(columns: Mapping[Any, NDArray[Any]], features_key: Any) -> NDArray[Any]:
    if features_key is not None:
        return as_numbers(columns[named_column(columns, features_key)])
    vectors = [name for name, cells in columns.items() if cells.ndim > 1 or is_vector_column(cells)]
    vectors = [name for name in vectors if str(name).lower() in VECTOR_COLUMNS] or vectors
    if len(vectors) > 1:
        raise InputError(f"the features could be in {listing(vectors)}: name their column")
    if vectors:
        return as_numbers(columns[vectors[0]])
    names = [name for name in columns if str(name).lower() not in INDEX_COLUMNS]
    others = [name for name in names if not holds_numbers(columns[name])]
    if others or not names:
        raise InputError(f"the columns {listing(others or list(columns))} are not features")
    return as_numbers(np.column_stack([columns[name] for name in names]))


def holds_numbers(cells: NDArray[Any]) -> bool:
    if cells.dtype.kind == "O":
        return not any(isinstance(cell, (str, bytes)) for cell in cells)
    return cells.dtype.kind in "biuf"


def split_table(
    columns: Mapping[Any, NDArray[Any]], label_column: Any = None, features_key: Any = None
) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """The features and, if the table has them, the labels."""
    if label_column is None:
        label_column = find_label_column(columns)
    labels = None if label_column is None else columns[named_column(columns, label_column)]
    rest = {
        name: cells
        for name, cells in columns.items()
        if name != label_column and str(name).lower() not in LABEL_COLUMNS[:-1]
    }
    return table_features(rest, features_key), labels


def split_frame(frame: Any, labels: Any, features_key: Any) -> tuple[NDArray[Any], Any]:
    if len(set(frame.columns)) < len(frame.columns):
        # As after concatenating two frames of features.
        frame = frame.set_axis(
            [f"{name} {i}" if twice else name for i, (name, twice) in enumerate(repeats(frame))],
            axis=1,
        )
    columns = {name: frame[name].to_numpy() for name in frame.columns}
    if labels is None or isinstance(labels, (str, int)):
        return split_table(columns, labels, features_key)
    # Labels given apart may be a column of the frame too, which is then no feature.
    own = getattr(labels, "name", None)
    if own in columns and np.array_equal(columns[own], np.asarray(labels)):
        del columns[own]
    rest = {name: cells for name, cells in columns.items() if str(name).lower() != "label"}
    return table_features(rest, features_key), labels


def repeats(frame: Any) -> list[tuple[Any, bool]]:
    return list(zip(frame.columns, frame.columns.duplicated()))


def labelled_rows(
    features: Any, labels: Any, names: Names, features_key: Any = None
) -> tuple[NDArray[Any], list[str]]:
    """A rows x dimensions array, and the name of each row's label."""
    if hasattr(features, "columns"):
        features, labels = split_frame(features, labels, features_key)
    values = as_numbers(features)
    if values.ndim == 3 and labels is None:
        labels = np.repeat(np.arange(len(values)), values.shape[1])
        values = values.reshape(len(labels), values.shape[2])
    if values.ndim != 2:
        raise InputError(f"expected features of shape (rows, dimensions), found {values.shape}")
    if labels is None:
        raise InputError("the features need labels: one a row, or the name of their column")
    row_names = names.of_rows(labels)
    if len(row_names) != len(values):
        raise InputError(f"there are {len(row_names)} labels for {len(values)} rows")
    return values, row_names
