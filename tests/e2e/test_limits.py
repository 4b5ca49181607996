"""Each refusal in docs/limits.md, and inputs of ten times the usual size, under caps."""

import json
import re
import subprocess
import sys

import pytest
from graphtop.test_kernels import field
from support.harness import BUILD, GRAPHTOP, run, started
from support.models import GOLDEN
from support.plugins import OPCHECK, OPENER, build
from support.terminal import tui

pytestmark = pytest.mark.plain  # a sanitizer's shadow memory is past any cap
ALIGNTRAP, BOARDCHECK = BUILD / "bin/aligntrap", BUILD / "bin/boardcheck"
MIB = 1 << 20
HELLO = b'{"type":"hello","format":"graphtop","major":1}\n'
PROCESS = {"type": "process", "host": "h", "pid": 1, "watched_ns": 2 * 10**9}
STILL = {"type": "thread", "blocked_ns": 10**11, "wakeups": 0, "cpu_ns": 0}


def capped(mib, *command, seconds=10):
    """Processor time is capped, which a busy machine does not use up."""
    return run("prlimit", f"--data={mib * MIB}", f"--cpu={seconds}", "--core=0", *command)


def assert_refused(complaint, done):
    assert (done.returncode, complaint in done.stderr) == (3, True), done.stderr[-500:]


@pytest.fixture
def file(tmp_path):
    def write(contents, zeros=0):
        with open(tmp_path / "input", "wb") as output:
            output.truncate(output.write(contents) + zeros)
        return tmp_path / "input"

    yield write
    (tmp_path / "input").unlink()


def snapshot(*records):
    records = [PROCESS, *records, {"type": "end", "records": len(records) + 1}]
    return HELLO + "".join(json.dumps(record) + "\n" for record in records).encode()


def node(name, op, *inputs, number=1, more=b""):
    uses = b"".join(field(3, each) for each in inputs)
    return field(number, field(1, name) + field(2, op) + uses + more)


def calls(count, body):
    """A model that calls one function, each time for another device."""
    each = (node(b"c%d" % i, b"f", more=field(4, b"/task:%d" % i)) for i in range(count))
    return b"".join(each) + field(2, field(1, field(1, field(1, b"f")) + body))


def no_ops(count):
    return b"".join(node(b"n%d" % i, b"NoOp", number=3) for i in range(count))


def nested(depth):
    value = b""
    for _ in range(depth):
        value = field(10, field(2, field(2, value)))
    return node(b"n", b"NoOp", more=field(5, field(2, value)))


WHY, EXPLAIN = (GRAPHTOP, "why"), (ALIGNTRAP, "explain")
MODEL = (GRAPHTOP, "kernels", "--registry", GOLDEN)
REGISTRY = (GRAPHTOP, "registry", "--diff", GOLDEN)
PROFILE = (BOARDCHECK, BUILD / "tests", "--board")
BASELINE = (BOARDCHECK, BUILD / "tests", "--board=rpi4", "--baseline")
LONG_LIST = {"type": "stack", "frames": [{}] * 65537}
LONG_NAME = b"n" * MIB

# The command, what the file starts with, the MiB of zeros after that, the cap, and the complaint.
REFUSALS = {
    "line": (WHY, lambda: HELLO, 17, 64, "longer than 16 MiB"),
    "list": (WHY, lambda: snapshot(LONG_LIST), 0, 64, "more than 65536 items"),
    "record nesting": (WHY, lambda: HELLO + b"[" * MIB + b"\n\n", 0, 32, "depth"),
    "log": (EXPLAIN, bytes, 257, 600, "larger than 256 MiB"),
    "backtrace": (WHY, lambda: b"#0\n", 257, 600, "larger than 256 MiB"),
    "error": ((OPCHECK, "explain"), bytes, 257, 600, "larger than 256 MiB"),
    "profile": (PROFILE, lambda: b"[", 65, 160, "larger than 64 MiB"),
    "baseline": (BASELINE, lambda: b"[", 65, 160, "larger than 64 MiB"),
    "profile nesting": (PROFILE, lambda: b"[" * MIB, 0, 32, "depth"),
    "registry": (REGISTRY, lambda: b"{", 65, 32, "larger than 64 MiB"),
    "registry nesting": (REGISTRY, lambda: b'{"a":' * MIB, 0, 32, "depth"),
    "binary nesting": (MODEL, lambda: nested(2000), 0, 32, "more than 100 deep"),
    "text nesting": (MODEL, lambda: b"node {" + b"a {" * MIB, 0, 32, "more than 100 deep"),
    "model": (
        MODEL,
        lambda: node(b"n", b"NoOp") + field(1, field(1, b"", 257 * MIB), 257 * MIB),
        257,
        32,
        "larger than 256 MiB",
    ),
    "fields": (MODEL, lambda: node(b"n", b"NoOp") + b"\n\0" * 17 * MIB, 0, 300, "million fields"),
    "attributes": (
        MODEL,
        lambda: node(b"n", b"NoOp", more=field(5, field(1, b"a")) * 4097),
        0,
        32,
        "more than 4096 attributes",
    ),
    "functions": (MODEL, lambda: calls(65537, b""), 0, 128, "more than 65536 functions"),
    "nodes": (MODEL, lambda: calls(1500, no_ops(1500)), 0, 32, "more than 2097152 nodes"),
    "calls": (
        MODEL,
        lambda: calls(300, node(LONG_NAME, b"NoOp", number=3)),
        0,
        32,
        "larger than 256 MiB",
    ),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_file_past_a_bound_is_refused(file, name):
    command, start, zeros, mib, complaint = REFUSALS[name]
    assert_refused(complaint, capped(mib, *command, file(start(), zeros * MIB)))


@pytest.mark.parametrize(
    ("command", "start", "complaint"),
    [
        (WHY, HELLO, "longer than 16 MiB"),
        (WHY, b"#0\n", "larger than 256 MiB"),
        (EXPLAIN, b"", "larger than 256 MiB"),
        (WHY, b"\177ELF", "no core"),
    ],
)
def test_a_bomb_is_refused_early(file, command, start, complaint):
    def zstd(contents):
        return subprocess.check_output(["zstd"], input=contents)

    zeros = zstd(bytes(32 * MIB)) * 3200
    assert_refused(complaint, capped(600, *command, file(zstd(start) + zeros)))


def test_endless_records_are_refused():
    script = f"""{{ printf %s '{HELLO.decode()}'; yes '{{"type":""}}'; }} | "$0" why -"""
    done = capped(32, "sh", "-c", script, GRAPHTOP, seconds=60)
    assert_refused("more than 16777216 records", done)


ENDLESS_SERVER = """
import os, socket, sys
server = socket.socket(socket.AF_UNIX)
server.bind(f"{sys.argv[1]}/{os.getpid()}-00000000.sock")
server.listen()
print("READY", flush=True)
while True:
    client, _ = server.accept()
    try:
        while True:
            client.sendall(bytes(1 << 20))
    except OSError:
        client.close()
"""


def test_an_endless_answer_is_refused(public_path):
    with started(sys.executable, "-c", ENDLESS_SERVER, public_path) as server:
        done = capped(600, *WHY, "--socket-only", "--watch=0", server.pid)
    assert_refused("more than 256 MiB", done)


def test_an_endless_list_of_hosts_is_refused(file, tmp_path):
    file(b"#!/bin/sh\nexec yes pod/worker\n").chmod(0o755)
    (tmp_path / "kubectl").symlink_to("input")
    collect = GRAPHTOP, "collect", "--kube", "app=job", "-o", tmp_path / "output"
    done = capped(32, "env", f"PATH={tmp_path}:/usr/bin:/bin", *collect)
    assert_refused("more than 16384 hosts", done)


def test_an_image_that_unpacks_past_the_bound_is_refused(file, tmp_path):
    assert run("tar", "-Scf", "image.tar", file(b"", 65 << 30).name, cwd=tmp_path).returncode == 0
    done = capped(32, BOARDCHECK, "--board=rpi4", tmp_path / "image.tar")
    assert_refused("past the limit of 64 GiB", done)


def test_a_library_that_needs_too_many_is_refused(tmp_path):
    plugin = build(tmp_path / "plugin.so", "")
    names = [word for i in range(4097) for word in ("--add-needed", f"lib{i}.so")]
    assert run("patchelf", *names, plugin).returncode == 0
    done = capped(32, OPCHECK, "--against", OPENER, plugin)
    assert done.returncode in (1, 3) and "more than 4096 libraries" in done.stdout + done.stderr


@pytest.mark.parametrize("shape", ["deep", "wide"])
def test_a_step_of_50_000_nodes(file, shape):
    count = 50_000
    waiting = {"type": "node", "op": "NoOp", "state": "waiting"}
    inputs = (lambda i: [i]) if shape == "deep" else (lambda i: [])
    contents = snapshot(
        dict(STILL, tid=1, wait="condition", entry="Run", entry_depth=1),
        {"type": "step", "id": "0xa", "caller": 1, "caller_depth": 2, "graph": 1},
        dict(waiting, name="first", state="running", action="receive", channel="c"),
        *(dict(waiting, name=f"n{i}", inputs=inputs(i), silent=True) for i in range(count)),
        dict(waiting, name="group", inputs=[*range(count + 1)]),
    )
    done = capped(256, *WHY, file(contents))
    assert (done.returncode, "node first" in done.stdout) == (4, True), done


def test_a_process_of_2_000_threads_behind_a_deadlock(file):
    threads = (dict(STILL, wait="mutex", tid=i + 1, owner=1 if i else 2) for i in range(2_000))
    done = capped(256, *WHY, "--json", file(snapshot(*threads)))
    assert json.loads(done.stdout or "{}").get("verdict") == "hung", done


def chain_of(count, **last):
    """Each thread waits for a mutex that the next one holds."""
    chain = (dict(STILL, wait="mutex", tid=i, owner=i + 1) for i in range(1, count))
    return [*chain, dict(STILL, tid=count, **last)]


def all_behind_one_child(count):
    waiters = (dict(STILL, wait="mutex", tid=i + 2, owner=1) for i in range(count))
    sleepers = (dict(STILL, wait="sleep", tid=i + 1) for i in range(count))
    parent = dict(STILL, wait="child", tid=1, peers=[2])
    return [parent, *waiters, dict(PROCESS, pid=2, parent=1), *sleepers]


def partitions_of_one_step(count):
    caller = dict(STILL, tid=1, wait="condition", entry="Run", step="0xa")
    return [caller, *[{"type": "step", "id": "0xa"}] * count]


# Each would take memory by the square of its size.
TANGLES = {
    "chain into a deadlock": (lambda: chain_of(10_000, wait="mutex", owner=9_999), "hung"),
    "ring": (lambda: chain_of(10_000, wait="mutex", owner=1), "hung"),
    "chain to a thread at work": (lambda: chain_of(10_000, wait="none"), "unknown"),
    "wide": (lambda: all_behind_one_child(5_000), "unknown"),
    "dense": (lambda: partitions_of_one_step(10_000), "unknown"),
}


@pytest.mark.parametrize("name", TANGLES)
def test_waits_past_the_bounds_of_the_analysis_are_a_gap(file, name):
    records, verdict = TANGLES[name]
    done = capped(256, *WHY, file(snapshot(*records())))
    assert done.stdout.lower().startswith(verdict), done
    assert "more than graphtop follows at once" in done.stdout


def test_the_tree_of_a_long_chain_starts_folded(file):
    path = file(snapshot(*chain_of(4_000, wait="mutex", owner_gone=True)))
    with tui(path, wrapper=("prlimit", f"--data={256 * MIB}", f"--stack={MIB}")) as ui:
        ui.shows("HUNG")
        ui.press("2", "End")
        ui.selects("▸")


def test_calls_that_all_share_many_failed_steps(file):
    failure = {"type": "failure", "first_origin": "0x1"}
    failures = [dict(failure, entry="Run"), dict(failure, step="0x2")] * 4_000
    done = capped(128, *WHY, file(snapshot({"type": "failed_step", "address": "0x2"}, *failures)))
    assert done.stdout.startswith("ERROR"), done


def test_a_model_of_100_000_nodes(file):
    chain = (node(b"n%d" % (i + 1), b"NoOp", b"^n%d" % i) for i in range(100_000))
    done = capped(256, *MODEL, file(node(b"n0", b"NoOp") + b"".join(chain)))
    assert done.returncode == 0, done


@pytest.mark.parametrize(
    ("command", "last_line", "answer"),
    [
        (
            EXPLAIN,
            b"Alignment trap: a (7) PC=0x00010400 Instr=0xed900b00 Address=0x00002001 FSR 0x001",
            "vldr",
        ),
        ((OPCHECK, "explain"), b"op.so: wrong ELF class: ELFCLASS32", "32-bit"),
    ],
    ids=["aligntrap", "opcheck"],
)
def test_a_log_of_100_000_lines(file, command, last_line, answer):
    noise = b"Jan  1 00:00:00 board kernel: usb 1-1: new device, version 2.00, is not handled\n"
    done = capped(64, *command, file(noise * 100_000 + last_line))
    assert answer in done.stdout, done


@pytest.mark.parametrize("loops", [False, True], ids=["sound", "its hash table loops"])
def test_a_plugin_with_10_000_missing_symbols(tmp_path, loops):
    words = "".join(f".quad _ZN5space11symbol{i:05}Ev\\n" for i in range(10_000))
    plugin = build(tmp_path / "plugin.so", f'__asm__(".data\\n{words}");', "-Wl,--hash-style=sysv")
    if loops:
        place = re.search(r"\.hash +HASH +\w+ (\w+) (\w+)", run("readelf", "-SW", plugin).stdout)
        with open(plugin, "r+b") as file:
            file.seek(int(place[1], 16) + 8)
            file.write(b"\1\0\0\0" * (int(place[2], 16) // 4 - 2))
    done = capped(128, OPCHECK, "--against", OPENER, plugin)
    assert done.returncode == 1 and "space::symbol" in done.stdout, done
