"""differential.py PYTHON MODULE DIRECTORY...: compare opcheck with glibc's loader."""

import json
import os
import subprocess
import sys
from pathlib import Path

ORACLE = Path(__file__).parents[2] / "fixtures/plugins/loader_oracle.py"


def libraries_under(*directories):
    def is_library(path):
        if path.is_symlink() or not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    found = (path for top in directories for path in Path(top).resolve().rglob("*.so*"))
    return sorted(str(path) for path in found if is_library(path))


def really_load(python, module, paths):
    environment = {**os.environ, "NO_GCE_CHECK": "true"}
    command = [python, "-B", ORACLE, module]
    done = subprocess.run(
        command, input=json.dumps(paths), capture_output=True, text=True, env=environment
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def agrees(plugin, message):
    """The loader names only the first obstacle; it must be among ours."""
    if message is None:
        return plugin["loads"]
    if message == "died in a constructor":  # which is past the loader
        return not plugin["unresolved"]
    _, found, symbol = message.partition("undefined symbol: ")
    return not plugin["loads"] and (not found or symbol.split(",")[0] in plugin["unresolved"])


def compare(opcheck, python, module, paths):
    """The loader's messages, and a line for each library on which opcheck disagrees."""
    done = subprocess.run([opcheck, "--json", "--against", python, *paths], capture_output=True)
    plugins = {plugin["path"]: plugin for plugin in json.loads(done.stdout)["plugins"]}
    truth = really_load(python, module, paths)
    wrong = [
        f"{path}: really {message or 'loads'}; we say "
        f"{[f['summary'] for f in plugins[path]['findings']] if path in plugins else 'no library'}"
        for path, message in truth.items()
        if not agrees(plugins.get(path, {"loads": False, "unresolved": []}), message)
    ]
    return truth, wrong


if __name__ == "__main__":
    program = Path(os.environ.get("GT_BUILD", "build")) / "bin/opcheck"
    messages, lines = compare(program, sys.argv[1], sys.argv[2], libraries_under(*sys.argv[3:]))
    failing = sum(message is not None for message in messages.values())
    print(*lines, f"{len(messages)} libraries, {failing} fail, {len(lines)} disagree", sep="\n")
    sys.exit(bool(lines))
