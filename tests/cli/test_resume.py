"""Stopped, killed and extended sweeps end with the bits of an unbroken one."""

import os
import random
import shutil
import signal

import numpy as np
import pytest
from harness import assert_identical, gaussian_bank, refused, run, sweep
from sweeps import (
    ended,
    journal_of,
    kill_at_random,
    lasting_job,
    ranks_of,
    small_job,
    started_sweep,
    wait_for_work,
)


@pytest.fixture(scope="module")
def lasting(tmp_path_factory):
    return lasting_job(tmp_path_factory.mktemp("lasting"), 1.0)


@pytest.fixture(scope="module")
def stopped_journal(lasting, tmp_path_factory):
    output = tmp_path_factory.mktemp("stopped") / "out.nc"
    for _ in range(2):
        size = journal_of(output).stat().st_size if journal_of(output).exists() else 0
        with started_sweep(output, lasting[0]) as process:
            wait_for_work(output, size)
            process.terminate()
            ended(process, 75)
    return journal_of(output)


@pytest.fixture
def stopped(stopped_journal, tmp_path):
    """The output of a sweep that was stopped twice."""
    shutil.copy(stopped_journal, journal_of(tmp_path / "out.nc"))
    return tmp_path / "out.nc"


def test_each_signal_saves_work_that_other_ranks_resume(tmp_path):
    output = tmp_path / "out.nc"
    stops = [
        (None, signal.SIGINT, None),
        (2, signal.SIGUSR1, None),
        (3, signal.SIGTERM, 2),
        (None, signal.SIGHUP, None),
    ]
    size = 0
    for ranks, number, rank in stops:
        with started_sweep(output, small_job(tmp_path, "1e7"), ranks) as process:
            wait_for_work(output, size)
            os.kill(process.pid if rank is None else ranks_of(process)[rank], number)
            message = ended(process, 75)
        assert message.count("the same command resumes") == 1
        assert (number.name if rank is None else "a signal") in message
        assert ("resuming with" in message) == (size > 0)
        assert not output.exists()
        size = journal_of(output).stat().st_size
    assert "in 4 runs" in run("report", output).stdout


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_stopped_sweep_resumes(lasting, stopped, ranks):
    # Without MPI in the process, a sanitized build can look for leaks.
    leaks = {"ASAN_OPTIONS": f"detect_leaks={int(ranks is None)}"}
    result = sweep(stopped, *lasting[0], ranks=ranks, env=leaks)
    assert_identical(result, lasting[1])
    assert result.runs == 3
    assert os.listdir(stopped.parent) == ["out.nc"]


@pytest.mark.parametrize("ranks", [None, 2])
def test_time_limit(tmp_path, ranks):
    job = [*small_job(tmp_path, "1e7"), "--output", tmp_path / "out.nc", "--time-limit", 0.3]
    assert "stopped by the time limit" in run("sweep", *job, ranks=ranks, status=75).stderr
    assert "of 60,000,000 tasks" in run("report", tmp_path / "out.nc").stdout


def test_a_joint_sweep_stops_and_resumes(tmp_path):
    output = tmp_path / "out.nc"
    job = [*small_job(tmp_path, "1e6"), "--solver", "scalapack", "--shots", 3]
    size = 0
    for ranks in (2, None):
        with started_sweep(output, job, ranks) as process:
            wait_for_work(output, size)
            os.kill(ranks_of(process)[1] if ranks else process.pid, signal.SIGTERM)
            assert ("resuming with" in ended(process, 75)) == (size > 0)
        size = journal_of(output).stat().st_size


def test_seeded_kills(lasting, tmp_path):
    job, unbroken = lasting
    generator = random.Random(4)
    victims = []
    while len(victims) < 5:
        output = tmp_path / f"{len(victims)}.nc"
        while len(victims) < 5 and (victim := kill_at_random(output, job, generator)):
            victims.append(victim)
        assert_identical(sweep(output, *job, ranks=2), unbroken)
        output.unlink()


def test_a_torn_tail_and_a_damaged_entry_are_dropped(lasting, stopped):
    saved = bytearray(journal_of(stopped).read_bytes())
    saved[2000] ^= 1
    journal_of(stopped).write_bytes(saved[:-7])
    assert "torn or damaged" in run("sweep", *lasting[0], "--output", stopped).stderr
    assert_identical(sweep(stopped, *lasting[0]), lasting[1])


@pytest.mark.parametrize("length", [0, 5, 32, 100])
def test_a_torn_header_starts_afresh(stopped, length):
    journal_of(stopped).write_bytes(journal_of(stopped).read_bytes()[:length])
    assert sweep(stopped, *small_job(stopped.parent)).runs == 1


OTHER_JOBS = [
    (["--seed", 5], '"seed = 0", not "seed = 5"'),
    (["--shots", "2,5"], "shots"),
    (["--estimators", "loo"], "estimators"),
    (["--draws", 500], "draws"),
    (["--preprocess", "l2"], "preprocess of bank bank"),
    (["--classes", "0:6"], "classes of bank bank"),
    (["--shard", "0/2"], "shard"),
    (["--episodes", 1], "more than the 1 asked for"),
]


@pytest.mark.parametrize(("change", "words"), OTHER_JOBS)
def test_another_job_is_refused_by_name(lasting, stopped, change, words):
    journal = journal_of(stopped).read_bytes()
    message = refused("sweep", *lasting[0], *change, "--output", stopped)
    assert words in message
    assert "out.nc.journal" in message
    assert journal_of(stopped).read_bytes() == journal

    finished = stopped.with_name("finished.nc")
    job = small_job(stopped.parent, 3)
    sweep(finished, *job)
    result = finished.read_bytes()
    assert words in refused("sweep", *job, *change, "--output", finished)
    assert finished.read_bytes() == result
    assert not journal_of(finished).exists()


def test_a_changed_bank_is_refused_and_a_moved_one_is_not(lasting, stopped):
    job = [
        *small_job(stopped.parent, len(lasting[1].episode)),
        "--ways",
        "2:7",
        "--output",
        stopped,
    ]
    run("sweep", *job, "--time-limit", 0.001, status=75)
    features, labels = gaussian_bank(stopped.parent / "bank.npz")
    features[3, 3] += 0.001
    np.savez(stopped.parent / "bank.npz", features=features, labels=labels)
    assert "features of bank bank" in refused("sweep", *job)


def test_force_replaces_other_jobs_and_resumes_its_own(lasting, stopped):
    forced = [*lasting[0], "--output", stopped, "--force", "--time-limit", 0.001]
    assert "resuming with" in run("sweep", *forced, status=75).stderr
    job = small_job(stopped.parent)
    assert sweep(stopped, *job, "--seed", 1, "--force").runs == 1
    assert sweep(stopped, *job, "--seed", 2, "--force").seed == 2


def test_a_file_in_the_journals_place_is_kept(tmp_path):
    journal_of(tmp_path / "out.nc").write_text("Monday: ran the sweep\n")
    message = refused("sweep", *small_job(tmp_path), "--output", tmp_path / "out.nc")
    assert "not a fewcast journal" in message
    assert journal_of(tmp_path / "out.nc").read_text() == "Monday: ran the sweep\n"


def test_a_finished_sweep_is_left_alone(tmp_path):
    job = [*small_job(tmp_path), "--output", tmp_path / "out.nc"]
    table = run("sweep", *job).stdout
    written = (tmp_path / "out.nc").stat().st_mtime_ns
    again = run("sweep", *job, ranks=2)
    assert "already complete" in again.stderr
    assert again.stdout == table
    assert (tmp_path / "out.nc").stat().st_mtime_ns == written


def test_more_episodes_extend_a_result(tmp_path):
    job = [*small_job(tmp_path, 6000), "--shots", "2,3", "--estimators", "loo,loo-single"]
    unbroken = sweep(tmp_path / "unbroken.nc", *job)
    output = tmp_path / "out.nc"
    # More than any block holds, so that whole blocks and a part of one are taken over.
    sweep(output, *job, "--episodes", 5000)
    assert "resuming with 20,000" in run("sweep", *job, "--output", output, ranks=2).stderr
    assert_identical(sweep(output, *job), unbroken)


def test_more_episodes_extend_a_journal(lasting, stopped):
    job, unbroken = lasting
    episodes = len(unbroken.episode)
    result = sweep(stopped, *job, "--episodes", episodes + 7)
    assert result.runs == 3
    for name in ("true_accuracy", "predicted_accuracy", "episode_classes"):
        np.testing.assert_array_equal(result[name].isel(episode=slice(episodes)), unbroken[name])


def test_a_stopped_extension_keeps_the_result_and_its_own_work(tmp_path):
    output = tmp_path / "out.nc"
    first = sweep(output, *small_job(tmp_path))
    longer = [*small_job(tmp_path, "1e7"), "--output", output]
    with started_sweep(output, longer) as process:
        # More than the copy of the result that the journal starts with.
        wait_for_work(output, 10_000)
        process.terminate()
        ended(process, 75)
    journal = journal_of(output).read_bytes()
    assert_identical(sweep(output, *small_job(tmp_path)), first)
    assert journal_of(output).read_bytes() == journal
    shown = run("report", output)
    assert "unfinished" in shown.stdout + shown.stderr


def test_a_second_run_is_refused_while_the_first_goes_on(tmp_path):
    output = tmp_path / "out.nc"
    job = small_job(tmp_path, "1e7")
    with started_sweep(output, job) as process:
        wait_for_work(output)
        process.send_signal(signal.SIGSTOP)
        assert "another run is writing" in refused("sweep", *job, "--output", output, "--force")
        assert "It is running now" in run("report", output).stdout
        process.terminate()
        process.send_signal(signal.SIGCONT)
        ended(process, 75)
    assert "It is not running" in run("report", output).stdout


def test_a_result_that_is_older_than_a_variable_is_extended(tmp_path):
    job = [*small_job(tmp_path, 9), "--estimators", "fewcast,loo"]
    output = tmp_path / "out.nc"
    sweep(output, *job, "--episodes", 4).drop_vars("interval_high").to_netcdf(output)
    assert "made without interval_high" in run("sweep", *job, "--output", output).stderr
    expected = sweep(tmp_path / "unbroken.nc", *job)
    expected.interval_high[..., :4] = np.nan
    assert_identical(sweep(output, *job), expected)
