"""import_differential.py PYTHON: compare `opcheck imports` with really importing."""

import json
import os
import subprocess
import sys
from pathlib import Path

ORACLE = Path(__file__).parents[2] / "fixtures/plugins/import_oracle.py"


def extension_modules(python):
    """The dotted name of each file that exports the PyInit_ function of its own name."""
    site = next(Path(python).parents[1].glob("lib/python3.*/site-packages")).resolve()
    for path in site.rglob("*.so"):
        parts = [*path.relative_to(site).parent.parts, path.name.split(".")[0]]
        if not all(part.isidentifier() for part in parts):
            continue
        exports = subprocess.run(["nm", "-D", "--defined-only", path], capture_output=True).stdout
        if any(word.split(b"@")[0] == f"PyInit_{parts[-1]}".encode() for word in exports.split()):
            yield ".".join(parts)


def predict(opcheck, python, *names):
    command = [opcheck, "imports", "--json", "--against", python, *names]
    report = json.loads(subprocess.run(command, capture_output=True).stdout)
    return {module["name"]: module for module in report["modules"]}


def compare(opcheck, python):
    """Python's errors for all packages and extensions, and a line for each disagreement."""
    ours = predict(opcheck, python) | predict(opcheck, python, *extension_modules(python))
    done = subprocess.run(
        [python, "-B", ORACLE],
        input=json.dumps(list(ours)),
        capture_output=True,
        text=True,
        env={**os.environ, "NO_GCE_CHECK": "true"},
    )
    assert done.returncode == 0, done.stderr
    truth = json.loads(done.stdout)
    wrong = [
        f"{name}: really {error or 'imports'}; we say "
        f"{[finding['summary'] for finding in ours[name]['findings']]}"
        for name, error in truth.items()
        if ours[name]["loads"] != (error is None)
    ]
    return truth, wrong


if __name__ == "__main__":
    errors, lines = compare(Path(os.environ.get("GT_BUILD", "build")) / "bin/opcheck", sys.argv[1])
    failing = sum(error is not None for error in errors.values())
    print(*lines, f"{len(errors)} modules, {failing} fail, {len(lines)} disagree", sep="\n")
    sys.exit(bool(lines))
