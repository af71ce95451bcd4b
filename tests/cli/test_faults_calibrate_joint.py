"""Failed allocations and writes in calibrate and in the joint solver."""

import xarray
from harness import assert_identical, gaussian_bank, run
from test_faults import EVERY, failures, needs_injector


@needs_injector
def test_calibrate_keeps_the_earlier_calibration(tmp_path):
    gaussian_bank(tmp_path / "bank.npz", classes=4, rows=16, dimensions=3)
    output = tmp_path / "out.nc"
    words = ["calibrate", "--bank", tmp_path / "bank.npz", "--ways", 2, "--shots", 2, "--quiet"]
    words += ["--estimators", "loo", "--preprocess", "center", "--episodes", 3, "--output", output]
    run(*words)
    earlier, expected = output.read_bytes(), xarray.load_dataset(output)
    names = {path.name for path in tmp_path.iterdir()} | {"out.sweep.nc.journal"}
    for kind, stride in (("allocation", 17), ("disk", 11)):
        runs = failures(kind, words, lambda: output.write_bytes(earlier), 1 if EVERY else stride)
        for _ in runs:
            assert {path.name for path in tmp_path.iterdir()} <= names
            if output.read_bytes() != earlier:
                assert_identical(xarray.load_dataset(output), expected)


@needs_injector
def test_a_rank_without_memory_ends_the_joint_solve(tmp_path):
    gaussian_bank(tmp_path / "bank.npz", classes=4, rows=2, dimensions=3)
    words = ["predict", tmp_path / "bank.npz", "--solver", "scalapack", "--draws", 10]
    words += ["--estimators", "paper-full", "--mds", "classical"]
    runs = failures("allocation", words, lambda: None, 1 if EVERY else 5, rank=1)
    assert 1 in [done.returncode for done in runs]


@needs_injector
def test_classifiers_with_a_query_bank_and_unlabelled_rows(tmp_path):
    for seed, name in enumerate(("bank.npz", "queries.npz")):
        gaussian_bank(tmp_path / name, classes=3, rows=10, dimensions=3, seed=seed)
    job = ["--bank", tmp_path / "bank.npz", "--query-bank", tmp_path / "queries.npz", "--ways", 2]
    job += ["--shots", 2, "--episodes", 2, "--classifiers", "ridge,ncm", "--unlabelled", 6]
    job += ["--estimators", "loo+cal", "--quiet", "--force"]
    calibration, result = tmp_path / "cal.nc", tmp_path / "out.nc"

    def remove_journals():
        for journal in tmp_path.glob("*.journal"):
            journal.unlink()

    sweeping = ["sweep", "--calibration", calibration]
    for command, output in ((["calibrate"], calibration), (sweeping, result)):
        words = [*command, *job, "--output", output]
        run(*words)
        expected = xarray.load_dataset(output)
        for _ in failures("allocation", words, remove_journals, 1 if EVERY else 5):
            assert_identical(xarray.load_dataset(output), expected)
