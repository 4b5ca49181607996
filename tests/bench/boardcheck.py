"""boardcheck's static pass beside lddtree on the same files, and at ten times the files."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path


def measure(*command):
    """Seconds of processor time, peak MiB, and the output."""
    done = subprocess.run(["time", "-f%U %S %M", *command], capture_output=True, text=True)
    user, system, kib = map(float, done.stderr.split()[-3:])
    return user + system, kib / 1024, done.stdout


def is_elf(path):
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def row(name, files, seconds, mib):
    print(f"{name:24}{files:>12}{seconds:8.2f} s{mib:6.0f} MiB")


def check(name, boardcheck, root):
    runs = [measure(boardcheck, "--json", "--board", "rpi4", root) for _ in range(3)]
    seconds, mib, output = sorted(runs)[1]
    row(name, json.loads(output)["checks"][0]["covered"], seconds, mib)


def main(boardcheck, root):
    check("boardcheck", boardcheck, root)
    files = [f"/{path.relative_to(root)}" for path in root.rglob("*") if is_elf(path)]
    seconds, mib, output = measure("/usr/bin/python3", "/usr/bin/lddtree", "--root", root, *files)
    assert output.count("=>") > len(files)
    row("lddtree, in one process", f"{len(files)} files", seconds, mib)

    # Real copies would not fit in the page cache; each link is read as a file of its own.
    with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
        for copy in ["root", *(f"root/copy{number}" for number in range(9))]:
            subprocess.run(["cp", "-al", root, f"{scratch}/{copy}"], check=True)
        check("boardcheck, ten copies", boardcheck, f"{scratch}/root")


main(f"{sys.argv[1]}/bin/boardcheck", Path(sys.argv[2]))
