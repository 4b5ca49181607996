"""Building small libraries, and asking opcheck about them."""

import json
import re
import shlex
from pathlib import Path

from support.harness import BUILD, run

OPCHECK = BUILD / "bin/opcheck"
OPENER = BUILD / "tests/opener"
LENIENT = "-w", "-Wno-error=implicit-function-declaration"


def opcheck(*words, **options):
    return run(OPCHECK, *words, **options)


def build(path, source, *flags, compiler="gcc", first=()):
    """A shared library of `source`, with `first` before it on the command line."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    language = "c++" if compiler.endswith("++") else "c"
    start = (compiler, *LENIENT, "-shared", "-fPIC", "-Wl,--as-needed", "-o", path, *first)
    done = run(*start, f"-x{language}", "-", "-xnone", *flags, input=source)
    assert done.returncode == 0, done.stderr
    return path


def defines(name):
    return f"int {name}(void) {{ return 1; }}"


def calls(callee, name="entry"):
    return f"int {callee}(void); int {name}(void) {{ return {callee}(); }}"


def verdict(plugin, *options, against=OPENER):
    done = opcheck("--json", "--against", against, *options, plugin)
    assert done.stdout, done.stderr
    (result,) = json.loads(done.stdout)["plugins"]
    assert done.returncode == (not result["loads"]), done.stdout + done.stderr
    return result


def advised(report):
    """The words of the first thing that the advice puts in backticks."""
    return shlex.split(re.search(r"`(.+?)`", report["findings"][0]["advice"])[1])


def package_of(python, name="tensorflow"):
    site = next(Path(python).parent.parent.glob("lib/python3*/site-packages"))
    return site / f"{name}_core" if (site / f"{name}_core").is_dir() else site / name
