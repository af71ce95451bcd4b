"""The pinned jobs, and how their outputs are recorded and compared.

tests/fixtures/make.py records them with release 1.0.0, and test_pinned.py runs them again.
"""

import json
import lzma
import os
import re
import shlex
import shutil

import netCDF4
import numpy as np
import xarray
from harness import EXAMPLE, ROOT, run

FIXTURES = ROOT / "tests" / "fixtures"
FORMAT_1 = FIXTURES / "format-1"
PINNED = FIXTURES / "pinned"
RECORDS = PINNED / "records.json.xz"

# The jobs run in a folder that has these names.
INPUTS = {
    "real.npz": EXAMPLE,  # 10 classes of 300 rows in 512 dimensions
    "small.nc": FORMAT_1 / "bank.nc",  # 6 classes of 30 rows in 8 dimensions
    "small.cal.nc": FORMAT_1 / "bank.cal.nc",
    "many.nc": PINNED / "many.nc",  # 40 classes of 24 rows in 12 dimensions
    "episodes.csv": PINNED / "episodes.csv",
    "shots.csv": PINNED / "shots.csv",
}
SYNTH = "synth --classes 40 --rows 24 --dimensions 12 --spread 0.3 --decay 0.5 --seed 3"

GAUSSIAN = ",".join(
    distance + covariance
    for distance in ("paper", "projected", "naive")
    for covariance in ("", "-identity", "-shared", "-isotropic", "-full")
)
ALL = f"fewcast,{GAUSSIAN},loo,loo-single,oracle"
SOME = "fewcast,paper,projected-isotropic,naive-shared,loo"
CALIBRATED = "fewcast+cal,db,constant,paper+cal,naive-shared+cal,loo+cal,loo-single+cal,oracle+cal"
REAL, SMALL, MANY = "--bank real.npz", "--bank small.nc", "--bank many.nc"
JOINT = f"sweep {MANY} --ways 4,36 --shots 3 --episodes 2 --solver scalapack --estimators {ALL}"
# Enough episodes and steps to repay a Gram matrix.
GRAM = f"sweep {REAL} --classes 0:3 --ways 3 --shots 1:12 --episodes 40 --estimators paper,loo"

# Commands that write a NetCDF file.
FILES = {
    "defaults": f"sweep {REAL} --episodes 4",
    "batch": f"sweep {REAL} --ways 2,3,5 --shots 1:10 --episodes 2 --estimators {ALL}",
    "batch-classical": f"sweep {REAL} --shots 2:6 --episodes 2 --mds classical --estimators {ALL}",
    "one-step": f"sweep {REAL} --ways 2,5 --shots 30 --episodes 3 --estimators {ALL}",
    "one-shot": f"sweep {REAL} --ways 2,5,7 --shots 1 --episodes 3 --estimators {ALL}",
    "eight-ways": f"sweep {REAL} --ways 6,8 --shots 2,5,12 --episodes 2 --estimators {ALL}",
    "eight-ways-classical": f"sweep {REAL} --ways 8 --shots 4 --episodes 3 --mds classical "
    f"--estimators {ALL}",
    "more-ways-than-dimensions": f"sweep {MANY} --ways 20 --shots 2,6 --episodes 2 "
    f"--estimators {ALL}",
    "gram": GRAM,
    "no-gram": f"{GRAM} --gram-memory 0",
    "draws-and-seed": f"sweep {MANY} --ways 4,7 --shots 3,4 --episodes 3 --draws 50000 --seed 7 "
    f"--queries 5 --reserve 9 --estimators {SOME}",
    "uneven": f"sweep {REAL} --sampler uneven --ways 3,7 --shots 2,5 --episodes 3 "
    f"--estimators {ALL}",
    "meta-dataset": f"sweep {REAL} --sampler meta-dataset --episodes 5 --estimators {SOME}",
    "disjoint": f"sweep {MANY} --sampler disjoint --ways 4 --shots 2,3 --queries 8 "
    f"--estimators {SOME}",
    "catalogue": f"sweep {MANY} --catalogue episodes.csv --estimators {SOME}",
    "preprocess": f"sweep {REAL} --name a --preprocess power=0.5,center,l2 {REAL} --name b "
    f"--classes 0:5 --base-classes 6:9 --preprocess center,l2 --shots 2,5 --episodes 3 "
    f"--estimators {SOME}",
    "calibrated": f"sweep {SMALL} --calibration small.cal.nc --ways 3 --shots 1:5 --episodes 5 "
    f"--estimators {CALIBRATED}",
    "shard": f"sweep {MANY} --shots 2,3 --episodes 8 --shard 1/3",
    "joint": JOINT,
    "joint-two-ranks": JOINT,
    "joint-classical": f"{JOINT} --mds classical",
    "study-kl": f"study kl {REAL} --ways 3 --shots 2,5,20 --episodes 3",
    "study-bias": f"study bias {REAL} --ways 2 --shots 2,5,20 --episodes 3",
    "study-bound": f"study bound {REAL} --ways 2 --shots 2,5,20 --episodes 3",
    "calibrate": f"calibrate {MANY} --preprocess center,l2 --ways 3 --shots 1,2,5 --episodes 100",
    "convert": "convert shots.csv",
    "synth": "synth --classes 3 --rows 4 --dimensions 5 --spread 0.3 --decay 0.5 --seed 3",
}
RANKS = {"joint-two-ranks": 2}

# Commands that print JSON.
ANSWERS = {
    "predict": "predict shots.csv --target 0.9",
    "predict-priors": "predict shots.csv --priors 1,2,3,4 --mds classical --seed 2",
    "predict-calibrated": "predict small.nc --classes 0:2 --calibration small.cal.nc",
    "predict-nine-ways": f"predict many.nc --classes 0:8 --preprocess l2 --estimators {SOME}",
    "predict-joint": f"predict many.nc --solver scalapack --estimators {GAUSSIAN}",
    "predict-test": "predict shots.csv --test many.nc --classes 0:3 --estimators fewcast,loo",
    "inspect": "inspect shots.csv",
}

# Commands that print text which programs read.
TEXTS = {
    "listing": f"catalogue {MANY} --sampler uneven --ways 3 --shots 2 --episodes 3 --queries 2",
}

# Files of jobs/, whose MAPE is pinned.
JOB_FILES = ["backbones", "cross-domain", "example", "in-domain", "ways-shots"]
SMALL_JOB = ["--episodes", 8, "--shots", "2,6", "--draws", 200]

# Attributes that describe the run rather than the job. Only their type is pinned.
OF_THE_RUN = {
    *("fewcast_version", "job", "fingerprint", "kernels", "blas", "bank_path", "source"),
    *("wall_seconds", "core_seconds", "gathered_blocks", "gather_seconds"),
}

# The release's weights came from banks that cannot be made again, so they were fitted anew. These
# estimators keep their fields and answer the same tasks. test_accuracy.py checks their values.
REFITTED = ["fewcast", "fewcast+cal"]


def attributes(owner):
    found = {}
    for name in owner.ncattrs():
        value = np.asarray(owner.getncattr(name))
        kind = "text" if value.dtype.kind == "U" else value.dtype.name
        found[name] = {"type": kind, "value": None if name in OF_THE_RUN else value.tolist()}
    return found


def record_of_file(path):
    with netCDF4.Dataset(path) as file:
        file.set_auto_mask(False)
        variables = {
            name: {
                "dimensions": " ".join(variable.dimensions),
                "type": "text" if variable.dtype is str else variable.dtype.name,
                "attributes": attributes(variable),
                "values": np.asarray(variable[...]).tolist(),
            }
            for name, variable in file.variables.items()
        }
        return {"model": file.data_model, "attributes": attributes(file), "variables": variables}


def link_inputs(folder):
    for link, target in INPUTS.items():
        os.symlink(target, folder / link)


def record(name, folder, **options):
    """Runs a pinned job in an empty folder, and returns its output as JSON's types."""
    link_inputs(folder)
    options.update(cwd=folder, ranks=RANKS.get(name))
    if name in TEXTS:
        return run(*TEXTS[name].split(), **options).stdout
    if name in ANSWERS:
        answer = json.loads(run(*ANSWERS[name].split(), "--json", **options).stdout)
        # Their wording is not promised.
        answer["warnings"] = []
        return answer
    run(*FILES[name].split(), "--output", "out.nc", **options)
    return record_of_file(folder / "out.nc")


def run_job_file(name, folder):
    """Runs jobs/NAME.ini, small, by the commands that its own comment gives."""
    shutil.copytree(ROOT / "jobs", folder / "jobs")
    (folder / "examples").symlink_to(ROOT / "examples")
    text = (ROOT / "jobs" / f"{name}.ini").read_text(encoding="utf-8")
    for ranks, line in re.findall(r"^#   (?:mpirun -n (\d+) )?fewcast (.*)$", text, re.MULTILINE):
        words = shlex.split(line)
        small = {"report": [], "study": SMALL_JOB[:4]}.get(words[0], SMALL_JOB)
        run(*words, *small, ranks=ranks, cwd=folder)
    return xarray.load_dataset(folder / f"{name}.nc")


def load_records():
    return json.loads(lzma.decompress(RECORDS.read_bytes()))
