"""Debian root file systems for ARM, and the formats that boards' images come in."""

import functools
import json
import re
import shutil
from pathlib import Path

import pytest

from support.harness import BUILD, FIXTURES, ROOT, must, run
from support.plugins import LENIENT, build

BOARDCHECK = BUILD / "bin/boardcheck"
PACKAGES = ("dash", "coreutils", "libstdc++6", "libgomp1", "libatomic1")
GCC = {"armhf": "arm-linux-gnueabihf-gcc", "arm64": "aarch64-linux-gnu-gcc", "x86": "gcc"}
OPENER = (FIXTURES / "plugins/opener.c").read_text()
SECTOR, MIB = 512, 1 << 20


@functools.cache
def debian(arch, name="board", *packages):
    return Path(must(ROOT / "scripts/unpack-debs", "-d", arch, name, *(packages or PACKAGES)))


def qemu_version():
    return int(re.search(r"version (\d+)", must("qemu-aarch64-static", "--version"))[1])


def copy_of(root, path):
    return Path(shutil.copytree(root, path, symlinks=True))


def boardcheck(*words, **options):
    return run(BOARDCHECK, *words, **options)


def preflight(board, image, *words, **options):
    done = boardcheck("--json", "--board", board, *words, image, **options)
    assert done.stdout, done.stderr
    return json.loads(done.stdout) | {"status": done.returncode}


def causes(report):
    return [(f["id"], f["severity"]) for f in report["findings"] if f["severity"] != "note"]


class Image:
    def __init__(self, arch, board, path, *recipe):
        self.arch, self.board, self.root = arch, board, copy_of(debian(arch, *recipe), path)
        (self.root / "opt").mkdir(exist_ok=True)

    def program(self, source, *flags, arch=None, name="app"):
        path = self.root / "opt" / name
        must(
            GCC[arch or self.arch], *LENIENT, "-xc", "-", "-xnone", *flags, "-o", path, input=source
        )
        return f"/opt/{name}"

    def library(self, source, *flags, arch=None, name="lib.so"):
        build(self.root / "opt" / name, source, *flags, compiler=GCC[arch or self.arch])
        return f"/opt/{name}"

    def opened(self, library):
        return f"{self.program(OPENER, name='opener')} {library}"

    def use_large_pages(self):
        if qemu_version() >= 9:
            pytest.skip("only QEMU before 9.0 can run programs with 16 KiB pages")
        self.board = "rpi5"

    def check(self, *words):
        return preflight(self.board, self.root, *words)

    def assert_fault(self, cause, command, words):
        """The files predict `cause`, and `command` really fails with `words`."""
        assert causes(self.check()) == [cause]
        (failure,) = [f for f in self.check("--smoke", command)["findings"] if f["check"] == "run"]
        assert words in failure["summary"] + " ".join(failure["evidence"])

    def assert_healthy(self, command, *words):
        report = self.check("--smoke", command, *words)
        assert (causes(report), report["gaps"], report["status"]) == ([], [], 0)


def ext4(root, path, mib=64):
    must("/sbin/mke2fs", "-q", "-t", "ext4", "-d", root, path, f"{mib}M")
    return path


def squashfs(root, path, compression="zstd"):
    must("mksquashfs", root, path, "-quiet", "-no-progress", "-comp", compression)
    return path


def fat(path, files=None, bits=12):
    path.unlink(missing_ok=True)
    must("/sbin/mkfs.vfat", "-F", bits, "-s", 1, "-C", path, {12: 1, 16: 8, 32: 34}[bits] << 10)
    for name, contents in (files or {}).items():
        path.with_name("member").write_bytes(contents)
        must("mcopy", "-i", path, path.with_name("member"), f"::{name}")
    return path


def disk(path, label, *parts):
    """A disk with one partition for each of the files `parts`."""
    table = f"label: {label}\n"
    with path.open("wb") as file:
        for part in parts:
            start = file.seek(file.tell() // MIB * MIB + MIB)
            table += f"{start // SECTOR},{file.write(part.read_bytes()) // SECTOR}\n"
        file.truncate(file.tell() + MIB)
    must("/sbin/sfdisk", "-q", path, input=table)
    return path


def packed(path, program):
    """Compressed, in place of the file."""
    before = set(path.parent.iterdir())
    must(program, "-1", *["--rm", "-q"] * (program == "zstd"), path)
    (result,) = set(path.parent.iterdir()) - before
    return result


def tar(root, path):
    must("tar", "-cf", path, "-C", root, ".")
    return path


def cpio(root, path):
    must("sh", "-c", 'find . | cpio --quiet -o -H newc >"$0"', path, cwd=root)
    return path


FORMATS = {
    "directory": lambda root, at: root,
    "tar.gz": lambda root, at: packed(tar(root, at / "a.tar"), "gzip"),
    "tar.zst": lambda root, at: packed(tar(root, at / "a.tar"), "zstd"),
    "cpio": lambda root, at: cpio(root, at / "a.cpio"),
    "squashfs": lambda root, at: squashfs(root, at / "a.sqfs", "lz4"),
    "ext4": lambda root, at: ext4(root, at / "a?.ext4"),
    "ext4.gz": lambda root, at: packed(ext4(root, at / "a.ext4"), "gzip"),
    "mbr.zst": lambda root, at: packed(
        disk(at / "a.img", "dos", fat(at / "1"), ext4(root, at / "2")), "zstd"
    ),
    "gpt": lambda root, at: disk(
        at / "a.img", "gpt", fat(at / "1"), squashfs(root, at / "2", "lz4")
    ),
}
