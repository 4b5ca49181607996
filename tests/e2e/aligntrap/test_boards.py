"""The cross builds, and graphtop under real ARM kernels."""

import json
import subprocess

import pytest
from support import boards
from support.harness import functions

pytestmark = pytest.mark.arm
each_arch = pytest.mark.parametrize(
    "arch", [pytest.param(it, marks=pytest.mark.xdist_group(it)) for it in boards.TRIPLETS]
)
LIBRARIES = ":".join(f"{top}/lib/arm-linux-gnueabihf" for top in ("", "/python", "/python/usr"))
PYTHON = f"env LD_LIBRARY_PATH={LIBRARIES} /python/usr/bin/python3"


@pytest.fixture
def guest(request, arch):
    return request.getfixturevalue(arch)


def inspect(guest, command, *questions):
    """The answers about `command`. In a question, $job is its pid and $first its first line."""
    done = guest.run(
        f"rm -f /tmp/said; setsid {command} >/tmp/said 2>&1 & job=$!;"
        "until [ -s /tmp/said ]; do sleep 0.05; done; first=$(head -1 /tmp/said);"
        + "".join(f"{question}; echo @;" for question in questions)
        + "kill -KILL -$job"
    )
    assert done.errors == ""
    return [json.loads(answer) for answer in done.output.split("@\n")[:-1]]


def once_hung(words):
    ask = f"graphtop why --json --watch 1.2 {words} >/tmp/why"
    is_hung = "grep -q 'verdict.*hung' /tmp/why"
    return f"for try in $(seq 15); do {ask}; {is_hung} && break; sleep 2; done; cat /tmp/why"


@each_arch
def test_programs_are_static_and_the_library_is_built(arch):
    build = boards.cross_build(arch)
    for program in (build / "bin").iterdir():
        headers = subprocess.check_output(["readelf", "-hl", program], text=True)
        assert ("INTERP" in headers, "ARM" in headers or "AArch64" in headers) == (False, True)
    assert {path.suffix for path in build.glob("lib/libgraphtop-runtime.*")} >= {".a", ".so"}


@each_arch
def test_graphtop_diagnoses_the_reference_executor(guest):
    worker = r"""$(echo "$first" | sed 's/.*"worker0": *\([0-9]*\).*/\1/')"""
    questions = once_hung(f"--socket-only {worker}"), once_hung(worker)
    reports = inspect(guest, "graphtop-example --fault uneven-shards", *questions)
    for report, sources in zip(reports, [["socket"], ["attach", "socket"]]):
        (finding,) = report["findings"]
        assert (finding["id"], finding["nodes"][0]) == ("replica-missing", "gradients/take")
        assert (report["verdict"], report["processes"][0]["sources"]) == ("hung", sources)


@each_arch
def test_a_healthy_executor_is_healthy(guest):
    server = r"""$(echo "$first" | sed 's/.*"ps": *\([0-9]*\).*/\1/')"""
    job = "graphtop-example --steps 1000000000 --pause-ms 50"
    (report,) = inspect(guest, job, f"graphtop why --json {server}")
    assert (report["verdict"], report["findings"]) == ("healthy", [])


@pytest.mark.parametrize(
    ("mode", "locks"),
    [
        ("lock_cycle", ["ledger_lock", "accounts_lock"]),
        ("rwlock_cycle", ["ledger_lock", "table_lock"]),
    ],
)
@each_arch
def test_a_deadlock_in_an_unprepared_program(guest, arch, mode, locks):
    (report,) = inspect(guest, f"waits-{arch} {mode}", once_hung("$job"))
    assert [finding["id"] for finding in report["findings"]] == ["lock-cycle"]
    assert [link["waits_for"]["name"] for link in report["stalls"][0]["chain"]] == locks


@each_arch
def test_stacks_lead_through_a_signal_handler(guest, arch):
    asleep = "until grep -q 'State:.S' /proc/$job/status; do sleep 0.05; done"
    (report,) = inspect(guest, f"waits-{arch} in_handler", f"{asleep}; graphtop stacks --json $job")
    (main,) = report["processes"][0]["stacks"]
    expected = ["park", "park_in_handler", *["descend"] * 6, "in_handler", "main"]
    assert [name for name in functions(main) if name in expected] == expected
    assert not main["cut"]


@pytest.mark.xdist_group("arm64")
def test_the_probe_forwards_a_call_whichever_way_its_status_returns(arm64):
    done = arm64.run("graphtop run --report /tmp/report.json opener /bin/libtensorflow.so.2")
    assert done.output.startswith("1 2 3 4 5 6 7 8 9 10 0.5 1.5\n1 49\n"), done
    report = arm64.run("cat /tmp/report.json").output
    assert ("DirectSession::PRun" in report, "DirectSession::Run" in report) == (True, False), (
        report
    )


@pytest.mark.xdist_group("armhf")
def test_the_frames_of_a_32_bit_python(armhf):
    questions = 'echo "$first"', "sleep 1; graphtop stacks --json $job"
    expected, report = inspect(armhf, f"{PYTHON} /waits.py frames", *questions)
    _, worker = report["processes"][0]["stacks"]
    assert [[it["function"], it["line"]] for it in worker["frames"] if "file" in it] == expected
    assert worker["threads"][0]["name"] == "lädér 数据"


@pytest.mark.xdist_group("armhf")
def test_the_waits_of_a_32_bit_python(armhf):
    (report,) = inspect(armhf, f"{PYTHON} /waits.py lock_cycle", once_hung("$job"))
    assert [finding["id"] for finding in report["findings"]] == ["python-lock-deadlock"]
