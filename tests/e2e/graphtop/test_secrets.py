"""No output gives away a secret from a command line."""

import json
import sys

from support.harness import FIXTURES, graphtop, must, started

SECRETS = ["--api-key=HUSH1", "--hf_token", "HUSH2 HUSH3", "pg://me:HUSH4@db/x", "--epochs", "3"]
JOB = [sys.executable, "-c", "print(flush=True); input()", *SECRETS]
COMMANDS = [["stacks"], ["stacks", "--json"], ["why", "--watch", 0, "--json"]]


def assert_masked(text):
    assert "HUSH" not in text and "--api-key=***" in text


def test_a_live_process_and_its_core(tmp_path):
    with started(*JOB) as job:
        for command in *COMMANDS, ["snapshot", "--watch", 0]:
            assert_masked(graphtop(*command, job.pid).stdout)
        must("gcore", "-o", tmp_path / "core", job.pid)
    assert "HUSH" not in graphtop("stacks", tmp_path / f"core.{job.pid}").stdout


def test_the_watchdogs_report():
    script = "import time; time.sleep(60)"
    assert_masked(graphtop("run", "--timeout", 0.2, sys.executable, "-c", script, *SECRETS).stderr)


def test_a_snapshot_that_was_saved_with_them(tmp_path):
    golden = (FIXTURES / "snapshots/format-1.jsonl").read_text()
    records = [json.loads(line) for line in golden.splitlines()]
    for record in records:
        if record["type"] == "process":
            record["command"] = " ".join(SECRETS)
        for attribute in record.get("attributes", []):
            attribute["value"] = SECRETS[3]
    (tmp_path / "old").write_text("".join(json.dumps(record) + "\n" for record in records))
    for command in COMMANDS:
        assert_masked(graphtop(*command, tmp_path / "old").stdout)
