"""Checks of the scenario files that have several cases, each against its truth."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Optional

from support.harness import BUILD, FIXTURES, ROOT, graphtop, ids, scenario, why


@dataclass
class Truth:
    verdicts: str
    finding: Optional[str] = None
    suspects: str = ""  # roles, or tasks with an underscore for the space
    waits: tuple = ()  # (role, a function on its stack, part of the first waits_for)
    says: list = field(default_factory=list)
    needs_patience: bool = False  # It might still end, so it is unknown at first.
    is_fixable: bool = False  # With FIXED it follows the advice.


def hung(finding, suspects, waits, *says, **options):
    return Truth("hung", finding, suspects, waits, list(says), **options)


MISMATCH, MISSING = "collective-mismatch", "collective-member-missing"
HEALTHY = Truth("healthy")


def case_scenario(python, file, case, logs, **options):
    return scenario(python, file, logs, CASE=case, BUILT=str(BUILD / "tests"), **options)


def cases_in(file):
    source = (FIXTURES / f"scenarios/{file}.py").read_text()
    return set(re.findall(r"^@(?!functools).*\ndef (\w+)", source, re.MULTILINE))


def check(report, truth, pids):
    assert report["verdict"] in truth.verdicts.split(), json.dumps(report)
    assert ids(report) == [truth.finding] * bool(truth.finding)
    assert report["verdict"] == "unknown" or not report["gaps"]
    if not truth.waits:
        return
    blamed = {
        suspect.get("pid") or suspect["task"]
        for suspect in report["findings"][0].get("suspects", [])
    }
    assert blamed == {pids.get(role, role.replace("_", " ")) for role in truth.suspects.split()}
    role, function, waits_for = truth.waits
    (stall,) = (stall for stall in report["stalls"] if stall["pid"] == pids[role])
    assert function in [frame["function"] for frame in stall["python"]]
    assert waits_for.items() <= stall["chain"][0]["waits_for"].items()


def patience_for(truth):
    return ["--patience", 2] * truth.needs_patience


def check_saved(saved, truth, pids):
    """Returns the report's text."""
    text = graphtop("why", *patience_for(truth), saved).stdout
    print(text)
    check(why(*patience_for(truth), saved), truth, pids)
    assert not truth.needs_patience or why(saved)["verdict"] == "unknown"
    assert [part for part in truth.says if part not in text] == []
    assert len(text.splitlines()) < 40
    return text


def check_live(python, file, case, truth, logs, **options):
    """Diagnose the job from one pid, and again from job.jsonl. Returns the report's text."""
    saved = logs / "job.jsonl"
    with case_scenario(python, file, case, logs, **options) as pids, ThreadPoolExecutor() as pool:
        (logs / "pids.json").write_text(json.dumps(pids))
        live = pool.submit(why, *patience_for(truth), list(pids.values())[-1])
        assert graphtop("snapshot", "--job", "-o", saved, *pids.values()).returncode == 0
        text = check_saved(saved, truth, pids)
        check(live.result(), truth, pids)
    return text


def check_fixed(python, file, case, logs):
    command = [ROOT / "scripts/private-network", python, FIXTURES / f"scenarios/{file}.py"]
    environment = dict(os.environ, CASE=case, FIXED="1", HANG_LOG_DIR=str(logs))
    status = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL).returncode
    assert status == 0, [log.read_text()[-2000:] for log in logs.glob("*.log")]
