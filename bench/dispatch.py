#!/usr/bin/env python3
"""Measures what rank 0 spends on each block, and models a sweep on many ranks from it."""

import argparse
import json
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

import netCDF4

ESTIMATORS = (
    "paper-identity,paper-shared,paper-isotropic,paper-full,"
    "projected-shared,projected-isotropic,naive-shared,loo"
)
SHOTS = range(2, 51)


def time_result_writing(words: list[str], output: Path) -> float:
    """Runs a sweep and returns how long its result took, from its first byte to its rename."""
    partial = Path(f"{output}.fewcast-partial")
    journal = Path(f"{output}.journal")
    began = None
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not output.exists():
            # The empty file of that name, with which a sweep tries its output, comes earlier.
            if began is None and partial.exists() and journal.exists() and journal.stat().st_size:
                began = time.monotonic()
            time.sleep(0.002)
        ended = time.monotonic()
    if process.returncode != 0 or began is None:
        raise SystemExit(f"could not time {shlex.join(words)}")
    return ended - began


def measure(fewcast: str, launcher: list[str], episodes: int, folder: Path) -> dict[str, float]:
    """The costs of the benchmark's workload, as rank 0 itself recorded them."""
    bank, output = folder / "bank.nc", folder / "out.nc"
    subprocess.run([fewcast, "synth", "--output", bank, "--quiet"], check=True, capture_output=True)
    job = [fewcast, "sweep", "--bank", str(bank), "--ways", "5", "--episodes", str(episodes)]
    job += ["--shots", f"{SHOTS[0]}:{SHOTS[-1]}", "--estimators", ESTIMATORS, "--quiet"]
    sizing = subprocess.run([*job, "--dry-run"], check=True, capture_output=True, text=True).stdout
    blocks = int(re.findall(r"blocks +([\d,]+)", sizing)[0].replace(",", ""))
    writing = time_result_writing([*launcher, *job, "--output", str(output)], output)
    with netCDF4.Dataset(output) as result:
        if result.gathered_blocks == 0:
            raise SystemExit("the launcher must start at least two ranks")
        return {
            "gathered_blocks": int(result.gathered_blocks),
            "tasks_a_block": episodes * len(SHOTS) / blocks,
            "bytes_a_block": output.stat().st_size / blocks,
            "compute_seconds_a_block": float(result.core_seconds) / blocks,
            "gather_seconds_a_block": float(result.gather_seconds / result.gathered_blocks),
            "write_seconds_a_block": writing / blocks,
        }


def model(costs: dict[str, float], ranks: int) -> dict[str, float]:
    """Rank 0 serves the others one at a time, then writes the result alone."""
    compute, gather = costs["compute_seconds_a_block"], costs["gather_seconds_a_block"]
    interval = max(compute / (ranks - 1), gather)
    return {
        "ranks": ranks,
        "ranks_sustained": compute / gather,
        "rank_0_busy": gather / interval,
        "journal_bytes_a_second": costs["bytes_a_block"] / interval,
        "speed_up_while_computing": compute / interval,
        "speed_up_with_writing": compute / (interval + costs["write_seconds_a_block"]),
    }


def show(costs: dict[str, float], forecast: dict[str, float]) -> None:
    growth = forecast["journal_bytes_a_second"] / 1e6
    print(
        f"Measured, a block of {costs['tasks_a_block']:.0f} tasks "
        f"({costs['gathered_blocks']} gathered):\n"
        f"  computing it                       {1e6 * costs['compute_seconds_a_block']:8.0f} us\n"
        f"  hand-out, gathering and journal    {1e6 * costs['gather_seconds_a_block']:8.0f} us\n"
        f"  its share of writing the result    {1e6 * costs['write_seconds_a_block']:8.0f} us\n"
        f"Modelled, not measured, on {forecast['ranks']} ranks:\n"
        f"  ranks that rank 0 can serve        {forecast['ranks_sustained']:8.0f}\n"
        f"  rank 0 is busy                     {100 * forecast['rank_0_busy']:8.0f} %\n"
        f"  the journal grows by               {growth:8.0f} MB/s\n"
        f"  speed-up while computing           {forecast['speed_up_while_computing']:8.0f}\n"
        f"  speed-up with the result written   {forecast['speed_up_with_writing']:8.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fewcast", default="build/fewcast", help="the program")
    parser.add_argument("--launcher", default="mpirun -n 2", help="what starts the ranks")
    parser.add_argument("--episodes", type=int, default=6000)
    parser.add_argument("--ranks", type=int, default=1000, help="ranks to model")
    parser.add_argument("--folder", help="on the file system to measure (default: a temporary one)")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        launcher = shlex.split(arguments.launcher)
        costs = measure(arguments.fewcast, launcher, arguments.episodes, Path(folder))
    forecast = model(costs, arguments.ranks)
    if arguments.json:
        print(json.dumps({"measured": costs, "modelled": forecast}))
    else:
        show(costs, forecast)


if __name__ == "__main__":
    main()
