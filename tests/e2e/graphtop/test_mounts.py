"""Targets whose files are on a mount that has stopped answering."""

import contextlib
import json
import os
import sys

import pytest
from support.harness import FIXTURES, GRAPHTOP, functions, must, run, settle, started


@pytest.fixture
def mount(tmp_path):
    if os.getuid() != 0 or not os.path.exists("/dev/fuse"):
        pytest.skip("needs root and /dev/fuse")
    source, point = tmp_path / "source", tmp_path / "far away"
    source.mkdir()
    point.mkdir()
    (source / "shard").write_text("data")
    must("cc", "-pthread", "-rdynamic", FIXTURES / "waits.c", "-o", source / "server")
    words = "unshare", "--mount", sys.executable, FIXTURES / "stalling_mount.py", source, point
    with started(*words) as server:
        server.point, server.inside = point, ["nsenter", "--mount", "-t", server.pid]
        yield server


def stall(mount, requests):
    print(requests, file=mount.stdin, flush=True)
    mount.stdout.readline()


@contextlib.contextmanager
def on(mount, *command):
    with started(*mount.inside, *command) as target:
        try:
            yield target
        finally:
            mount.kill()  # Until then, a process that waits for it cannot be killed.


@pytest.mark.parametrize("requests", ["all", "read"])
@pytest.mark.parametrize("from_inside", [False, True])
def test_a_program_on_a_stalled_mount_is_read_from_memory(mount, requests, from_inside):
    graphtop = [*mount.inside * from_inside, GRAPHTOP]
    with on(mount, mount.point / "server", "lock_cycle") as target:
        settle(target.pid)
        before = json.loads(must(*graphtop, "stacks", "--json", target.pid))
        stall(mount, requests)
        report = json.loads(run(*graphtop, "why", "--json", "--watch", 1.2, target.pid).stdout)
    assert before["gaps"] == []
    assert "lock_cycle" in functions(before["processes"][0]["stacks"][0])
    assert [finding["id"] for finding in report["findings"]] == ["lock-cycle"]
    assert report["stalls"][0]["chain"][0]["waits_for"]["name"] == "ledger_lock"
    assert f"the fuse.stalling mount {mount.point} did not answer" in report["gaps"][0]["why"]


def test_a_wait_for_a_file_names_it_and_its_mount(mount):
    script = "import sys; print(flush=True); input(); open(sys.argv[1]).read()"
    with on(mount, sys.executable, "-c", script, mount.point / "shard") as target:
        stall(mount, "all")
        print(file=target.stdin, flush=True)
        settle(target.pid)
        done = run(GRAPHTOP, "why", "--watch", 1.2, "--patience", 1, target.pid)
    assert done.stdout.startswith("HUNG")
    assert f"opens {mount.point}/shard on the fuse.stalling mount" in done.stdout
