"""Usage, exit statuses, files, and input that is wrong."""

import ctypes
import json
import os
import pty
import re
import stat
import subprocess

import pytest
from support.harness import BUILD, FIXTURES, GRAPHTOP, ROOT, graphtop, must, native, settle, why

GOLDEN = FIXTURES / "snapshots/format-1.jsonl"
COMMANDS = ["top", "why", "stacks", "snapshot", "list", "run"]


def fails(status, message, *words, **options):
    done = graphtop(*words, **options)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)])
def test_help_and_version(command):
    assert graphtop(*command, "--help").stdout.startswith("Usage:")
    assert re.fullmatch(r"graphtop \d+\.\d+\.\d+\n", graphtop(*command, "--version").stdout)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "name a command"),
        (["wyh"], '"wyh" is not a command'),
        (["stacks"], "name a pid or a snapshot"),
        (["why", "--patience", "soon", GOLDEN], "--patience takes seconds"),
        (["why", "--bogus", GOLDEN], "--bogus"),
        (["why", "--watch", "-1", GOLDEN], "--watch takes seconds"),
        (["why", "--watch", "nan", GOLDEN], "--watch takes seconds"),
        (["why", "--watch", "2s", GOLDEN], "--watch takes seconds"),
        (["snapshot"], "either --all or pids"),
        (["snapshot", "job.jsonl"], "is not a pid"),
        (["list", "extra"], "takes no target"),
    ],
)
def test_bad_usage(words, message):
    fails(2, message, *words)


def test_a_process_that_is_gone():
    with native("many_threads") as target:
        settle(target.pid)
        thread = next(
            tid for tid in os.listdir(f"/proc/{target.pid}/task") if int(tid) != target.pid
        )
        fails(3, f"is a thread; its process is {target.pid}", "why", thread)
        target.kill()
        os.waitid(os.P_PID, target.pid, os.WEXITED | os.WNOWAIT)
        fails(3, f"process {target.pid} has exited", "why", target.pid)
    fails(3, "there is no process 2147483647", "why", 2**31 - 1)


def test_a_process_that_has_exited_leaves_the_old_file(tmp_path):
    saved = tmp_path / "job.jsonl"
    saved.write_text("earlier")
    with native("many_threads") as target:
        target.kill()
        os.waitid(os.P_PID, target.pid, os.WEXITED | os.WNOWAIT)
        fails(3, f"process {target.pid} has exited", "snapshot", "-o", saved, target.pid)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("job.jsonl", "earlier")
    ]


def test_a_refusal_names_its_cause_and_remedy():
    is_root = os.getuid() == 0
    unprivileged = ["setpriv", "--bounding-set", "-sys_ptrace"] if is_root else []
    with native("not_dumpable") as target:
        settle(target.pid)
        command = [*unprivileged, GRAPHTOP, "why", str(target.pid)]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 3
    assert ("--cap-add SYS_PTRACE" if is_root else "not dumpable") in done.stderr


def test_a_running_thread_that_another_debugger_holds_is_a_gap():
    with native("counter") as target:
        print(file=target.stdin, flush=True)
        target.stdout.readline()
        spinner = next(
            int(t) for t in os.listdir(f"/proc/{target.pid}/task") if int(t) != target.pid
        )
        seize, all_children = 0x4206, 0x40000000
        assert ctypes.CDLL(None).ptrace(seize, spinner, None, None) == 0
        try:
            report = why("--watch", "0", target.pid)
        finally:
            target.kill()
            os.waitpid(spinner, all_children)
    assert report["verdict"] == "unknown"
    assert "is already tracing it" in report["gaps"][0]["why"]


def test_a_snapshot_is_private_and_gives_the_same_answer(tmp_path):
    saved = tmp_path / "job.jsonl"
    with native("lock_cycle") as target:
        settle(target.pid)
        assert graphtop("snapshot", "-o", saved, target.pid).returncode == 0
        live = why(target.pid)
        fails(3, "not a regular file", "snapshot", "--watch", "0", "-o", tmp_path, target.pid)
        fails(
            3, "missing/job", "snapshot", "--watch", "0", "-o", tmp_path / "missing/job", target.pid
        )
    later = why(saved)
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    for stall in live["stalls"] + later["stalls"]:
        del stall["age_ms"]
    assert later == live


def test_the_golden_snapshot_gives_the_report_in_the_manual():
    report = graphtop(GOLDEN)
    assert report.returncode == 1
    assert report.stdout in (ROOT / "docs/diagnosing.md").read_text()


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: b"\n" + data.replace(b"\n", b"\n \n").rstrip(),
        lambda data: data + data,
    ],
    ids=["crlf", "bom", "blank-lines", "twice"],
)
def test_a_resaved_snapshot_reads_the_same(resave, tmp_path):
    (tmp_path / "copy").write_bytes(resave(GOLDEN.read_bytes()))
    assert why(tmp_path / "copy") == why(GOLDEN)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: data[: data.rindex(b"{")], 'no "end" record'),
        (lambda data: data.replace(b'"tid"', b'\n"tid"'), "wrapped"),
        (lambda data: data.decode().encode("utf-16"), "UTF-16"),
        (lambda data: b"w3: " + data.replace(b"\n", b"\nw3: "), "prefix"),
        (lambda data: data.replace(b'"major":1', b'"major":2'), "use a newer graphtop"),
        (lambda data: GRAPHTOP.read_bytes(), "not a graphtop snapshot"),
        (lambda data: b"", "holds no process"),
    ],
)
def test_a_damaged_snapshot_names_the_file_and_the_cause(damage, message, tmp_path):
    path = tmp_path / "damaged"
    path.write_bytes(damage(GOLDEN.read_bytes()))
    fails(3, message, "why", path)
    fails(3, str(path), "stacks", path)


def test_endless_input_is_refused_and_standard_input_is_read():
    fails(3, "longer than 16 MiB", "why", "/dev/zero")
    done = graphtop("why", "--json", "-", input=GOLDEN.read_text())
    assert json.loads(done.stdout)["verdict"] == "hung"


def test_a_full_disk_is_not_taken_for_a_result():
    with open("/dev/full", "w") as full:
        assert subprocess.run([GRAPHTOP, GOLDEN], stdout=full).returncode == 3


@pytest.mark.parametrize(("no_colour", "coloured"), [("", True), ("1", False)])
@pytest.mark.parametrize(
    ("words", "stream"),
    [
        (["graphtop", "why", GOLDEN], "stdout"),
        (["graphtop", "run", "--timeout", "0.1", "sleep", "60"], "stderr"),
        (["opcheck", "explain", "_ZN3tsl5mutex6unlockEv"], "stdout"),
        (["aligntrap", "--", "true"], "stderr"),
        (["boardcheck", "--this-board", "--check", "/bin/true"], "stdout"),
    ],
)
def test_colour_only_on_a_terminal_that_wants_it(words, stream, no_colour, coloured):
    ours, theirs = pty.openpty()
    environment = dict(os.environ, TERM="xterm", NO_COLOR=no_colour)
    subprocess.run([BUILD / "bin" / words[0], *words[1:]], env=environment, **{stream: theirs})
    assert (b"\033[" in os.read(ours, 4096)) == coloured


@pytest.mark.parametrize(
    "golden", sorted(GOLDEN.parent.glob("*.jsonl")), ids=lambda path: path.stem
)
def test_every_name_stays_text_in_every_form(golden, tmp_path):
    odd = '\033[2J\r\a\x9b\u202e"\\<b>&%s'
    schema = (ROOT / "inspector/model/schema.c").read_text()
    texts = set(re.findall(r"^\t[A-Z]+\(\w+, (\w+), TEXT", schema, re.MULTILINE))
    texts.remove("address")  # in most records a number
    assert {"name", "function", "host"} <= texts

    def spoil(record):
        return {k: v + odd if k in texts and isinstance(v, str) else v for k, v in record.items()}

    records = [json.loads(line, object_hook=spoil) for line in golden.read_text().splitlines()]
    (tmp_path / "odd").write_text("".join(json.dumps(record) + "\n" for record in records))
    for words in ["why"], ["why", "--dot"], ["stacks"], ["kernels", "--all"]:
        done = subprocess.run([GRAPHTOP, *words, tmp_path / "odd"], capture_output=True)
        assert done.returncode in (0, 1, 4) and done.stdout.decode().replace("\n", "").isprintable()
        if "--dot" in words:
            must("dot", "-Tcanon", input=done.stdout.decode())
        else:
            text = graphtop(*words, "--json", tmp_path / "odd").stdout
            assert text.isascii() and "\033" not in text and json.loads(text)["version"] == 1
