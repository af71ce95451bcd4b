"""Arrays, tensors and labels of any type, as the C library takes them."""

from __future__ import annotations

import numbers
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewcast._errors import InputError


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
    """None when it is missing."""
    value = None if value is np.ma.masked else plain(value)
    if isinstance(value, (np.ndarray, np.generic)) and value.dtype.kind not in "mM":
        if value.size != 1:
            raise InputError(f"row {row} has {value.size} labels; for one-hot rows use argmax")
        value = value.item()
    try:
        missing = value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value
        missing = True
    if missing:
        return None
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

    def of_rows(self, labels: Any, *, may_be_missing: bool = False) -> list[str]:
        """A missing label has the empty name."""
        labels = plain(labels)
        if hasattr(labels, "columns"):
            labels = labels.to_numpy()
        if hasattr(labels, "to_pylist"):
            labels = labels.to_pylist()
        if isinstance(labels, (str, bytes)) or not np.iterable(labels):
            raise InputError(f"expected one label a row, found {labels!r}")
        found = [label_of(label, row) for row, label in enumerate(labels)]
        row_names = ["" if label is None else self.add(label) for label in found]
        if not may_be_missing and "" in row_names:
            raise InputError(f"row {row_names.index('')} has no label")
        return row_names

    def name(self, label: Hashable) -> str:
        return self.by_label.get(label, label_text(label))

    def label(self, name: str) -> Hashable:
        return self.by_name.get(name, name)


def labelled_rows(
    features: Any, labels: Any, names: Names, *, may_be_missing: bool = False
) -> tuple[NDArray[Any], list[str]]:
    """A rows x dimensions array, and the name of each row's label."""
    values = as_numbers(features)
    if values.ndim == 3 and labels is None:
        labels = np.repeat(np.arange(len(values)), values.shape[1])
        values = values.reshape(len(labels), values.shape[2])
    if values.ndim != 2:
        raise InputError(f"expected features of shape (rows, dimensions), found {values.shape}")
    if labels is None:
        raise InputError("the features need labels: one a row, or the name of their column")
    row_names = names.of_rows(labels, may_be_missing=may_be_missing)
    if len(row_names) != len(values):
        raise InputError(f"there are {len(row_names)} labels for {len(values)} rows")
    return values, row_names
