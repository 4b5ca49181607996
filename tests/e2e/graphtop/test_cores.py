"""Core files, from the kernel and from gcore."""

import json
import os
import random
import resource
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest
from support.harness import (
    BUILD,
    FIXTURES,
    eventually,
    functions,
    graphtop,
    native,
    run,
    scenario,
    settle,
    stacks,
    started,
    thread_states,
    why,
)

WAITS = BUILD / "tests/waits"


def gcore(pid, directory):
    assert run("gcore", "-o", directory / "core", pid).returncode == 0
    return directory / f"core.{pid}"


def allow_kernel_core(pid):
    """Returns the directory where it will be."""
    if not Path("/proc/sys/kernel/core_pattern").read_text().startswith("core"):
        pytest.skip("kernel.core_pattern sends cores elsewhere")
    resource.prlimit(pid, resource.RLIMIT_CORE, (resource.RLIM_INFINITY,) * 2)
    return Path(f"/proc/{pid}/cwd").resolve()


def kernel_core(pid, directory):
    assert allow_kernel_core(pid) == directory
    os.kill(pid, signal.SIGABRT)
    eventually(lambda: thread_states(pid) <= {"Z"})
    (core,) = directory.glob("core*")
    return core.rename(directory / f"dump.{pid}")


def frames(target):
    return sorted(str(functions(group)) for group in stacks(target))


def chain(report):
    return [(link.get("node"), link["waits_for"]) for link in report["stalls"][0]["chain"]]


@pytest.mark.parametrize("dump", [gcore, kernel_core])
def test_a_core_shows_what_the_live_process_did(dump, tmp_path):
    with started(WAITS, "lock_cycle", cwd=tmp_path) as target:
        settle(target.pid)
        live_frames, live = frames(target.pid), why("--watch", "1.2", target.pid)
        core = dump(target.pid, tmp_path)
    report = why(core)
    assert frames(core) == live_frames
    assert (report["verdict"], chain(report)) == ("hung", chain(live))
    assert "one instant" in report["gaps"][0]["why"]
    assert report["processes"][0]["sources"] == ["core"]


def test_the_order_of_a_cores_segments_does_not_matter(tmp_path):
    with started(WAITS, "lock_cycle", cwd=tmp_path) as target:
        settle(target.pid)
        core = kernel_core(target.pid, tmp_path)
    in_order, data = frames(core), bytearray(core.read_bytes())

    def reverse(start, count, size):
        rows = [data[start + i * size : start + (i + 1) * size] for i in range(count)]
        data[start : start + count * size] = b"".join(reversed(rows))
        return start + count * size

    reverse(64, int.from_bytes(data[56:58], "little"), 56)  # the program headers
    note = data.index(b"ELIFCORE") + 12
    count = int.from_bytes(data[note : note + 8], "little")
    at = reverse(note + 16, count, 24)
    paths = b"\0".join(reversed(data[at:].split(b"\0", count)[:count]))
    data[at : at + len(paths)] = paths
    core.write_bytes(data)
    assert frames(core) == in_order


def test_stacks_that_share_a_mapping_are_told_apart_or_are_a_gap(tmp_path):
    with started(WAITS, "join_on_shared_stacks", cwd=tmp_path) as target:
        settle(target.pid)
        from_gdb = why(gcore(target.pid, tmp_path))
        (tmp_path / f"core.{target.pid}").unlink()
        from_kernel = why(kernel_core(target.pid, tmp_path))
    assert [waits_for["kind"] for _, waits_for in chain(from_kernel)] == ["thread", "mutex"]
    if from_gdb["verdict"] != "hung":  # gdb 13 gives up on a mapping at its first guard page
        assert from_gdb["verdict"] == "unknown"
        assert "only zeros" in from_gdb["gaps"][0]["why"]


@pytest.mark.parametrize("mode", ["contention", "counter", "many_threads"])
def test_a_core_of_a_healthy_process_shows_no_hang(mode, tmp_path):
    with native(mode) as target:
        report = why(gcore(target.pid, tmp_path))
    assert (report["verdict"], report["findings"]) == ("unknown", [])


def test_gcore_tells_a_stopped_process(tmp_path):
    with native("counter") as target:
        os.kill(target.pid, signal.SIGSTOP)
        eventually(lambda: thread_states(target.pid) == {"T"})
        assert why(gcore(target.pid, tmp_path))["findings"][0]["id"] == "peer-stopped"


def test_a_crash_is_not_taken_for_a_wait(tmp_path):
    script = "import os; print(flush=True); input(); os.abort()"
    with started(sys.executable, "-c", script, cwd=tmp_path) as target:
        allow_kernel_core(target.pid)
        target.communicate("\n")
    report = why(*tmp_path.glob("core*"))
    assert report["verdict"] == "unknown"
    assert f"crashed in thread {target.pid}" in report["gaps"][0]["why"]


def test_another_build_is_a_gap_until_root_has_the_right_one(tmp_path):
    program = Path(shutil.copy(WAITS, tmp_path / "server"))
    with started(program, "lock_cycle", cwd=tmp_path) as target:
        settle(target.pid)
        core = kernel_core(target.pid, tmp_path)
    right = frames(core)
    copy = tmp_path / "root" / program.relative_to("/")
    copy.parent.mkdir(parents=True)
    program.rename(tmp_path / "root/elsewhere")
    copy.symlink_to("/elsewhere")
    shutil.copy(BUILD / "tests/waits_fp", program)

    done = graphtop("stacks", "--json", core)
    report = json.loads(done.stdout)
    assert done.returncode == 4
    assert "another build" in report["gaps"][0]["why"]
    own = [f for g in report["processes"][0]["stacks"] for f in g["frames"]]
    assert {frame.get("function") for frame in own if frame["module"] == "server"} == {None}
    assert run("tar", "-cf", tmp_path / "root.tar", "-C", tmp_path / "root", ".").returncode == 0
    for root in "root", "root.tar":
        groups = stacks("--root", tmp_path / root, core)
        assert sorted(str(functions(group)) for group in groups) == right
    assert graphtop("why", "--root", tmp_path / "absent", core).returncode == 3


def test_damaged_cores_are_survived_and_a_short_one_is_a_gap(tmp_path):
    with started(WAITS, "owner_gone", cwd=tmp_path) as target:
        settle(target.pid)
        core = kernel_core(target.pid, tmp_path)
    chance = random.Random(1)
    with core.open("r+b", buffering=0) as file:
        head = file.read(12_000)  # the headers and notes
        for _ in range(100):
            damaged = bytearray(head)
            for _ in range(20):
                damaged[chance.randrange(16, chance.choice([4000, len(head)]))] = chance.choice(
                    [0, 255, chance.randrange(256)]
                )
            os.pwrite(file.fileno(), damaged, 0)
            done = graphtop("why", core)
            assert done.returncode in (1, 3, 4), done.stdout + done.stderr
        os.pwrite(file.fileno(), head, 0)
    os.truncate(core, core.stat().st_size // 2)
    report = why(core)
    assert report["verdict"] == "unknown"
    assert "cut short" in report["gaps"][0]["why"]


@pytest.mark.parametrize("mode", ["lock_cycle_beside_a_sleeper", "loader_died"])
def test_a_garbled_core_of_a_hung_script_is_never_idle(mode, tmp_path):
    with started(sys.executable, FIXTURES / "python_waits.py", mode, cwd=tmp_path) as target:
        time.sleep(0.5)
        core = kernel_core(target.pid, tmp_path)
    assert why(core)["verdict"] == "hung"
    whole, chance = core.read_bytes(), random.Random(1)
    for _ in range(40):
        garbled = bytearray(whole)
        for _ in range(chance.choice([10, 100, 1000])):
            at, size = chance.randrange(16_384, len(whole) - 4096), chance.choice([8, 512, 4096])
            garbled[at : at + size] = chance.choice([bytes(size), chance.randbytes(size)])
        core.write_bytes(garbled)
        done = graphtop("why", core)
        assert done.returncode in (1, 3, 4), done.stdout + done.stderr


@pytest.mark.wheel
def test_a_job_on_jemalloc_in_a_container_from_host_sidecar_and_cores(
    python, tmp_path, monkeypatch
):
    if os.getuid() != 0:
        pytest.skip("only root can enter a container")
    monkeypatch.chdir(tmp_path)
    container = ["unshare", "--pid", "--fork", "--mount-proc"]
    name, preload = "sync_worker_out_of_data", "libjemalloc.so.2"
    with scenario(python, name, tmp_path, container, LD_PRELOAD=preload) as inner:
        pids = {role: outer_pid(pid, tmp_path) for role, pid in inner.items()}
        from_host = why("--watch", "1.2", pids["worker0"])
        sidecar = ["nsenter", "--pid", "-t", pids["ps"], "unshare", "--mount-proc"]
        words = ["why", "--json", "--watch", "1.2", inner["worker0"]]
        from_sidecar = json.loads(run(*sidecar, BUILD / "bin/graphtop", *words).stdout)
        for pid in pids.values():  # or each would notice the others' end
            os.kill(pid, signal.SIGSTOP)
        cores = []
        for pid in pids.values():
            allow_kernel_core(pid)
            os.kill(pid, signal.SIGABRT)
            os.kill(pid, signal.SIGCONT)
            eventually(lambda pid=pid: thread_states(pid) <= {"Z"})
            cores.append(next(tmp_path.glob("core*")).rename(tmp_path / f"dump.{pid}"))
    from_cores = why(*cores)
    for core in cores:
        core.unlink()
    for report, known_as in (from_host, pids), (from_sidecar, inner):
        assert report["findings"][0]["id"] == "replica-missing"
        assert report["findings"][0]["suspects"][0]["pid"] == known_as["worker1"]
    assert chain(from_sidecar) == chain(from_host)
    assert (from_cores["verdict"], chain(from_cores)) == ("hung", chain(from_host))
    assert "train_loop" in [frame["function"] for frame in from_cores["stalls"][0]["python"]]


def outer_pid(inner, directory):
    """Of the process that works in this test's directory."""
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink() != directory:
                continue
            status = (process / "status").read_text()
        except OSError:
            continue
        if f"NSpid:\t{process.name}\t{inner}\n" in status:
            return int(process.name)
    raise AssertionError(f"no process is {inner} in the container")
