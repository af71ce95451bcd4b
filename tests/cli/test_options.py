"""Flags, job files, help and exit statuses: what every command shares."""

import gzip
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
import xarray
from harness import (
    ENVIRONMENT,
    FEWCAST,
    MPIRUN,
    assert_identical,
    gaussian_bank,
    refused,
    run,
    sweep,
)

COMMANDS = ["predict", "sweep", "calibrate", "report", "study", "catalogue", "merge"]
COMMANDS += ["inspect", "convert", "synth"]
SMALL = ["--ways", 3, "--shots", "2,3", "--episodes", 4, "--estimators", "loo"]
JOB = "bank = bank.npz\nways = 3\nshots = 2,3\nepisodes = 4\nestimators = loo\nmin-queries = 5\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("options")
    gaussian_bank(path / "bank.npz")
    gaussian_bank(path / "other.npz", seed=1)
    return path


@pytest.fixture(scope="module")
def expected(folder):
    return sweep(folder / "expected.nc", "--bank", folder / "bank.npz", *SMALL)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_lists_only_options_that_the_command_takes(name):
    text = run(name, "--help").stdout
    assert text == run("help", name).stdout
    assert name in run("--help").stdout
    flags = re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE)
    assert flags
    assert len(flags) == len(set(flags))
    for flag in flags:
        assert f"{flag} needs a value" in refused(name, f"{flag}=")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("swep", "did you mean 'sweep'?"),
        ("sweep --episods 3", "did you mean --episodes?"),
        ("sweep --est loo", "did you mean --estimators?"),
        ("sweep --episode=3", "has no option --episode;"),
        ("sweep --episod", "has no option --episod;"),
        ("sweep --s 3", "has no option --s;"),
        ("sweep -output o.nc", "did you mean --output?"),
        ("sweep -qo o.nc", "has no option -qo"),
        ("predict x -o o.nc", "has no option -o"),
        ("sweep -o", "--output needs a value"),
        ("sweep --bank --", "--bank needs a value"),
        ("sweep --force=perhaps", "expected yes or no"),
        ("sweep --force yes", "cannot read the job file"),
        ("sweep --solver loca", "auto, local or scalapack"),
        ("sweep -ways 3", "did you mean --ways?"),
        ("inspect x --shots 3", "inspect has no option --shots"),
        ("sweep --bank --ways 3", "--bank needs a value"),
        ("sweep --bank b.npz", "needs --output"),
        ("sweep -o o.nc", "needs features"),
        ("sweep a.ini b.ini", "unexpected argument 'b.ini'"),
        ("predict", "needs a file"),
        ("sweep --episodes 0", "--episodes: expected a whole number above 0, found '0'"),
        ("sweep --episodes 1,000", "found '1,000'"),
        ("sweep --seed -1", "--seed: expected a whole number"),
        ("sweep --shots 5:2", "--shots: expected"),
        ("sweep --shard 4/4", "I from 0 to N - 1"),
        ("sweep --time-limit soon", "--time-limit: expected a time"),
        ("sweep --gram-memory 2X", "--gram-memory: expected a size"),
        ("sweep --mds best", "smacof or classical"),
        ("predict x --target 90", "0.9 or 90%"),
        ("sweep --bank a --bank b --name x --bank c --name x -o o", "two banks are named 'x'"),
        ("sweep --bank a --catalogue c --sampler uneven -o o", "--sampler cannot"),
    ],
)
def test_bad_usage_names_its_cause(arguments, message):
    assert message in refused(*arguments.split())


@pytest.mark.parametrize("env", [{}, {"POSIXLY_CORRECT": "1"}])
def test_flags_and_operands_mix_and_values_may_start_with_dashes(folder, expected, tmp_path, env):
    shutil.copy(folder / "bank.npz", tmp_path)
    for name in ("job.ini", "--job.ini"):
        (tmp_path / name).write_text(JOB)
    run("sweep", "job.ini", "-q", "--force=no", "-o", "-a.nc", cwd=tmp_path, env=env)
    run("sweep", "--output=--b.nc", "--", "--job.ini", cwd=tmp_path, env=env)
    for name in ("-a.nc", "--b.nc"):
        assert_identical(xarray.load_dataset(tmp_path / name), expected)


def events(*arguments, **options):
    done = run("sweep", "--events", *arguments, **options)
    assert "fewcast:" not in done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("ranks", [None, 2])
def test_events_carry_progress_warnings_and_errors(folder, tmp_path, ranks):
    job = ["--bank", folder / "bank.npz", *SMALL, "-o", tmp_path / "out.nc"]
    found = events(*job, "--sampler", "meta-dataset", ranks=ranks)
    assert found[0]["event"] == "warning"
    assert "are ignored" in found[0]["message"]
    progress = [event for event in found if event["event"] == "progress"]
    assert (progress[0]["tasks_done"], progress[0]["seconds_left"]) == (0, None)
    assert progress[-1]["tasks_done"] == progress[-1]["tasks"] == 4
    assert progress[-1]["ranks"] == (ranks or 1)

    (error,) = events("--bank", 'a"\n\udce9.npz', "-o", tmp_path / "o.nc", ranks=ranks, status=2)
    assert error["event"] == "error"
    assert 'a"\né.npz' in error["message"]
    stopped = events(*job, "--force", "--time-limit", "0.000001", ranks=ranks, status=75)[-1]
    assert stopped["event"] == "stopped"


def test_the_recorded_job_holds_every_option_of_the_job(folder, tmp_path):
    given = {"episodes": "3", "sampler": "uneven", "ways": "2,4", "shots": "2:4", "queries": "7"}
    given |= {"reserve": "9", "min-queries": "6", "seed": "5", "estimators": "loo,paper"}
    given |= {"draws": "77", "mds": "classical", "solver": "local", "gram-memory": "1024"}
    given |= {"shard": "1/2", "name": '"x"', "classes": '"0:5"', "drop-duplicates": "yes"}
    given |= {"bank": f'"{folder}/bank.npz"', "join": f'"{folder}/other.npz"'}
    flags = [f"--{name}=" + value.strip('"') for name, value in given.items()]
    recorded = sweep(tmp_path / "out.nc", *flags).attrs["job"]
    assert dict(re.findall(r"(?m)^(.*) = (.*)$", recorded)) == given


def test_no_command_is_bad_usage():
    assert "usage: fewcast COMMAND" in refused()


@pytest.mark.parametrize("arguments", ["sweep --episods 3", "swep", "inspect missing.npz"])
def test_ranks_give_one_message_and_status_2(arguments):
    assert refused(*arguments.split(), ranks=3).count("fewcast: error:") == 1


def test_ranks_give_one_answer():
    assert run("--version", ranks=3).stdout == run("--version").stdout


def test_a_script_on_each_rank_runs_its_own_command():
    script = [MPIRUN, "-n", "2", "sh", "-c", '"$0" --version; true', FEWCAST]
    done = subprocess.run(script, env=ENVIRONMENT, capture_output=True, text=True, check=True)
    assert done.stdout.count("fewcast") == 2


def test_a_failed_write_to_standard_output_is_reported():
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [FEWCAST, "--help"], stdout=full, stderr=subprocess.PIPE, text=True, check=False
        )
    assert done.returncode == 1
    assert "cannot write to standard output" in done.stderr


JOB_FILES = {
    "plain": JOB.encode(),
    "bom and crlf": b"\xef\xbb\xbf" + JOB.replace("\n", "\r\n").encode(),
    "utf-16": JOB.encode("utf-16"),
    "gzip": gzip.compress(JOB.encode()),
    "letter case": ("[Sweep]\n" + JOB.upper().replace("BANK.NPZ", "bank.npz")).encode(),
    "indents and colons": re.sub(r"(?m)^(.*) = ", r"   \1: ", JOB.replace("-", "_")).encode(),
    "comments": ("# a job\n; here\n\n" + JOB.replace("\n", "  # note\n")).encode(),
    "quotes": re.sub(r"= (.*)", r'= "\1" ; note', JOB).encode(),
    "no-break spaces": JOB.replace(" ", "\u00a0").encode(),
    "long lines": ("#" + "x" * 900 + "\n" + JOB.replace("2,3", "2," * 400 + "3")).encode(),
    "sections": (JOB.partition("\n")[2] + "[bank bank]\npath = bank.npz").encode(),
    "another command's keys": (JOB + "[calibrate]\nepisodes = 9\n").encode(),
}


@pytest.mark.parametrize("kind", JOB_FILES)
def test_a_job_file_however_saved_equals_the_flags(folder, expected, tmp_path, kind):
    job = folder / f"{kind}.ini"
    job.write_bytes(JOB_FILES[kind])
    assert_identical(sweep(tmp_path / "out.nc", job, cwd=tmp_path), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ways = 3\nepisods = 4", "line 2: unknown key 'episods'; did you mean 'episodes'?"),
        ("ways = 3\nways = 4", "line 2: 'ways' is already set on line 1"),
        ("\nshots = many", "line 2: shots: expected"),
        ("ways =", "'ways' has no value"),
        ("ways = 3\nshots 5", "line 2: expected 'key = value'"),
        ("[bnak a]", "unknown section [bnak a]"),
        ("[bank a]\nclasses = 1:3", "[bank a] needs a line 'bank = FILE'"),
        ("[bank a]\nbank = a.npz\nways = 3", "line 3: 'ways' is for the whole job"),
    ],
)
def test_a_bad_job_file_names_its_line(tmp_path, text, message):
    (tmp_path / "job.ini").write_text(text)
    assert message in refused("sweep", tmp_path / "job.ini", "-o", tmp_path / "out.nc")


def test_flags_win_and_paths_follow_the_job_file(folder, tmp_path):
    name = "a long name " * 10 + "[é]"
    (folder / "banks.ini").write_text(
        f"output = beside.nc\nepisodes = 9\npreprocess = l2\nclasses = 0:6\n[bank {name}]\n"
        "bank = bank.npz\n[bank b]\nbank = other.npz\npreprocess = center\nclasses = 0:5\n"
    )
    run("sweep", folder / "banks.ini", *SMALL, "--classes", "0:3", cwd=tmp_path)
    result = xarray.load_dataset(folder / "beside.nc")
    assert list(result.bank.values) == [name, "b"]
    assert result.sizes["episode"] == 4
    assert list(result.attrs["bank_preprocess"]) == ["l2", "center"]
    assert list(result.attrs["bank_classes"]) == [4, 4]


def test_a_bank_option_binds_to_the_bank_before_it(folder, tmp_path):
    bank = ["--bank", folder / "bank.npz"]
    flags = ["--preprocess", "l2", *bank, "--classes", "0:4", *bank, "--preprocess", "none"]
    result = sweep(tmp_path / "out.nc", *flags, *SMALL)
    assert list(result.bank.values) == ["bank", "bank-2"]
    assert list(result.attrs["bank_preprocess"]) == ["l2", "none"]
    assert list(result.attrs["bank_classes"]) == [5, 8]


def test_centring_on_base_classes_equals_doing_it_by_hand(folder, tmp_path):
    bank = np.load(folder / "bank.npz")
    features, labels = bank["features"].astype(np.float64), bank["labels"]
    centred = features - features[labels < 3].mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True)
    np.savez(tmp_path / "by-hand.npz", features=centred, labels=labels)
    np.save(tmp_path / "base.npy", features[labels < 3])
    steps = ["--bank", folder / "bank.npz", "--preprocess", "center,l2"]
    flags = [*steps, "--base-classes", "0:2", *steps, "--base", tmp_path / "base.npy"]
    result = sweep(tmp_path / "out.nc", *flags, *steps, "--bank", tmp_path / "by-hand.npz", *SMALL)
    by_classes, by_file, on_itself, by_hand = result.true_accuracy.values
    np.testing.assert_array_equal(by_classes, by_hand)
    np.testing.assert_array_equal(by_file, by_hand)
    assert not np.array_equal(on_itself, by_hand)


def test_an_output_never_replaces_an_input(folder, tmp_path):
    bank = shutil.copy(folder / "bank.npz", tmp_path)
    (tmp_path / "link").symlink_to(bank)
    for arguments in (["sweep", "--bank", bank, "-o"], ["predict", bank, "--html"]):
        assert "one of the inputs" in refused(*arguments, tmp_path / "link", "--force")
    assert (tmp_path / "bank.npz").read_bytes() == (folder / "bank.npz").read_bytes()


def test_a_catalogue_does_not_take_the_output_of_the_sweep(folder):
    (folder / "shared.ini").write_text(JOB + "output = precious.nc\nforce = yes\n")
    text = run("catalogue", folder / "shared.ini", "--shots", 2).stdout
    assert text.startswith("episode,row,role")
    assert not (folder / "precious.nc").exists()


@pytest.mark.parametrize(
    ("words", "offers"),
    [
        ("sw", ["sweep"]),
        ("sweep --epi", ["--episodes"]),
        ("sweep --mds c", ["classical"]),
        ("study b", ["bias", "bound"]),
        ("predict --estimators paper,loo-", ["paper,loo-single"]),
        ("sweep --bank b", []),
    ],
)
def test_bash_completion(words, offers):
    script = run("--bash-completion").stdout + (
        f"COMP_WORDS=(fewcast {words}); COMP_CWORD={len(words.split())}; _fewcast\n"
        'echo "${COMPREPLY[@]}"'
    )
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == offers
