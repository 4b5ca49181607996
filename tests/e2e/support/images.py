"""Debian root file systems for ARM, and the formats that boards' images come in."""

import functools
import json
import shutil
from pathlib import Path

from support.harness import BUILD, ROOT, must, run

BOARDCHECK = BUILD / "bin/boardcheck"
PACKAGES = ("dash", "coreutils", "libstdc++6", "libgomp1", "libatomic1")
SECTOR, MIB = 512, 1 << 20


@functools.cache
def debian(arch):
    return Path(must(ROOT / "scripts/unpack-debs", "-d", arch, "board", *PACKAGES))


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


def ext4(root, path, mib=64):
    must("/sbin/mke2fs", "-q", "-t", "ext4", "-d", root, path, f"{mib}M")
    return path


def squashfs(root, path, compression="zstd"):
    must("mksquashfs", root, path, "-quiet", "-no-progress", "-comp", compression)
    return path


def fat(path):
    must("/sbin/mkfs.vfat", "-C", path, 1024)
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
