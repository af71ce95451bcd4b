#!/usr/bin/env python3
"""Measures what rank 0 spends on each block, and models a sweep on many ranks from it.

Rank 0 is timed while it is fed as fast as it can gather, by the `fewcast_feed` that is built beside
the program.
"""

import argparse
import json
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

import netCDF4

JOB = Path(__file__).resolve().parent.parent / "jobs" / "benchmark.ini"
STEPS = 49
SHORT, LONG = 1000, 11_000  # episodes of the two sweeps whose difference is the computing alone


def blocks_of(job: list[str], episodes: int) -> int:
    sizing = subprocess.check_output([*job, "--episodes", str(episodes), "--dry-run"], text=True)
    return int(re.findall(r"blocks +([\d,]+)", sizing)[0].replace(",", ""))


def time_alone(job: list[str], episodes: int, output: Path) -> float:
    """Up to the writing of the result."""
    words = [*job, "--episodes", str(episodes), "--output", str(output)]
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
    with netCDF4.Dataset(output) as result:
        seconds = float(result.wall_seconds)
    output.unlink()
    return seconds


def time_fed(words: list[str], output: Path) -> dict[str, float]:
    """Rank 0's costs a block. The result takes from its first byte to the end of the program."""
    partial, journal = Path(f"{output}.fewcast-partial"), Path(f"{output}.journal")
    with subprocess.Popen([*words, "--output", output], stdout=subprocess.DEVNULL) as process:
        # The empty file of that name, with which a sweep tries its output, comes before the journal
        # has its header.
        while process.poll() is None and not (
            journal.exists() and journal.stat().st_size and partial.exists()
        ):
            time.sleep(0.02)
        began = time.monotonic()
        journal_bytes = journal.stat().st_size if process.poll() is None else 0
    writing = time.monotonic() - began
    if process.returncode != 0 or journal_bytes == 0:
        raise SystemExit(f"could not time {shlex.join(words)}")
    with netCDF4.Dataset(output) as result:
        blocks, gathering = int(result.gathered_blocks), float(result.gather_seconds)
    output.unlink()
    return {
        "gathered_blocks": blocks,
        "bytes_a_block": journal_bytes / blocks,
        "gather_seconds_a_block": gathering / blocks,
        "write_seconds_a_block": writing / blocks,
    }


def measure(options: argparse.Namespace, folder: Path) -> dict[str, float]:
    program, output = Path(options.fewcast).resolve(), folder / "out.nc"
    bank = options.bank or folder / "bank.nc"
    if not options.bank:
        subprocess.run([program, "synth", "--output", bank], check=True, capture_output=True)
    job = [str(program), "sweep", str(JOB), "--bank", str(bank), "--quiet"]
    blocks = blocks_of(job, LONG) - blocks_of(job, SHORT)
    computing = time_alone(job, LONG, output) - time_alone(job, SHORT, output)
    fed = [*shlex.split(options.launcher), str(program.with_name("fewcast_feed")), *job[1:]]
    fed += ["--episodes", str(options.episodes), "--gram-memory", "0"]
    runs = [time_fed(fed, output) for _ in range(options.repeats)]
    runs.sort(key=lambda costs: costs["gather_seconds_a_block"])
    return {
        **runs[len(runs) // 2],
        "worst_gather_seconds_a_block": runs[-1]["gather_seconds_a_block"],
        "tasks_a_block": (LONG - SHORT) * STEPS / blocks,
        "compute_seconds_a_block": computing / blocks,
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
    worst = costs["worst_gather_seconds_a_block"]
    growth = forecast["journal_bytes_a_second"] / 1e6
    print(
        f"Measured, a block of {costs['tasks_a_block']:.0f} tasks and "
        f"{costs['bytes_a_block'] / 1e3:.0f} kB ({costs['gathered_blocks']} gathered):\n"
        f"  computing it                       {1e6 * costs['compute_seconds_a_block']:8.0f} us\n"
        f"  hand-out, gathering and journal    {1e6 * costs['gather_seconds_a_block']:8.0f} us\n"
        f"  the same in the slowest run        {1e6 * worst:8.0f} us\n"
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
    parser.add_argument("--episodes", type=int, default=200_000, help="to feed rank 0")
    parser.add_argument("--repeats", type=int, default=5, help="feeds; the median one counts")
    parser.add_argument("--bank", help="of 20 x 600 x 512 (default: a synthetic one)")
    parser.add_argument("--ranks", type=int, default=1000, help="ranks to model")
    parser.add_argument("--folder", help="on the file system to measure (default: a temporary one)")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        costs = measure(arguments, Path(folder))
    forecast = model(costs, arguments.ranks)
    if arguments.json:
        print(json.dumps({"measured": costs, "modelled": forecast}))
    else:
        show(costs, forecast)


if __name__ == "__main__":
    main()
