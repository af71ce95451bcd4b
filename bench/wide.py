#!/usr/bin/env python3
"""Times one very wide episode on several numbers of ranks, and reports each one's peak memory."""

import argparse
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import usage


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    accuracy: float


def write_support(path: Path, ways: int, shots: int, dimensions: int, separation: float) -> None:
    """Gaussian classes of unequal spread, with the falling spectrum of real features."""
    generator = np.random.default_rng(0)
    spectrum = np.arange(1, dimensions + 1) ** -0.35
    means = separation * spectrum * generator.standard_normal((ways, 1, dimensions))
    spreads = generator.uniform(0.75, 1.25, (ways, 1, 1))
    noise = generator.standard_normal((ways, shots, dimensions), dtype=np.float32)
    features = (means + spreads * spectrum * noise).reshape(ways * shots, dimensions)
    np.savez(path, features=features.astype(np.float32), labels=np.arange(ways).repeat(shots))


def measure(command: list[str], estimator: str) -> Run:
    used = usage.measure(command)
    accuracy = json.loads(used.output)["estimates"][estimator]["accuracy"]
    return Run(used.seconds, used.cpu_seconds, used.peak_bytes, accuracy)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fewcast", help="the program")
    parser.add_argument("--ways", type=int, default=5000)
    parser.add_argument("--shots", type=int, default=5)
    parser.add_argument("--dimensions", type=int, default=512)
    parser.add_argument("--separation", type=float, default=0.35, help="of means, over spread")
    parser.add_argument("--estimator", default="projected-isotropic")
    parser.add_argument("--mds", default="smacof")
    parser.add_argument("--draws", default="10000")
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--local", action="store_true", help="run the local solver too")
    parser.add_argument("--mpirun", default="mpirun")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    solvers = [("scalapack", ranks) for ranks in options.ranks]
    if options.local:
        solvers.append(("local", 1))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "support.npz"
        write_support(path, options.ways, options.shots, options.dimensions, options.separation)
        print("solver     ranks  seconds  speed-up  cores used  peak MB a rank  accuracy")
        first: Run | None = None
        for solver, ranks in solvers:
            command = [options.mpirun, "-n", str(ranks), options.fewcast, "predict", str(path)]
            command += ["--estimators", options.estimator, "--solver", solver, "--json"]
            command += ["--mds", options.mds, "--draws", options.draws]
            run = measure(command, options.estimator)
            first = first or run
            print(
                f"{solver:9} {ranks:6} {run.seconds:8.1f} {first.seconds / run.seconds:9.2f} "
                f"{run.cpu_seconds / run.seconds:11.2f} {run.peak_bytes / 1e6:15.0f} "
                f"{run.accuracy:9.4f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
