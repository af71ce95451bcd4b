#!/usr/bin/env python3
"""Measures how fast fewcast loads large .npy, .pt and CSV files, and in how much memory.

Files are in the page cache, so the disk hides nothing. Times are processor seconds of one thread,
which other work on the machine disturbs less than it does the clock. Each is the best repeat.
"""

import argparse
import json
import os
import struct
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import usage

DIMENSIONS, BLOCK_ROWS = 640, 1000
# Plain reading: the file's bytes into fresh memory, on huge pages, as numpy.load does it.
READ = """
import sys, time, numpy
began = time.process_time()
numpy.fromfile(sys.argv[1], numpy.uint8)
print(time.process_time() - began)
"""


def blocks(count: int) -> Iterator[bytes]:
    """One class each, all different."""
    noise = np.random.default_rng(0).standard_normal((BLOCK_ROWS, DIMENSIONS), dtype=np.float32)
    for index in range(count):
        yield (noise + np.float32(index / count)).astype("<f4").tobytes()


def write_npy(path: Path, classes: int) -> None:
    header = (
        f"{{'descr': '<f4', 'fortran_order': False, 'shape': {classes, BLOCK_ROWS, DIMENSIONS}}}"
    )
    with path.open("wb") as file:
        file.write(b"\x93NUMPY\1\0" + struct.pack("<H", 118) + f"{header:117}\n".encode())
        file.writelines(blocks(classes))


def write_pt(path: Path, classes: int) -> None:
    """What torch.save writes for one tensor, so that the benchmark needs no PyTorch."""

    def integers(*values: int) -> bytes:
        return b"".join(b"\x8a\x08" + struct.pack("<q", value) for value in values)

    size = BLOCK_ROWS * DIMENSIONS
    storage = (
        b"(U\x07storagectorch\nFloatStorage\nU\x010U\x03cpu" + integers(classes * size) + b"tQ"
    )
    view = integers(0, classes, BLOCK_ROWS, DIMENSIONS) + b"\x87" + integers(size, DIMENSIONS, 1)
    pickle = b"\x80\x02ctorch._utils\n_rebuild_tensor_v2\n(" + storage + view + b"\x87\x89}tR."
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("bank/data.pkl", pickle)
        archive.writestr("bank/version", "3\n")
        with archive.open("bank/data/0", "w", force_zip64=True) as member:
            member.writelines(blocks(classes))


def write_csv(path: Path, size: float) -> None:
    """Float32 values as pandas prints them."""
    rows = np.frombuffer(next(blocks(1)), "<f4").reshape(BLOCK_ROWS, DIMENSIONS)
    lines = [",".join(map(str, row)) for row in rows]
    with path.open("w") as file:
        file.write(",".join(f"f{j}" for j in range(DIMENSIONS)) + ",label\n")
        label = 0
        while file.tell() < size:
            file.writelines(f"{line},class {label}\n" for line in lines)
            label += 1


def inspect(fewcast: str, path: Path, *options: str) -> tuple[float, int]:
    """The seconds and peak bytes of the whole process."""
    used = usage.measure([fewcast, "inspect", str(path), *options])
    return used.cpu_seconds, used.peak_bytes


def load(fewcast: str, path: Path) -> float:
    """Keeping one class leaves nothing to do once every row has been read and checked."""
    return inspect(fewcast, path, "--classes", "0")[0]


def measure_binary(fewcast: str, path: Path, classes: int, repeats: int) -> dict[str, float]:
    reads, loads, wholes = [], [], []
    for _ in range(repeats):
        reads.append(float(subprocess.check_output([sys.executable, "-c", READ, path])))
        loads.append(load(fewcast, path))
        wholes.append(inspect(fewcast, path))
    return {
        "gigabytes": path.stat().st_size / 1e9,
        "read_seconds": min(reads),
        "load_seconds": min(loads),
        "load_speed_ratio": min(reads) / min(loads),
        "inspect_speed_ratio": min(reads) / min(seconds for seconds, _ in wholes),
        "memory_ratio": max(peak for _, peak in wholes) / (4 * classes * BLOCK_ROWS * DIMENSIONS),
    }


def measure(
    fewcast: str, gigabytes: float, repeats: int, folder: Path
) -> dict[str, dict[str, float]]:
    classes = max(2, round(gigabytes * 1e9 / (4 * BLOCK_ROWS * DIMENSIONS)))
    path = folder / "bank"
    figures = {}
    for name, write in ("npy", write_npy), ("pt", write_pt):
        write(path, classes)
        figures[name] = measure_binary(fewcast, path, classes, repeats)
        path.unlink()
    write_csv(path, gigabytes * 1e8)
    megabytes = path.stat().st_size / 1e6
    seconds = min(load(fewcast, path) for _ in range(repeats))
    figures["csv"] = {"megabytes": megabytes, "megabytes_per_second": megabytes / seconds}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fewcast", default="build/fewcast", help="the program")
    parser.add_argument(
        "--gigabytes", type=float, default=2, help="of .npy and .pt; CSV is a tenth"
    )
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", help="for the files, which are removed")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads would spin, and be counted
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        figures = measure(options.fewcast, options.gigabytes, options.repeats, Path(folder))
    if options.json:
        print(json.dumps(figures, indent=1))
        return
    for name in "npy", "pt":
        row = figures[name]
        print(
            f"{row['gigabytes']:.1f} GB .{name}: loads in {row['load_seconds']:.2f} s, at "
            f"{row['load_speed_ratio']:.2f} of the speed of plain reading (all of inspect: "
            f"{row['inspect_speed_ratio']:.2f}); peak memory {row['memory_ratio']:.2f} x float32"
        )
    row = figures["csv"]
    print(f"{row['megabytes']:.0f} MB CSV: {row['megabytes_per_second']:.0f} MB/s")


if __name__ == "__main__":
    main()
