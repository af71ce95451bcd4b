#!/usr/bin/env python3
"""What predict and classify cost on a large pool of unlabelled rows, beside reading it.

usage: bench/large_pool.py [--fewcast PROGRAM] [--rows N] [--dimensions N] [--repeats N]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from usage import measure

WAYS, SHOTS = 10, 5


def write_task(folder: Path, rows: int, dimensions: int) -> tuple[str, str]:
    """The support and the pool. The pool has labels so that `inspect` reads it too."""
    generator = np.random.default_rng(0)
    means = 4 / np.sqrt(dimensions) * generator.standard_normal((WAYS, dimensions))
    for name, count in ("support", WAYS * SHOTS), ("pool", rows):
        labels = np.arange(count) % WAYS
        features = generator.standard_normal((count, dimensions), np.float32)
        features += means.astype(np.float32)[labels]
        np.savez(folder / f"{name}.npz", features=features, labels=labels)
    return str(folder / "support.npz"), str(folder / "pool.npz")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fewcast", default=str(Path(__file__).parents[1] / "build" / "fewcast"))
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--dimensions", type=int, default=384)
    parser.add_argument("--repeats", type=int, default=3, help="the least time of so many counts")
    given = parser.parse_args()
    print("| Command | CPU seconds | Times reading | Peak memory |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        support, pool = write_task(Path(folder), given.rows, given.dimensions)
        task = [support, "--unlabelled", pool]
        commands = {
            "Reading (`inspect`)": ["inspect", pool],
            "`predict`": ["predict", *task],
            "`predict --classifiers all`": ["predict", *task, "--classifiers", "all"],
            "`predict --label-next 30`": ["predict", *task, "--label-next", "30"],
            "`classify`": ["classify", *task, "--output", f"{folder}/labels.csv"],
        }
        reading = None
        for name, words in commands.items():
            runs = [measure([given.fewcast, *words, "--quiet"]) for _ in range(given.repeats)]
            seconds = min(run.cpu_seconds for run in runs)
            reading = reading or seconds
            peak = max(run.peak_bytes for run in runs) / 1e6
            print(
                f"| {name} | {seconds:.2f} | {seconds / reading:.1f} | {peak:.0f} MB |", flush=True
            )


if __name__ == "__main__":
    main()
