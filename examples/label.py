"""Stands in for a person who labels rows of the example bank, and prints them as CSV.

    python3 examples/label.py 3 >shots.csv                    three rows of each class
    python3 examples/label.py advice.json >>shots.csv         the rows that --label-next advised

It needs only Python's standard library.
"""

from __future__ import annotations

import csv
import json
import struct
import sys
import zipfile
from pathlib import Path

BANK = Path(__file__).with_name("fashion-resnet18.npz")
DIMENSIONS, CLASSES = 512, 10


def array_bytes(name: str) -> bytes:
    with zipfile.ZipFile(BANK) as bank:
        return bank.read(f"{name}.npy").split(b"\n", 1)[1]  # a line of text comes first


def read_labels() -> list[str]:
    text = array_bytes("class_names").decode("utf-32-le")
    width = len(text) // CLASSES
    names = [text[start : start + width].rstrip("\0") for start in range(0, len(text), width)]
    return [names[number] for (number,) in struct.iter_unpack("<i", array_bytes("labels"))]


def main(request: str) -> None:
    labels, features = read_labels(), array_bytes("features")
    out = csv.writer(sys.stdout, lineterminator="\n")
    if request.isdigit():
        out.writerow(["label", *(f"x{j}" for j in range(DIMENSIONS))])
        rows = []
        for name in dict.fromkeys(labels):
            rows += [row for row, label in enumerate(labels) if label == name][: int(request)]
    else:
        rows = json.loads(Path(request).read_text())["label_next"]
    vector = struct.Struct(f"<{DIMENSIONS}e")
    out.writerows([labels[row], *vector.unpack_from(features, row * vector.size)] for row in rows)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
