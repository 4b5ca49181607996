"""What aligntrap does on any host: logs, the command line, and its manual."""

import gzip
import json
import os
import random
import re
import subprocess

import pytest
from support.harness import BUILD, ROOT

LOGS = ROOT / "tests/arm/logs"
ODROID = (LOGS / "odroid-syslog.txt").read_text()
GOLDEN = json.loads((LOGS / "odroid-syslog.json").read_text())


def aligntrap(*words, log=b""):
    command = [str(word) for word in (BUILD / "bin/aligntrap", *words)]
    data = log if isinstance(log, bytes) else log.encode()
    done = subprocess.run(command, input=data, capture_output=True, timeout=120)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def explain(log, *words):
    status, output, errors = aligntrap("explain", "--json", *words, "-", log=log)
    assert output, errors
    return status, json.loads(output)


def trap_line(opcode=0xED900B00, address=0x2001, pc=0x10400, name="app"):
    fields = f"PC=0x{pc:08x} Instr=0x{opcode:08x} Address=0x{address:08x} FSR 0x001"
    return f"Alignment trap: {name} (7) {fields}\n"


def wrapped(text, width):
    lines = text.splitlines()
    return "\n".join(line[at : at + width] for line in lines for at in range(0, len(line), width))


def test_the_odroid_log():
    status, text, _ = aligntrap("explain", LOGS / "odroid-syslog.txt")
    for phrase in (
        "Thumb-2 `vst1.8 {d8-d9}, [r6:64]`",
        "a write that needs 8 bytes' alignment",
        "which is 4 mod 8, probably on the stack",
        "never fixes NEON, which is why mode 3",
        "-fno-tree-vectorize",
    ):
        assert phrase in text
    assert (status, explain(ODROID)) == (1, (1, GOLDEN))


PASTES = {
    "windows": b"\xef\xbb\xbf" + ODROID.replace("\n", "\r\n").encode(),
    "utf-16": ODROID.encode("utf-16"),
    "old-mac": ODROID.replace("\n", "\r"),
    "typescript": ODROID.replace("trap:", "\x1b[?25l\x1b]0;title\a\x1b]8;;\x1b\\trap:"),
    "dmesg": re.sub(r"(?m)^.*kernel: ", "", ODROID),
    "raw": re.sub(r"(?m)^.*kernel: ", "<4>", ODROID),
    "journal": re.sub(r"(?m)^.*\] (?=[AU])", "2024-12-02T21:24:21+0100 board kernel: ", ODROID),
    "journal-json": "".join(json.dumps({"MESSAGE": it}) + "\n" for it in ODROID.splitlines()),
    "coloured": ODROID.replace("Alignment trap:", "\x1b[33mAlignment trap\x1b[0m:"),
    "quoted": "".join(f"> {line}\n" for line in wrapped(ODROID, 72).splitlines()),
    "web-page": ODROID.replace(" ", "\xa0"),
    "one-line": ODROID.replace("\n", " "),
    "interleaved": ODROID.replace("\n", "\nusb 1-1: new high-speed USB device number 2\n"),
}


@pytest.mark.parametrize("paste", PASTES)
def test_a_log_as_people_paste_it(paste):
    assert explain(PASTES[paste]) == (1, GOLDEN)


def test_a_log_wrapped_at_any_width():
    assert [width for width in range(40, 140) if explain(wrapped(ODROID, width))[1] != GOLDEN] == []


@pytest.mark.parametrize(
    ("name", "status", "expected"),
    [
        ("mode-2", 1, {"opcode": "f9068a1f", "address": "0xbedbcd44", "outcome": "signalled"}),
        ("mode-5", 1, {"opcode": "f9068a1f", "process": "odroid", "kernel_can_fix": False}),
        ("fixed", 0, {"instruction": "ldrd r0, r1, [r0]", "kernel_can_fix": True}),
        ("arm64", 1, {"module": "a64_bus", "pc": "0x40053c", "access": "read", "opcode": None}),
        ("arm64-compat", 1, {"module": "odroid", "pc": "0x104d4", "access": "write"}),
        ("android", 1, {"function": "read_scale(char const*)", "address": "0xc81f2a0d"}),
    ],
)
def test_other_kinds_of_log(name, status, expected):
    log = (LOGS / f"{name}.txt").read_text()
    got, report = explain(log)
    (site,) = report["sites"]
    assert (got, site["hits"], {key: site.get(key) for key in expected}) == (status, 1, expected)
    assert bool(report["gaps"]) == ("opcode" not in site)
    assert explain(log, "--strict")[0] == 1


def test_only_alignment_faults_count_in_an_arm64_log():
    log = (LOGS / "arm64.txt").read_text()
    assert explain(log.replace("92000021", "92000006"))[0] == 0
    _, report = explain(log.replace("92000021", "9a000000").replace("eab2a160", "eab2a168"))
    assert report["findings"][0]["id"] == "stack-pointer-misaligned"
    assert (report["sites"][0]["address"], report["sites"][0]["required"]) == ("0xffffeab2a168", 16)


@pytest.mark.parametrize(
    ("opcode", "address", "cause"),
    [
        (0xED900B00, 0x2001, "packed-cast"),
        (0xE1B02F9F, 0x2004, "atomic-misaligned"),
        (0xF420071F, 0xBE802004, "stack-underaligned"),
        (0xF420071F, 0x2004, "unaligned-access"),
    ],
)
def test_causes_from_a_log(opcode, address, cause):
    assert [it["id"] for it in explain(trap_line(opcode, address))[1]["findings"]] == [cause]


def test_maps_give_the_module_and_the_region(tmp_path):
    maps = tmp_path / "maps"
    maps.write_text(
        "ac000000-ac100000 r-xp 00002000 b3:02 77 /opt/board/libkernels.so\r\n"
        "be887000-be8a8000 rw-p 00000000 00:00 0  [stack]\r\n"
    )
    _, report = explain(ODROID, "--maps", maps)
    (site,) = report["sites"]
    assert (site["module"], site["offset"]) == ("/opt/board/libkernels.so", "0xbcc42")
    assert (site["region"], len(report["gaps"])) == ({"kind": "stack", "inferred": False}, 1)


def test_repeats_are_counted_and_sites_are_bounded():
    _, report = explain(ODROID * 5000)
    assert [site["hits"] for site in report["sites"]] == [5000]
    _, report = explain("".join(trap_line(pc=4 * number + 4) for number in range(5000)))
    assert (len(report["sites"]), report["gaps"][0]["what"]) == (4096, "further sites")


@pytest.mark.parametrize(
    ("log", "status", "phrase"),
    [
        ("usb 1-1: new device\n", 0, "shows no alignment trap."),
        ("", 4, "the log is empty"),
        ("Bus error (core dumped)\n", 4, "not of its cause"),
        (ODROID[:90], 4, "cut short"),
    ],
)
def test_a_log_without_a_whole_trap(log, status, phrase):
    got, text, _ = aligntrap("explain", "-", log=log)
    assert (got, phrase in text) == (status, True)


def test_damaged_logs_never_crash_it():
    chance = random.Random(1)
    whole = b"".join(path.read_bytes() for path in sorted(LOGS.glob("*.txt")))
    damaged = bytearray(whole * 200)
    for _ in range(len(damaged) // 60):
        damaged[chance.randrange(len(damaged))] = chance.choice(b"0123456789abcdef \n([\xff\x80")
    status, report = explain(bytes(damaged), "--binary", BUILD / "bin/aligntrap")
    assert (status, len(report["sites"]) > 50) == (1, True)


def test_names_are_shown_and_not_obeyed():
    _, text, _ = aligntrap("explain", "-", log=trap_line(name="a\x1bcb\x07"))
    assert r"a\x1bcb\x07" in text


def test_a_line_that_is_cut_short_is_a_gap_and_spoils_no_other():
    _, report = explain("Alignment trap: cut (7\n" + trap_line())
    assert ([site["hits"] for site in report["sites"]], len(report["gaps"])) == ([1], 1)


def test_a_rotated_log_is_read_as_it_is():
    assert explain(gzip.compress(ODROID.encode())) == explain(ODROID)


def test_bad_files_are_named_with_the_cause(tmp_path):
    log, zipped = LOGS / "fixed.txt", tmp_path / "syslog.gz"
    zipped.write_bytes(gzip.compress(ODROID.encode())[:-20])
    for words, named, cause in [
        (["explain", tmp_path / "absent"], tmp_path / "absent", "No such file"),
        (["explain", tmp_path], tmp_path, "Is a directory"),
        (["explain", zipped], zipped, "truncated or damaged"),
        (["explain", "/dev/zero"], "/dev/zero", "larger than 256 MiB"),
        (["explain", "--binary", log, log], log, "not an ELF"),
        (["explain", "--maps", log, log], log, "not a copy of /proc/PID/maps"),
        (["--root", tmp_path / "absent", "true"], tmp_path / "absent", "No such file"),
        (["-o", tmp_path / "a/b", "true"], tmp_path / "a", "No such file"),
        (["no-such-program"], "no-such-program", "no such program"),
        (["-p", 2**31 - 1], 2**31 - 1, "no process"),
    ]:
        status, output, errors = aligntrap(*words)
        assert (status, output, str(named) in errors, cause in errors) == (3, "", True, True), (
            errors
        )


@pytest.mark.parametrize(
    "words",
    [
        "",
        "explain",
        "selftest now",
        "-p 1 true",
        "-p one",
        "-p 1 --preload",
        "--max-hits -1 true",
        "--timeout soon true",
        "--env NAME true",
        "--wrong true",
    ],
)
def test_bad_usage(words):
    status, output, errors = aligntrap(*words.split())
    assert (status, output, errors.startswith("aligntrap")) == (2, "", True)


def test_a_native_program_is_not_run_and_points_to_ubsan(tmp_path):
    for words in ["--", "touch", tmp_path / "ran"], ["-p", os.getpid()]:
        status, output, errors = aligntrap(*words)
        assert (status, "UBSan" in output + errors) == (4, True)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_name_outside_ascii_survives_utf_16(encoding):
    log = ("\ufeff" + trap_line(name="modèle模型")).encode(encoding)
    assert "modèle模型" in aligntrap("explain", "-", log=log)[1]


def test_a_report_to_a_dash_is_on_standard_output():
    status, output, errors = aligntrap("--json", "-o", "-", "--", "true")
    assert (status, json.loads(output)["sites"], errors) == (4, [], "")


def test_selftest_on_this_host():
    status, output, _ = aligntrap("selftest", "--json")
    results = {probe["kind"]: probe["result"] for probe in json.loads(output)["probes"]}
    assert (status, results["word"], results["sse-aligned"]) == (0, "passes", "traps")


def test_the_manual_has_every_option_finding_and_field():
    helps = "".join(aligntrap(*words, "--help")[1] for words in ([], ["explain"], ["selftest"]))
    page = (ROOT / "docs/man/aligntrap.1.scd").read_text()
    assert set(re.findall(r"--[a-z-]+", helps)) == set(re.findall(r"--[a-z-]+", page))

    ids = re.findall(r'^\t\{ "([a-z-]+)",', (ROOT / "alignment/causes.c").read_text(), re.M)
    views = "".join(path.read_text() for path in (ROOT / "ui/aligntrap").glob("*.c"))
    fields = re.findall(r'gt_json_put\(\w+, "(\w+)"', views)
    manual = (ROOT / "docs/aligntrap.md").read_text()
    assert ids and fields
    assert [name for name in ids + fields if f"`{name}`" not in manual] == []
