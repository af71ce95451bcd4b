"""What `cmake --install` and the Debian package give."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import xarray
from harness import MPIRUN, ROOT, gaussian_bank

OUTSIDE = ROOT / "tests" / "packaging" / "outside"


@pytest.fixture
def expected(shell, tmp_path):
    """What the installed program says about shots.csv, which this writes."""
    features, labels = gaussian_bank(tmp_path / "shots.npz", classes=4, rows=6)
    header = ",".join(["label", *(f"x{j}" for j in range(features.shape[1]))])
    table = np.column_stack([labels, features])
    np.savetxt(tmp_path / "shots.csv", table, "%g", ",", header=header, comments="")
    return json.loads(shell("fewcast predict shots.csv --target 0.75 --json", tmp_path))


def declared(*headers):
    text = "".join((ROOT / "include" / "fewcast" / name).read_text() for name in headers)
    return set(re.findall(r"^FEWCAST_API [^(]*?(\w+)\(", text, re.MULTILINE))


@pytest.mark.parametrize(
    ("name", "headers"),
    [("libfewcast", ["fewcast.h"]), ("libfewcast_mpi", ["fewcast.h", "fewcast_mpi.h"])],
)
def test_a_library_has_a_soname_and_only_its_public_symbols(shell, libdir, name, headers):
    exported = shell(f"nm -D --defined-only --format=just-symbols {name}.so", libdir)
    assert set(exported.split()) == declared(*headers)
    assert f"[{name}.so.1]" in shell(f"readelf -d {name}.so", libdir)


def test_libfewcast_cannot_print_exit_or_call_mpi(shell, libdir):
    imported = shell("nm -D --undefined-only --format=just-symbols libfewcast.so", libdir)
    names = {symbol.partition("@")[0] for symbol in imported.split()}
    assert "nc_open" in names
    assert not names & {"printf", "puts", "putchar", "perror", "stdout", "stderr", "__printf_chk"}
    assert not names & {"exit", "_exit", "abort", "__assert_fail"}
    assert not [name for name in names if name.startswith(("MPI_", "ompi_"))]


def test_an_outside_project_builds_with_cmake(shell, tmp_path, expected):
    shell(f"cmake -S {OUTSIDE} -B build && cmake --build build", tmp_path)
    assert json.loads(shell("build/accuracy shots.csv", tmp_path)) == expected
    joint = float(shell(f"{MPIRUN} -n 2 build/accuracy_mpi shots.csv", tmp_path))
    assert joint == pytest.approx(expected["estimates"]["paper"]["accuracy"], abs=0.01)


@pytest.mark.parametrize("compiler", ["cc -std=c99", "c++ -x c++"])
def test_an_outside_program_builds_with_pkg_config(shell, tmp_path, expected, compiler):
    if not shutil.which(compiler.split()[0]):
        pytest.skip(f"no {compiler}")
    flags = "-Wall -Wextra -Wpedantic -Werror $(pkg-config --cflags --libs fewcast)"
    shell(f"{compiler} {OUTSIDE}/accuracy.c {flags} -o accuracy", tmp_path)
    assert json.loads(shell("./accuracy shots.csv", tmp_path)) == expected


@pytest.mark.skipif(not Path("/usr/share/i18n/locales/de_DE").exists(), reason="no locales")
def test_a_locale_with_decimal_commas_changes_nothing(shell, tmp_path, expected):
    shell(f"cc {OUTSIDE}/accuracy.c $(pkg-config --cflags --libs fewcast) -o accuracy", tmp_path)
    shell("localedef -i de_DE -f ISO-8859-1 ./commas", tmp_path)
    assert (
        json.loads(shell("LOCPATH=$PWD LC_ALL=commas ./accuracy shots.csv", tmp_path)) == expected
    )


def test_the_man_page_has_every_option(shell, prefix):
    page = (prefix / "share/man/man1/fewcast.1").read_text().replace("\\-", "-")
    for command in ("predict", "sweep", "report"):
        flags = re.findall(r"^  (--\S+)", shell(f"fewcast {command} --help", prefix), re.M)
        assert "--quiet" in flags
        for flag in flags:
            assert f"\\fB{flag}\\fR" in page
    assert "_fewcast" in shell(". share/bash-completion/completions/fewcast; complete", prefix)


def run_example(shell, prefix, folder):
    job = prefix / "share/fewcast/jobs/example.ini"
    shell(f"{MPIRUN} -n 2 {prefix}/bin/fewcast sweep {job} --episodes 20 -o out.nc", folder)
    assert np.isfinite(xarray.load_dataset(folder / "out.nc").mape).all()
    assert sorted(path.name for path in (prefix / "share/fewcast/slurm").iterdir()) == sorted(
        path.name for path in (ROOT / "slurm").iterdir()
    )


def test_the_installed_example_runs(shell, prefix, tmp_path):
    run_example(shell, prefix, tmp_path)


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="no dpkg-dev")
def test_the_debian_package_runs_and_names_its_dependencies(shell, build, tmp_path):
    shell(f"cpack --config {build}/CPackConfig.cmake -B . && dpkg-deb -x *.deb root", tmp_path)
    depends = shell("dpkg-deb --field *.deb Depends", tmp_path)
    for package in ("libnetcdf", "libscalapack", "libinih", "openmpi-bin"):
        assert package in depends
    run_example(shell, tmp_path / "root" / "usr", tmp_path)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("-DCMAKE_DISABLE_FIND_PACKAGE_LAPACK=ON", "libopenblas-dev"),
        (
            "-DCMAKE_FIND_ROOT_PATH=/nowhere -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY",
            "libnetcdf-dev",
        ),
        (f"-DFEWCAST_CJSON_SOURCE={OUTSIDE}", "holds no cJSON.h"),
    ],
)
def test_a_missing_dependency_is_named(tmp_path, option, message):
    words = ["cmake", "-S", ROOT, "-B", tmp_path, *option.split()]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode != 0
    assert message in " ".join(done.stderr.split())
