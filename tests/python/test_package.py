"""The installed Python package."""

import datetime
import enum
import json
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

import fewcast
import numpy as np
import pandas
import pytest
from sklearn.metrics import balanced_accuracy_score, davies_bouldin_score, recall_score
from sklearn.neighbors import NearestCentroid

SMALL = {"ways": 3, "shots": [2, 5], "episodes": 12}
Colour = enum.Enum("Colour", "A B C D")


@pytest.fixture(scope="module")
def bank():
    return fewcast.load(fewcast.example_bank())


@pytest.fixture(scope="module")
def shots():
    generator = np.random.default_rng(0)
    y = np.tile(np.arange(4), 6)
    return (generator.standard_normal((24, 8)) + 2 * np.eye(8)[y]).astype(np.float32), y


@pytest.fixture(scope="module")
def expected(shots):
    return fewcast.predict(*shots)


def test_versions_agree():
    program = subprocess.check_output([sys.executable, "-m", "fewcast", "--version"], text=True)
    assert program.split()[1] == fewcast.__version__ == metadata.version("fewcast")


@pytest.mark.filterwarnings("ignore:self.within_class_std_dev_")
def test_it_agrees_with_scikit_learn(bank):
    X, y = bank.features.astype(np.float64), bank.labels
    shot = np.random.default_rng(1).random(len(y)) < 0.03
    found = fewcast.predict(X[shot], y[shot], test=(X[~shot], y[~shot]))
    decisions = NearestCentroid().fit(X[shot], y[shot]).predict(X[~shot])
    assert found.measured.accuracy == pytest.approx(balanced_accuracy_score(y[~shot], decisions))
    recalls = recall_score(y[~shot], decisions, labels=found.classes, average=None)
    assert list(found.measured.per_class.values()) == pytest.approx(list(recalls))
    assert found.davies_bouldin == pytest.approx(davies_bouldin_score(X[shot], y[shot]), rel=1e-6)


def test_leave_one_out_agrees_with_scikit_learn(shots, expected):
    X, y = shots
    others = ~np.eye(len(y), dtype=bool)
    decisions = [NearestCentroid().fit(X[k], y[k]).predict(X[~k])[0] for k in others]
    assert expected.estimates["loo-single"] == pytest.approx(balanced_accuracy_score(y, decisions))


def test_it_says_what_the_command_says(shots, tmp_path):
    np.savez(tmp_path / "s.npz", features=shots[0], labels=shots[1])
    found = fewcast.predict(*shots, target=0.8, name="s", priors={0: 3, 1: 1, 2: 1, 3: 1})
    words = [
        os.environ["FEWCAST"],
        "predict",
        tmp_path / "s.npz",
        "--target=.8",
        "--priors=3,1,1,1",
    ]
    assert f"{found}\n" == subprocess.check_output(words, text=True)
    assert json.loads(found.to_json()) == json.loads(subprocess.check_output([*words, "--json"]))
    from_file = fewcast.predict(tmp_path / "s.npz", priors=pandas.Series([3, 1, 1, 1]))
    assert from_file.per_class == found.per_class
    assert fewcast.predict(*shots, target=1).shots_for_target == math.inf
    assert pickle.loads(pickle.dumps(found)).curve == found.curve


LAYOUTS = {
    "lists": lambda X, y: (X.tolist(), y.tolist()),
    "float64 in Fortran order": lambda X, y: (np.asfortranarray(X, np.float64), y[:, None]),
    "big-endian": lambda X, y: (X.astype(">f4"), y.astype(float)),
    "far from zero": lambda X, y: (X.astype(np.float64) + 1e4, y),
    "classes x shots": lambda X, y: (X[np.argsort(y, kind="stable")].reshape(4, 6, 8),),
    "frame and series": lambda X, y: (pandas.DataFrame(X), pandas.Series(y, dtype="category")),
    "frame and column name": lambda X, y: (
        pandas.DataFrame(X).assign(kind=y, id=range(24)),
        "kind",
    ),
    "frame and its own column": lambda X, y: ((f := pandas.DataFrame(X).assign(kind=y)), f.kind),
    "frame alone": lambda X, y: (pandas.DataFrame(X).assign(Label=y),),
    "joined frames": lambda X, y: (
        pandas.concat(map(pandas.DataFrame, np.hsplit(X, 2)), axis=1),
        y,
    ),
    "x and y as coordinates": lambda X, y: (
        pandas.DataFrame(X, columns=list("xyzabcde")).assign(label=y),
    ),
    "vector column": lambda X, y: (pandas.DataFrame({"text": "t", "v": list(X), "label": y}),),
    "series of vectors": lambda X, y: (pandas.Series(list(X)), y),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_one_result(shots, expected, layout):
    found = fewcast.predict(*LAYOUTS[layout](*shots))
    assert found.estimates == pytest.approx(expected.estimates, abs=1e-3)
    assert found.davies_bouldin == pytest.approx(expected.davies_bouldin, rel=1e-6)
    assert found.classes == [0, 1, 2, 3]


def test_tensors(shots):
    torch = pytest.importorskip("torch")
    X = torch.tensor(shots[0], requires_grad=True).to(torch.bfloat16)
    expected = fewcast.predict(X.detach().float().numpy(), shots[1])
    assert fewcast.predict(X, torch.tensor(shots[1])).per_class == expected.per_class
    assert fewcast.predict(list(X), list(torch.tensor(shots[1]))).per_class == expected.per_class


@pytest.mark.parametrize(
    "labels",
    [
        ["b", "été", "=1+1", "<b>"],
        [1, "1", "01", 1.5],
        ["a", "a ", "A", "\0"],
        [b"a", b"\xff", (1, 2), frozenset()],
        list(Colour),
        [datetime.date(2020, 1, day) for day in (1, 2, 3, 4)],
        [True, False, 2**70, math.inf],
    ],
)
def test_labels_of_any_type_come_back(shots, expected, labels):
    X, y = shots
    found = fewcast.predict(X, [labels[c] for c in y], test=(X + 0.01, [labels[c] for c in y]))
    assert set(found.classes) == set(labels)
    per_class = [found.per_class[label] for label in labels]
    assert per_class == pytest.approx(list(expected.per_class.values()), abs=0.02)
    assert found.measured.rows == len(y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X, y: fewcast.predict(np.where(X[3, 2] == X, np.nan, X), y), "row 3"),
        (lambda X, y: fewcast.predict(X, y[1:]), "23 labels for 24 rows"),
        (lambda X, y: fewcast.predict(X), "need labels"),
        (lambda X, y: fewcast.predict(X[0], y), r"found \(8,\)"),
        (lambda X, y: fewcast.predict(X[:0], y[:0]), "no rows|empty|0 rows"),
        (lambda X, y: fewcast.predict(X * 1j, y), "complex"),
        (lambda X, y: fewcast.predict([[1, 2], [3]], [0, 1]), "all one length"),
        (lambda X, y: fewcast.predict(X, np.eye(4)[y]), "argmax"),
        (lambda X, y: fewcast.predict(X, [*y[:-1], None]), "row 23 has no label"),
        (lambda X, y: fewcast.predict(X, pandas.array([None, *y[1:]])), "row 0 has no label"),
        (lambda X, y: fewcast.predict(pandas.DataFrame(X).assign(note="x"), y), "'note'"),
        (lambda X, y: fewcast.predict(X, y, taget=0.9), "did you mean 'target'"),
        (lambda X, y: fewcast.predict(X, y, priors={0: 1}), "has no weight"),
        (lambda X, y: fewcast.load("missing.npz"), "missing.npz"),
        (lambda X, y: fewcast.sweep(X, y, ways=9), "9 ways"),
        (lambda X, y: fewcast.sweep(X, y, episods=9, ranks=2), "did you mean --episodes"),
    ],
)
def test_bad_input_raises_with_its_cause(shots, call, message):
    with pytest.raises(fewcast.InputError, match=message):
        call(*shots)


def test_warnings_point_at_the_caller(shots):
    with pytest.warns(fewcast.FewcastWarning, match="one shot a class") as caught:
        found = fewcast.predict(shots[0][:4], shots[1][:4])
    assert caught[0].filename == __file__
    assert math.isnan(found.accuracy)


def test_rank(shots):
    X, y = shots
    ranking = fewcast.rank({"noise": X[:, 4:], "signal": X[:, :4]}, y)
    assert [each.name for each in ranking] == ["signal", "noise"]
    tests = {"noise": (X[:8, 4:] + 0.1, y[:8]), "signal": (X[:, :4] + 0.1, y)}
    ranking = fewcast.rank({"noise": X[:, 4:], "signal": X[:, :4]}, y, test=tests)
    assert [each.measured.rows for each in ranking] == [24, 8]


def test_threads(shots, expected):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: fewcast.predict(*shots).estimates, range(8)))
    assert found == [expected.estimates] * 8


def test_load_keeps_rows_labels_and_digits(shots, tmp_path):
    X, y = shots[0].astype(np.float64) + 1e6, shots[1]
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "y.npy", y)
    features, labels = fewcast.load(tmp_path / "X.npy", tmp_path / "y.npy")
    np.testing.assert_allclose(features, X, rtol=0, atol=1e-6)
    np.testing.assert_array_equal(labels, y, strict=True)


def test_parquet(shots, expected, tmp_path):
    X, y = shots
    names = np.array(["a", "b", "c", "d"])[y]
    frames = {
        "easyfsl.parquet.gzip": pandas.DataFrame({"embedding": list(X), "class_name": names}),
        "columns.parquet": pandas.DataFrame(X, index=y + 7).add_prefix("f").assign(label=names),
    }
    for name, frame in frames.items():
        frame.to_parquet(tmp_path / name, compression="gzip")
        np.testing.assert_array_equal(fewcast.load(tmp_path / name).features, X)
        assert fewcast.predict(tmp_path / name).estimates == expected.estimates
        convert = [sys.executable, "-m", "fewcast.parquet", tmp_path / name, tmp_path / "out.npz"]
        subprocess.run([*convert, "--force"], check=True)
        np.testing.assert_array_equal(fewcast.load(tmp_path / "out.npz").labels, names)
    assert subprocess.run(convert, check=False).returncode == 2

    unclear = pandas.DataFrame({"a": list(X), "b": list(X), "label": y, "class": y % 2})
    unclear.to_parquet(tmp_path / "unclear.parquet")
    with pytest.raises(fewcast.InputError, match="'label', 'class'"):
        fewcast.load(tmp_path / "unclear.parquet")
    with pytest.raises(fewcast.InputError, match="'a', 'b'"):
        fewcast.load(tmp_path / "unclear.parquet", label_column="label")
    chosen = fewcast.load(tmp_path / "unclear.parquet", label_column="class", features_key="b")
    np.testing.assert_array_equal(chosen.labels, y % 2)


@pytest.fixture(scope="module")
def result(bank):
    return fewcast.sweep(*bank, **SMALL)


def test_a_sweep_is_the_same_on_two_ranks_and_among_other_banks(bank, result):
    assert result.predicted_accuracy.shape == (1, 1, 2, 4, 12)
    banks = {"half": (bank.features[:, :256], bank.labels), "whole": bank}
    both = fewcast.sweep(banks, ranks=2, **SMALL)
    assert both.attrs["ranks"] == 2
    np.testing.assert_array_equal(both.mape.sel(bank="whole"), result.mape[0])
    assert not np.array_equal(both.mape.sel(bank="half"), result.mape[0])


def test_a_kept_sweep_of_arrays_is_extended(bank, result, tmp_path):
    frame = pandas.DataFrame(bank.features).assign(kind=bank.labels)
    first = {**SMALL, "episodes": 5}
    fewcast.sweep(frame, label_column="kind", **first, output=tmp_path / "out.nc")
    extended = fewcast.sweep(*bank, **SMALL, output=tmp_path / "out.nc")
    np.testing.assert_array_equal(extended.predicted_accuracy, result.predicted_accuracy)


@pytest.mark.filterwarnings("ignore::fewcast.FewcastWarning")
def test_the_library_prints_nothing_from_any_thread(capfd):
    stored = Path(__file__).parents[1] / "fixtures" / "format-1"
    for _ in range(2):
        fewcast.predict(
            stored / "bank.nc", classes="0:2", calibration=stored / "bank.cal.nc", draws=9
        )
    assert capfd.readouterr() == ("", "")


def test_calibrate_serves_predict(bank, tmp_path):
    path = fewcast.calibrate(
        *bank, ways=3, shots=range(1, 3), episodes=50, output=tmp_path / "c.nc"
    )
    found = fewcast.predict(bank.features[:3], ["a", "b", "c"], calibration=path)
    assert found.estimator == "fewcast+cal"
    assert 1 / 3 < found.accuracy < 1


def test_plots_show_the_numbers(result, shots, tmp_path):
    found = fewcast.predict(shots[0], np.array(["$a^$", "b", "c", "d"])[shots[1]], target=0.9)
    axes = [
        fewcast.plot.mape(result),
        fewcast.plot.predicted_against_true(result, estimator="loo", shots=5),
        fewcast.plot.curve(found),
        fewcast.plot.per_class(found),
        fewcast.plot.confusion(found),
    ]
    for ax in axes:
        ax.figure.savefig(tmp_path / "figure.svg")
    np.testing.assert_array_equal(axes[0].lines[0].get_ydata(), result.mape[0, 0, :, 0])
    points = axes[1].collections[0].get_offsets()
    np.testing.assert_allclose(points[:, 0], 100 * result.true_accuracy[0, 0, 1], rtol=1e-6)
    assert axes[2].lines[0].get_ydata()[0] == pytest.approx(100 * found.accuracy)
    assert axes[3].patches[-1].get_width() == pytest.approx(100 * min(found.per_class.values()))


def interrupt_when(ready):
    def watch():
        while not ready():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell ignores it
    threading.Thread(target=watch, daemon=True).start()


def test_ctrl_c_stops_a_sweep_and_keeps_its_work(tmp_path):
    interrupt_when(lambda: any(tmp_path.glob("*.journal")))
    with pytest.raises(KeyboardInterrupt):
        fewcast.sweep(fewcast.example_bank(), episodes=10**6, output=tmp_path / "out.nc")
    assert Path(f"/proc/self/task/{os.getpid()}/children").read_text() == ""
    with pytest.raises(fewcast.Stopped):
        fewcast.sweep(
            fewcast.example_bank(), episodes=10**6, output=tmp_path / "out.nc", time_limit=0.1
        )


def test_ctrl_c_returns_before_a_prediction_ends():
    def workers():
        return [thread for thread in threading.enumerate() if thread.name == "fewcast"]

    X = np.random.default_rng(0).standard_normal((150, 20, 128))
    interrupt_when(workers)
    with pytest.raises(KeyboardInterrupt):
        fewcast.predict(X)
    (worker,) = workers()
    worker.join(60)
    assert not worker.is_alive()
