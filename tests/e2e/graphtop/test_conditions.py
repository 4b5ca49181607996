"""Targets as they are in production: stripped, upgraded, old, confined, or held by something."""

import http.server
import json
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from support.harness import (
    BUILD,
    FIXTURES,
    GRAPHTOP,
    as_nobody,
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


def check(*command):
    done = run(*command)
    assert done.returncode == 0, done.stderr
    return done.stdout


def locks(report):
    assert [finding["id"] for finding in report["findings"]] == ["lock-cycle"]
    return [link["waits_for"]["name"] for link in report["stalls"][0]["chain"]]


def names(*words):
    return functions(stacks(*words)[0])


@pytest.fixture
def stripped(tmp_path):
    """A deadlocked program that has a debug link to a file which is not there yet."""
    program, debug = tmp_path / "server", tmp_path / "aside/server.debug"
    debug.parent.mkdir()
    check("objcopy", "--only-keep-debug", WAITS, debug)
    check("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", WAITS, program)
    with started(program, "lock_cycle") as target:
        settle(target.pid)
        target.debug = debug
        target.build_id = re.search(r"Build ID: (\w+)", check("readelf", "-n", program))[1]
        yield target


def test_a_stripped_program_and_its_debug_file(stripped, tmp_path):
    assert all(name.startswith("0x") for name in locks(why("--watch", "1.2", stripped.pid)))
    check("objcopy", "--only-keep-debug", BUILD / "tests/waits_fp", tmp_path / "server.debug")
    assert "lock_cycle" not in names(stripped.pid), "another build's names were used"

    by_id = tmp_path / "root/usr/lib/debug/.build-id" / stripped.build_id[:2]
    by_id.mkdir(parents=True)
    shutil.copy(stripped.debug, by_id / f"{stripped.build_id[2:]}.debug")
    assert "lock_cycle" in names("--root", tmp_path / "root", stripped.pid)
    shutil.copy(stripped.debug, tmp_path)
    assert locks(why("--watch", "1.2", stripped.pid)) == ["ledger_lock", "accounts_lock"]


def test_debuginfod_is_asked_only_on_request(stripped, tmp_path, monkeypatch):
    asked = []

    class Server(http.server.BaseHTTPRequestHandler):
        def do_GET(self):  # noqa: N802
            asked.append(self.path)
            is_known = self.path == f"/buildid/{stripped.build_id}/debuginfo"
            self.send_response(200 if is_known else 404)
            self.end_headers()
            self.wfile.write(stripped.debug.read_bytes() if is_known else b"")

    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    assert "DEBUGINFOD_URLS" in graphtop("stacks", "--debuginfod", stripped.pid).stderr
    with http.server.HTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert ("lock_cycle" in names(stripped.pid), asked) == (False, [])
        assert "lock_cycle" in names("--debuginfod", stripped.pid)
        server.shutdown()


@pytest.mark.plain
def test_an_ordinary_user_after_an_upgrade_of_the_program_and_its_libc(public_path):
    tool, program = shutil.copy(GRAPHTOP, public_path), shutil.copy(WAITS, public_path)
    libc = Path(shutil.copy(check("cc", "-print-file-name=libc.so.6").strip(), public_path))
    environment = {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": str(public_path)}
    with started(*as_nobody(), program, "lock_cycle", env=environment) as target:
        settle(target.pid)
        libc.unlink()
        shutil.move(shutil.copy(BUILD / "tests/waits_fp", public_path / "new"), program)
        report = json.loads(run(*as_nobody(), tool, "why", "--json", target.pid).stdout)
        seen = json.loads(check(*as_nobody(), tool, "stacks", "--json", target.pid))
    assert locks(report) == ["ledger_lock", "accounts_lock"]
    main = seen["processes"][0]["stacks"][0]
    assert {"pthread_mutex_lock", "lock_cycle", "main"} <= set(functions(main))
    assert not main["cut"]


@pytest.mark.wheel
def test_a_stripped_tensorflow_that_is_then_removed(python, public_path):
    (package,) = Path(python).parents[1].glob("lib/python3*/site-packages/tensorflow")
    library = public_path / "libtensorflow_framework.so.2"  # which holds the executor
    check("strip", "-o", library, package / library.name)
    # With its capabilities, root could open the removed file.
    wrapper = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []
    words = [*wrapper, GRAPHTOP, "why", "--json", "--watch", "1.2"]
    wrapper += ["env", f"LD_LIBRARY_PATH={public_path}"]
    with scenario(python, "py_func_reentrant", public_path, wrapper) as pids:
        stripped = json.loads(run(*words, pids["trainer"]).stdout)
        library.unlink()
        removed = json.loads(run(*words, pids["trainer"]).stdout)
    for report in stripped, removed:
        assert [finding["id"] for finding in report["findings"]] == ["thread-pool-exhausted"]
        assert "only its exported symbols" in report["gaps"][0]["why"]
    assert "gone or unreadable" in removed["gaps"][1]["why"]


@pytest.mark.tf1
def test_glibc_before_its_threads_moved_into_libc(python, tmp_path):
    root = Path(os.environ["GT_OLD_GLIBC"])
    loader, program = root / "lib64/ld-linux-x86-64.so.2", tmp_path / "waits"
    flags = [f"--sysroot={root}", f"-B{root}/usr/lib64", f"-L{root}/usr/lib64", "-pthread"]
    linking = f"-Wl,--dynamic-linker={loader},--disable-new-dtags,-rpath,{root}/lib64"
    check("cc", "-O2", *flags, linking, FIXTURES / "waits.c", "-o", program)
    for mode, wanted in ("lock_cycle", "accounts_lock"), ("rwlock_cycle", "table_lock"):
        with started(program, mode) as target:
            settle(target.pid)
            assert "libpthread-2.17" in Path(f"/proc/{target.pid}/maps").read_text()
            assert locks(why("--watch", "1.2", target.pid)) == ["ledger_lock", wanted]

    # A launcher, such as a shell, has no libpthread of its own.
    (tmp_path / "launcher.c").write_text("int main(void) { return 0; }")
    check("cc", *flags[:-1], linking, tmp_path / "launcher.c", "-o", tmp_path / "launcher")
    assert graphtop("run", tmp_path / "launcher").returncode == 0

    # The interpreter stays at home beside its libraries, but gets the old loader.
    prefix = Path(python).parents[1]
    old = shutil.copy(python, tmp_path / "python")
    paths = f"{root}/lib64:{prefix}/lib"
    check("patchelf", "--set-interpreter", loader, old)
    check("patchelf", "--force-rpath", "--set-rpath", paths, old)
    wrapper = ["env", f"PYTHONHOME={prefix}", f"LD_LIBRARY_PATH={paths}"]
    with scenario(old, "finished_kernels_nearby", tmp_path, wrapper) as pids:
        assert "libc-2.17" in Path(f"/proc/{pids['trainer']}/maps").read_text()
        report = why("--watch", "1.2", pids["trainer"])
    assert (report["verdict"], report["stalls"][0]["chain"][0]["node"]) == ("hung", "starved")


def test_a_program_that_patchelf_rewrote_is_not_taken_for_another_build(tmp_path):
    program = tmp_path / "server"
    check("cc", "-pthread", "-no-pie", "-Wl,--build-id=none", FIXTURES / "waits.c", "-o", program)
    check("patchelf", "--set-rpath", tmp_path, program)
    with started(program, "many_threads") as target:
        eventually(lambda: "many_threads" in names(target.pid), seconds=5)


def test_a_container_whose_files_the_host_lacks(tmp_path):
    script = 'mount -t tmpfs none "$0" && cp "$1" "$0/server" && exec "$0/server" lock_cycle'
    container = ["unshare", "--map-root-user", "--pid", "--net", "--fork", "--mount-proc"]
    with started(*container, "sh", "-c", script, tmp_path, WAITS) as outer:
        pid = int(check("pgrep", "-P", outer.pid))
        settle(pid)
        assert not (tmp_path / "server").exists()
        report = why("--watch", "1.2", pid)
    assert locks(report) == ["ledger_lock", "accounts_lock"]
    assert (report["stalls"][0]["tid"], report["gaps"]) == (pid, [])


@pytest.mark.plain
def test_a_hidden_process_is_not_said_to_be_absent(public_path):
    script = 'mount -t proc -o hidepid=2 proc /proc && { "$@" $$; exit $?; }'
    words = [*as_nobody(), shutil.copy(GRAPHTOP, public_path), "why"]
    done = run("unshare", "--pid", "--fork", "--mount", "sh", "-c", script, "sh", *words)
    assert (done.returncode, "hidepid" in done.stderr) == (3, True), done.stderr


def test_a_thread_in_state_d_is_read_without_waiting_for_it():
    with native("uninterruptible") as target:
        eventually(lambda: thread_states(target.pid) == {"D"})
        done = graphtop("snapshot", "--watch", 0, target.pid)
        (main,) = stacks(target.pid)
    process = next(r for r in map(json.loads, done.stdout.splitlines()) if r["type"] == "process")
    assert (done.returncode, process["stopped_ns"]) == (0, 0)
    assert (main["threads"][0]["syscall"], functions(main)[0]) == ("vfork", "vfork")


def test_a_target_that_a_debugger_holds_is_read_and_stays_held():
    with native("counter") as target:
        command = ["gdb", "-q", "-nx", "-p", str(target.pid), "-ex", r"echo held\n"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **pipes) as debugger:
            assert "held\n" in debugger.stdout
            report, main = why("--watch", "0.1", target.pid), names(target.pid)
            assert thread_states(target.pid) == {"t"}
    assert "held by a debugger" in report["summary"]
    assert "counter" in main
