"""Kills sweeps at random moments and checks that each ends with the bits of an unbroken one.

FEWCAST=build/fewcast python3 tests/soak/kills.py --kills 200
"""

import argparse
import collections
import importlib
import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
harness = importlib.import_module("harness")
sweeps = importlib.import_module("sweeps")


def soak(folder, kills, seconds, generator):
    job, unbroken = sweeps.lasting_job(folder, seconds)
    victims = collections.Counter()
    results = 0
    while sum(victims.values()) < kills:
        output = folder / f"{results}.nc"
        while sum(victims.values()) < kills:
            victim = sweeps.kill_at_random(output, job, generator)
            if not victim:
                break
            victims[victim] += 1
        ranks = generator.choice([None, 2, 3])
        harness.assert_identical(harness.sweep(output, *job, ranks=ranks), unbroken)
        assert [path.name for path in folder.glob(f"{output.name}*")] == [output.name]
        output.unlink()
        results += 1
        print(
            f"{results} results identical after kills of {dict(sorted(victims.items()))}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=1.0, help="the job's length on one core")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        soak(Path(folder), arguments.kills, arguments.seconds, random.Random(arguments.seed))


if __name__ == "__main__":
    main()
