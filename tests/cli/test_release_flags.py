"""Every flag and job key of release 1.0.0 still works in each command that took it.

The lists are never shortened. test_pinned.py holds the JSON fields and the estimators' names.
"""

import json
import re
import shutil

import numpy as np
import pytest
import xarray
from harness import assert_identical, run
from pins import FORMAT_1, PINNED

# Three ways to give the same bank, which cannot all stand in one command.
SOURCES = {
    "bank.npz": "features-key=rows labels-key=kinds",
    "rows.npy": "labels=kinds.npy",
    "table.csv": "label-column=kind",
}
READING = "join=half.npy classes=0:4 drop-duplicates"
PREPROCESSING = "preprocess=center,l2 base=base.nc base-classes=0:2"
EPISODES = "name=mine ways=3 shots=3 episodes=60 sampler=uniform queries=5 reserve=6 min-queries=4"
ESTIMATES = "estimators=paper,loo draws=500 mds=classical solver=local seed=3"
RUNNING = "dry-run=no time-limit=1:30:00 gram-memory=512M output=out.nc force quiet"
CALIBRATED = "preprocess=center,l2 calibration=cal.nc"

# Each command's options, without their dashes.
JOBS = {
    "sweep": f"{READING} {PREPROCESSING} {EPISODES} {ESTIMATES} {RUNNING} shard=1/2",
    "calibrate": f"{READING} {PREPROCESSING} {EPISODES} {ESTIMATES} {RUNNING}",
    "study kl": f"{READING} {PREPROCESSING} {EPISODES} seed=3 {RUNNING} shard=1/2",
    "catalogue": f"{READING} {EPISODES} seed=3 output=out.csv force quiet",
}
READERS = {
    "predict": f"{READING} {PREPROCESSING} {ESTIMATES} name=mine target=90% priors=shots json "
    "html=out.html force quiet",
    "inspect": f"{READING} json quiet",
    "convert": f"{READING} output=out.nc force quiet",
}
# The other options, and a file that the command must write.
OTHERS = {
    f"sweep --bank base.nc | {CALIBRATED} ways=3 shots=2 estimators=db output=o.nc": "o.nc",
    "sweep --bank many.nc | catalogue=episodes.csv output=o.nc": "o.nc",
    "study kl --bank many.nc | catalogue=episodes.csv output=o.nc": "o.nc",
    "catalogue --bank many.nc | catalogue=episodes.csv output=o.csv": "o.csv",
    f"predict base.nc | {CALIBRATED} html=o.html": "o.html",
    "predict base.nc | test=whole.npy test-labels=kinds.npy html=o.html": "o.html",
    "report whole.nc | ways=2 shots=2:3 only=bank estimators=loo html=o.html force quiet": "o.html",
    "report whole.nc | csv=o.csv": "o.csv",
    "report whole.nc | figures=figures": "figures",
    "merge shard-0.nc shard-1.nc | output=o.nc force quiet": "o.nc",
    "synth | classes=3 rows=4 dimensions=5 separation=2 spread=0.1 decay=1 seed=2 output=o.nc "
    "force quiet": "o.nc",
    "synth -q -o o.nc --rows 2 | ": "o.nc",
}


@pytest.fixture
def folder(tmp_path):
    for name in ("whole.nc", "shard-0.nc", "shard-1.nc"):
        shutil.copy(FORMAT_1 / name, tmp_path)
    for name in ("many.nc", "episodes.csv"):
        shutil.copy(PINNED / name, tmp_path)
    shutil.copy(FORMAT_1 / "bank.nc", tmp_path / "base.nc")
    shutil.copy(FORMAT_1 / "bank.cal.nc", tmp_path / "cal.nc")
    bank = xarray.load_dataset(FORMAT_1 / "bank.nc")
    whole, kinds = bank.features.values, bank.labels.values
    rows = whole[:, :4]
    np.savez(tmp_path / "bank.npz", features=-rows, labels=kinds % 2, rows=rows, kinds=kinds)
    for name, array in {"whole": whole, "rows": rows, "half": whole[:, 4:], "kinds": kinds}.items():
        np.save(tmp_path / name, array)
    table = np.column_stack([rows, kinds])
    np.savetxt(tmp_path / "table.csv", table, "%.9g", ",", header="a,b,c,d,kind", comments="")
    return tmp_path


def flags(options):
    return [f"--{option}" for option in options.split()]


def output_of(folder, words, options):
    """Runs the command, checks that its help has each option, and takes what it made."""
    printed = run(*words, cwd=folder).stdout
    known = run(words[0], "--help").stdout.split()
    assert [name for name in flags(re.sub(r"=\S*", "", options)) if name not in known] == []
    if "json" in options.split():
        return {k: v for k, v in json.loads(printed).items() if k in ("estimates", "class_sizes")}
    if "out.csv" in options:
        return (folder / "out.csv").read_text()
    return xarray.load_dataset(folder / "out.nc") if "out.nc" in options else None


def assert_all_same(outputs):
    for output in outputs[1:]:
        if isinstance(output, xarray.Dataset):
            assert_identical(output, outputs[0])
        else:
            assert output and output == outputs[0]


@pytest.mark.parametrize("command", JOBS)
def test_flags_and_job_keys_agree(folder, command):
    outputs = []
    for source, keys in SOURCES.items():
        options = f"bank={source} {keys} {JOBS[command]}"
        lines = (option if "=" in option else f"{option}=yes" for option in options.split())
        (folder / "job.ini").write_text("\n".join([f"[{command.split()[0]}]", *lines]))
        for words in (flags(options), ["job.ini"]):
            outputs.append(output_of(folder, [*command.split(), *words], options))
            next(folder.glob("out.*")).unlink()
    assert_all_same(outputs)


@pytest.mark.parametrize("command", READERS)
def test_flags_of_the_commands_that_read_one_file(folder, command):
    options = {source: f"{keys} {READERS[command]}" for source, keys in SOURCES.items()}
    assert_all_same([output_of(folder, [command, s, *flags(o)], o) for s, o in options.items()])


@pytest.mark.parametrize("line", OTHERS)
def test_the_other_flags(folder, line):
    words, options = line.split("|")
    output_of(folder, [*words.split(), *flags(options)], options)
    assert (folder / OTHERS[line]).exists()


@pytest.mark.parametrize(
    ("flag", "part"),
    [("--version", "fewcast 1."), ("--man-page", ".TH"), ("--bash-completion", "complete ")],
)
def test_the_flags_without_a_command(flag, part):
    assert part in run(flag).stdout
