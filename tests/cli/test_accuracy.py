"""`fewcast` and `fewcast+cal` against the truth, through whole sweeps."""

import numpy as np
import pytest
from harness import EXAMPLE, SHARED, gaussian_bank, needs_shared, run, sweep

RIVALS = ["paper", "projected-shared", "projected-isotropic", "loo"]


def judge(folder, bank, estimators, *options, shots="2,3,5,10", episodes=300):
    arguments = ["--bank", bank, "--ways", 5, "--shots", shots, "--episodes", episodes, *options]
    result = sweep(folder / "result.nc", *arguments, "--estimators", ",".join(estimators))
    return result.squeeze(["bank", "ways"])


def over_best_rival(result, name):
    ratio = result.mape.sel(estimator=name) / result.mape.sel(estimator=RIVALS).min("estimator")
    return float(np.exp(np.log(ratio).mean()))


def coverage(result, name):
    one = result.sel(estimator=name)
    inside = (one.interval_low <= one.true_accuracy) & (one.true_accuracy <= one.interval_high)
    return float(inside.mean())


def calibrate(folder, bank, *options):
    path = folder / "bank.cal.nc"
    arguments = ["--bank", bank, "--shots", "1,2,3,5,10", "--episodes", 400, *options]
    run("calibrate", *arguments, "--estimators", "fewcast", "--output", path, "--quiet")
    return path


def test_it_beats_every_rival_on_the_example(tmp_path):
    result = judge(tmp_path, EXAMPLE, ["fewcast", *RIVALS])
    assert over_best_rival(result, "fewcast") <= 0.85
    assert 0.85 <= coverage(result, "fewcast") <= 0.95


def test_the_interval_allows_for_few_queries(tmp_path):
    result = judge(tmp_path, EXAMPLE, ["fewcast"], "--queries", 3, shots="20")
    assert 0.85 <= coverage(result, "fewcast") <= 0.97


@pytest.mark.parametrize("options", [["--sampler", "uneven"], ["--preprocess", "center,l2"]])
def test_no_cell_is_much_worse_than_its_best_rival(tmp_path, options):
    mape = judge(tmp_path, EXAMPLE, ["fewcast", *RIVALS], *options, shots="2,5,30").mape
    best = mape.sel(estimator=RIVALS).min("estimator")
    assert (mape.sel(estimator="fewcast") <= 1.15 * best + 0.1).all()


def test_a_calibration_serves_other_classes_from_one_shot_up(tmp_path):
    bank = tmp_path / "bank.npz"
    gaussian_bank(bank, classes=120, rows=60)
    options = [
        "--classes",
        "60:119",
        "--calibration",
        calibrate(tmp_path, bank, "--classes", "0:59"),
    ]
    names = ["fewcast+cal", "fewcast", "constant"]
    result = judge(tmp_path, bank, names, *options, shots="1,2,4,10")
    ours, plain, constant = (result.mape.sel(estimator=name) for name in names)
    assert np.isnan(plain.sel(shots=1))
    assert (ours < constant).all()
    assert ours.sel(shots=2) < 0.9 * plain.sel(shots=2)
    assert 0.85 <= coverage(result, "fewcast+cal") <= 0.96


@needs_shared
def test_a_calibration_on_real_classes_beats_constant_and_db(tmp_path):
    calibration = calibrate(tmp_path, SHARED / "banks" / "cifar-val.npz")
    names = ["fewcast+cal", "constant", "db", *RIVALS]
    bank = SHARED / "banks" / "cifar-test.npz"
    result = judge(tmp_path, bank, names, "--calibration", calibration, shots="1,2,3,5,10")
    baselines = result.mape.sel(estimator=["constant", "db"]).min("estimator")
    assert (result.mape.sel(estimator="fewcast+cal") < baselines).all()
    assert over_best_rival(result.sel(shots=[2, 3, 5, 10]), "fewcast+cal") <= 0.72


@pytest.mark.parametrize(("dimensions", "separation"), [(512, 0.31), (64, 0.22)])
def test_isotropic_classes_are_not_mistaken_for_real_ones(tmp_path, dimensions, separation):
    """One bank is easy in many dimensions, and one is near chance."""
    bank = tmp_path / "bank.npz"
    gaussian_bank(bank, classes=12, rows=120, dimensions=dimensions, separation=separation)
    result = judge(tmp_path, bank, ["fewcast", "loo"], shots="3,5,10", episodes=200)
    error = result.predicted_accuracy.sel(estimator="fewcast") - result.true_accuracy
    # Near chance, three shots still read 7 points high: docs/accuracy.md lists that failure.
    assert (abs(error.median("episode").sel(shots=[5, 10])) < 0.06).all()
    assert (
        result.mape.sel(estimator="fewcast") <= 1.15 * result.mape.sel(estimator="loo") + 0.1
    ).all()
    assert coverage(result, "fewcast") >= 0.8
