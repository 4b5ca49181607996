"""Starting targets and running graphtop on them. Tests attach only to what these start."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
FIXTURES = ROOT / "tests/fixtures"
BUILD = Path(os.environ.get("GT_BUILD", ROOT / "build"))
GRAPHTOP = BUILD / "bin/graphtop"
EXAMPLE = BUILD / "bin/graphtop-example"
EXIT_OF_VERDICT = {"hung": 1, "error": 1, "busy": 0, "healthy": 0, "idle": 0, "unknown": 4}
PID_NAMESPACE = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]

GLIBC = int(os.confstr("CS_GNU_LIBC_VERSION").split(".")[1])

# The sanitizers' default exit status, 1, would pass for a finding.
os.environ.update(ASAN_OPTIONS="exitcode=99", UBSAN_OPTIONS="exitcode=99", NO_GCE_CHECK="true")


def run(*words, **options):
    command = [str(word) for word in words]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def must(*command, **options):
    """The output of a command that has to succeed."""
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def ids(report):
    return [finding["id"] for finding in report["findings"]]


def graphtop(*words, **options):
    return run(GRAPHTOP, *words, **options)


def why(*words):
    done = graphtop("why", "--json", *words)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert done.returncode == EXIT_OF_VERDICT[report["verdict"]], done.stderr
    return report


def stacks(*targets):
    """The groups of like threads in the first process."""
    done = graphtop("stacks", "--json", *targets)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)["processes"][0]["stacks"]


def functions(group):
    return [frame.get("function") for frame in group["frames"]]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def thread_states(pid):
    states = set()
    for stat in Path(f"/proc/{pid}/task").glob("*/stat"):
        with contextlib.suppress(OSError):
            states.add(chr(stat.read_bytes().rpartition(b") ")[2][0]))
    return states


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return sorted(int(word) for path in lists for word in path.read_text().split())


def switches(pid):
    """How often its main thread has left a processor."""
    return re.findall(r"ctxt_switches:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())


def settle(pid):
    """Wait until no thread of the process has run for a moment."""

    def counts():
        return [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/schedstat")]

    def is_quiet():
        before = counts()
        time.sleep(0.6)
        return counts() == before and "R" not in thread_states(pid)

    eventually(is_quiet)


@contextlib.contextmanager
def started(*command, **options):
    """A program in a session of its own, once it has printed its first line."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    words = [str(word) for word in command]
    with subprocess.Popen(words, start_new_session=True, **pipes, **options) as process:
        try:
            process.greeting = process.stdout.readline()
            assert process.greeting, f"{words} did not start"
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def native(mode, program="waits"):
    return started(BUILD / "tests" / program, mode)


@contextlib.contextmanager
def scenario(python, name, logs, wrapper=(), **variables):
    """The pids, by role, of a TensorFlow job that has reached the state under test."""
    environment = dict(os.environ, HANG_LOG_DIR=str(logs), HANG_LIFETIME="300") | variables
    command = (
        ROOT / "scripts/private-network",
        *wrapper,
        python,
        FIXTURES / "scenarios" / f"{name}.py",
    )
    try:
        with started(*command, env=environment) as job:
            yield json.loads(job.greeting.removeprefix("READY "))
    finally:
        for log in logs.glob("*.log"):
            print(f"--- {log.name}\n{log.read_text()[-2000:]}")


@contextlib.contextmanager
def example(*words, **variables):
    """The pids, by role, of the reference executor's job, once each serves its socket."""
    with tempfile.TemporaryDirectory() as sockets:
        environment = dict(os.environ, TMPDIR=sockets, **variables)
        with started(EXAMPLE, *words, env=environment, stderr=subprocess.DEVNULL) as job:
            pids = json.loads(job.greeting.removeprefix("READY "))
            eventually(lambda: all(map(socket_of, pids.values())))
            yield pids


def socket_of(pid):
    listening = Path(f"/proc/{pid}/net/unix").read_text().split()
    return next((Path(word) for word in listening if f"/{pid}-" in word), None)


def ask(pid, request=b"snapshot 1\n"):
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(30)
        client.connect(str(socket_of(pid)))
        client.sendall(request)
        return [json.loads(line) for line in client.makefile("rb")]


def records(pid, kind):
    return [record for record in ask(pid) if record["type"] == kind]


def as_nobody():
    if os.getuid() != 0:
        pytest.skip("only root can act as a second user")
    return ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def needs_glibc(minor, feature):
    return pytest.mark.skipif(minor > GLIBC, reason=f"{feature} came with glibc 2.{minor}")
