"""An installed copy of the build that tests/packaging/run names in FEWCAST_BUILD."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import ENVIRONMENT


@pytest.fixture(scope="session")
def build():
    return Path(os.environ["FEWCAST_BUILD"])


@pytest.fixture(scope="session")
def prefix(build, tmp_path_factory):
    """Moved after installing, so nothing in it may depend on where it was put."""
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", build, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="session")
def libdir(prefix):
    return next(prefix.rglob("libfewcast.so")).parent


@pytest.fixture(scope="session")
def shell(prefix, libdir):
    """Runs a script as a user of the installed copy, and returns what it prints."""
    environment = {
        **ENVIRONMENT,
        "PATH": f"{prefix / 'bin'}:{Path(os.environ['FEWCAST']).parent}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(libdir / "pkgconfig"),
        "CMAKE_PREFIX_PATH": str(prefix),
        "LD_LIBRARY_PATH": f"{libdir}:{os.environ.get('LD_LIBRARY_PATH', libdir)}",
    }

    def run(script, folder):
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert done.returncode == 0, f"{script}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    return run
