"""Snapshots, backtraces and cores as gzip, systemd-coredump and others leave them."""

import gzip
import os
import subprocess

import pytest
from support.harness import BUILD, FIXTURES, GRAPHTOP, graphtop, must, settle, started, why

WAITS = BUILD / "tests/waits"
SNAPSHOT = FIXTURES / "snapshots/format-1.jsonl"


def compress(program, source, target):
    target.write_bytes(subprocess.check_output([program, "-1", "-c", source]))
    return target


@pytest.mark.parametrize("program", ["gzip", "zstd", "xz"])
def test_a_snapshot_gives_the_same_and_half_of_one_is_refused(program, tmp_path):
    packed = compress(program, SNAPSHOT, tmp_path / "hang")
    assert why(packed) == why(tmp_path) == why(SNAPSHOT)
    assert graphtop("kernels", packed).returncode == graphtop("kernels", SNAPSHOT).returncode
    with packed.open() as file:
        assert graphtop("why", "-", stdin=file).stdout == graphtop("why", SNAPSHOT).stdout
    os.truncate(packed, packed.stat().st_size // 2)
    done = graphtop("why", packed)
    assert done.returncode == 3
    assert f"{packed} is compressed, and truncated or damaged" in done.stderr


def test_a_backtrace_in_two_gzip_members(tmp_path):
    text = (FIXTURES / "backtraces/distributed-step.txt").read_bytes()
    (tmp_path / "bt").write_bytes(text)
    plain = why(tmp_path / "bt")
    (tmp_path / "bt").write_bytes(gzip.compress(text[:5000]) + gzip.compress(text[5000:]))
    assert why(tmp_path / "bt") == plain


def test_a_core_gives_the_same_and_leaves_no_copy(tmp_path):
    with started(WAITS, "lock_cycle", cwd=tmp_path) as target:
        settle(target.pid)
        must("gcore", "-o", tmp_path / "core", target.pid)
    core = tmp_path / f"core.{target.pid}"
    packed, scratch = compress("zstd", core, tmp_path / "core.waits.0.zst"), tmp_path / "tmp"
    expected = graphtop("why", core).stdout
    assert expected.startswith("HUNG")
    done = graphtop("why", packed, env=dict(os.environ, TMPDIR=str(scratch)))
    assert (done.returncode, "set TMPDIR" in done.stderr) == (3, True)
    scratch.mkdir()
    assert graphtop("why", packed, env=dict(os.environ, TMPDIR=str(scratch))).stdout == expected
    assert list(scratch.iterdir()) == []
    piped = subprocess.run([GRAPHTOP, "why", "-"], input=core.read_bytes(), capture_output=True)
    assert piped.stdout.decode() == expected
    assert "but no core" in graphtop("why", compress("zstd", WAITS, packed)).stderr
