"""Models and runtimes for the tests of `graphtop kernels` and `graphtop registry`."""

import fcntl
import json
import os
import subprocess
from pathlib import Path

from support.harness import FIXTURES, graphtop

MODELS = FIXTURES / "models"
GOLDEN = MODELS / "registry-1.json"
PLAIN, ONEDNN = {"TF_ENABLE_ONEDNN_OPTS": "0"}, {"TF_ENABLE_ONEDNN_OPTS": "1"}


def kernels(*words, **options):
    done = graphtop("kernels", "--json", *words, **options)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert (done.returncode == 1) == (not report["runs"]), done.stderr
    return dict(report, status=done.returncode)


def settings(variables):
    return [f"--env={name}={value}" for name, value in variables.items()]


def save_registry(path, runtime, variables, *words):
    done = graphtop("registry", "--against", runtime, *settings(variables), *words, "-o", path)
    assert done.returncode == 0, done.stderr
    return path


def compile_c(name, output, *flags, compiler="cc"):
    command = [compiler, "-D_GNU_SOURCE", "-fPIC", MODELS / name, "-o", output, *flags]
    subprocess.run(command, check=True)
    return output


def run_script(python, name, variables, *words, **options):
    environment = dict(os.environ, TF_CPP_MIN_LOG_LEVEL="2", **variables)
    command = [python, MODELS / name, *words]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout


def made_once(tmp_path_factory, name, make):
    """A folder that `make` fills, once for all the workers of a run."""
    base = tmp_path_factory.getbasetemp()
    folder = Path(base.parent if "PYTEST_XDIST_WORKER" in os.environ else base, name)
    folder.mkdir(exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "made").exists():
            make(folder)
            (folder / "made").touch()
    return folder
