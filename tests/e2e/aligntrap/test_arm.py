"""aligntrap on ARM programs, by every way that it has of catching their faults."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass

import pytest
from support import boards
from support.harness import BUILD, ROOT

pytestmark = pytest.mark.arm

ODROID = {
    "opcode": "f9068a1f",
    "instruction": "vst1.8 {d8-d9}, [r6:64]",
    "access": "write",
    "required": 8,
    "kernel_can_fix": False,
    "function": "store16",
}


@dataclass
class Way:
    place: str
    command: str = "aligntrap"
    mode: int = None
    method: str = "ptrace"
    sees_pairs: bool = False


WAYS = {
    "mode-2": Way("armhf", mode=2),
    "mode-4": Way("armhf", mode=4, sees_pairs=True),
    "mode-2-preload": Way("armhf", "aligntrap --preload", mode=2, method="preload"),
    "arm64-kernel": Way("arm64"),
    "arm64-kernel-32-bit-tool": Way("arm64", "/armhf/bin/aligntrap"),
    "x86-root": Way("host", "{native} --root {image}", method="preload", sees_pairs=True),
}
TRACERS = [name for name, way in WAYS.items() if way.method == "ptrace"]
DISTINCT = ["mode-2", "mode-2-preload", "arm64-kernel", "x86-root"]


def by(*names):
    """Run a test each of these ways. The tests of one place share a worker, and so a boot."""
    cases = [pytest.param(it, marks=pytest.mark.xdist_group(WAYS[it].place)) for it in names]
    return pytest.mark.parametrize("board", cases, indirect=True)


class Board:
    def __init__(self, way, place, command):
        self.way, self.run, self.command = way, place.run, command

    def trap(self, words):
        done = self.run(f"{self.command} --json {words}")
        report = done.report
        assert done.status == (1 if report["sites"] else 4 if report["gaps"] else 0), done
        assert report["method"] == self.way.method
        return done.output, report

    def survive(self, words):
        output, report = self.trap(words)
        assert (output, report["status"]) == ("right\n", 0), report
        return report

    def mode(self):
        return int(re.search(r"User faults:\s+(\d)", self.run("cat /proc/cpu/alignment").output)[1])


@pytest.fixture
def board(request, image):
    way = WAYS[request.param]
    place = request.getfixturevalue(way.place)
    if way.mode:
        assert place.run(f"echo {way.mode} >/proc/cpu/alignment; dmesg -c >/dev/null").status == 0
    return Board(way, place, way.command.format(native=BUILD / "bin/aligntrap", image=image))


def part(site, keys):
    return {key: site.get(key) for key in keys}


def functions(site):
    return [place.get("function") for place in site["stack"]]


def tally(report):
    return sorted((it["instruction"].split()[0], it["hits"]) for it in report["sites"])


@by("mode-2", "mode-4", "arm64-kernel")
def test_alone_the_program_dies(board):
    assert board.run("faults odroid 4").status == 135


@by(*WAYS)
def test_the_reported_instruction_is_caught_and_survived(board):
    report = board.survive("faults odroid 4")
    (site,) = report["sites"]
    assert part(site, ODROID) == ODROID
    assert (site["module"], site["hits"], site["outcome"]) == ("/bin/faults", 1, "emulated")
    assert (int(site["address"], 16) % 8, site["region"]["kind"]) == (4, "stack")
    source = (ROOT / "tests/arm/accesses.S").read_text().splitlines()
    assert site["file"].endswith("accesses.S")
    assert source[site["line"] - 1].strip() == ODROID["instruction"]
    assert (functions(site)[:3], site["stack_cut"]) == (["store16", "odroid", "main"], False)
    assert [finding["id"] for finding in report["findings"]] == ["stack-underaligned"]


@by(*WAYS)
def test_an_aligned_program_is_clean_but_for_what_the_kernel_hides(board):
    report = board.survive("faults tour 0")
    assert report["findings"] == []
    assert ["LDRD" in gap["what"] for gap in report["gaps"]] == [True] * (not board.way.sees_pairs)


@by(*DISTINCT)
def test_one_run_gives_each_site_its_cause(board):
    report = board.survive("faults tour 1")
    found = {
        site["function"]: (site["region"]["kind"], finding["id"])
        for site, finding in zip(report["sites"], report["findings"])
    }
    assert found == {
        "reset": ("heap", "allocator-underaligned"),
        "packet_field": ("heap", "packed-cast"),
        "first_weight": ("symbol", "array-underaligned"),
        "mapped_weight": ("file", "mapped-data-misaligned"),
    }
    assert "model_data" in [site["region"].get("name") for site in report["sites"]]


@by(*WAYS)
def test_threads_are_followed_and_every_hit_is_counted(board):
    report = board.survive("--max-hits 0 faults threads 1 5")
    assert tally(report) == [("vldr", 20), ("vst1.8", 20), ("vstr", 20)]
    assert all("work" in functions(site) and not site["stack_cut"] for site in report["sites"])


@by(*WAYS)
def test_sites_are_rewritten_under_running_threads(board):
    report = board.survive("--max-hits 10 faults threads 1 20000")
    assert [site["outcome"] for site in report["sites"]] == ["rewritten"] * 3


@by("mode-2", "mode-2-preload")
@pytest.mark.parametrize("mode", ["vectors", "doubles"])
def test_a_million_hits_do_not_flood_the_kernel_log(board, mode):
    report = board.survive(f"faults {mode} 1 1000000")
    assert {(site["outcome"], site["hits"]) for site in report["sites"]} == {("rewritten", 25)}
    assert int(board.run("dmesg | grep -c 'Alignment trap'").output) == 25 * len(report["sites"])


@by(*DISTINCT)
def test_forks_are_followed(board):
    report = board.survive("faults forks 1")
    assert tally(report) == [("vldr", 1), ("vst1.8", 1), ("vstr", 1)]
    assert len({site["pid"] for site in report["sites"]}) == 2


@by("mode-2", "mode-2-preload", "arm64-kernel")
def test_execs_are_followed(board):
    report = board.survive("/bin/faults execs 1")
    assert tally(report) == [("vldr", 1), ("vst1.8", 1), ("vstr", 1)]
    assert ["LDRD" in gap["what"] for gap in report["gaps"]] == [True]


@by("mode-2-preload", "x86-root")
def test_a_started_program_that_the_handler_cannot_follow_is_a_gap(board):
    assert "that it started" in board.survive("faults starts_others 0")["gaps"][0]["what"]


@by("mode-2", "arm64-kernel")
def test_static_programs_and_those_that_a_shell_starts(board):
    (site,) = board.survive("sh -c 'faults-static odroid 4; exit $?'")["sites"]
    assert part(site, ODROID) == ODROID
    assert functions(site)[:3] == ["store16", "odroid", "main"]


@by("x86-root")
def test_a_program_that_loads_no_handler_is_a_gap(board):
    report = board.survive("faults-static odroid 0")
    assert ["statically" in gap["why"] for gap in report["gaps"]] == [True]


@by("mode-2", "x86-root")
@pytest.mark.parametrize("program", ["faults-debug-frame", "faults-no-tables"])
def test_callers_are_found_without_exception_tables(board, program):
    for site in board.survive(f"{program} tour 1")["sites"]:
        assert (functions(site)[1], site["stack_cut"]) == ("tour", False)
        assert site["stack"][1].get("inferred", False) == (program == "faults-no-tables")


@by("mode-2")
@pytest.mark.parametrize("program", ["frames-arm", "frames-thumb"])
def test_the_stack_agrees_with_libunwind(board, program):
    output, report = board.trap(program)
    (site,) = report["sites"]
    theirs = [int(line, 16) & ~1 for line in output.split()]
    ours = [int(place["offset"], 16) + 1 for place in site["stack"][2:]]
    assert "main" in functions(site)[: 2 + len(theirs)]
    assert ours[: len(theirs)] == theirs


@by("x86-root")
def test_a_stripped_program_gives_the_offset_for_addr2line(board, image):
    (site,) = board.survive("faults-stripped odroid 4")["sites"]
    command = ["arm-linux-gnueabihf-addr2line", "-fe", image / "bin/faults-debug-frame"]
    assert "function" not in site
    assert site["stack"][1]["module"] == "/bin/faults-stripped"
    assert subprocess.check_output([*command, site["offset"]], text=True).split()[0] == "store16"


@by(*DISTINCT)
def test_a_handler_of_the_programs_own_gets_its_signal(board):
    _, report = board.trap("faults own_handler 4")
    assert (report["status"], report["sites"][0]["outcome"]) == (42, "handled")
    (site,) = board.survive("--override-handler faults own_handler 4")["sites"]
    assert site["outcome"] == "emulated"


@by(*DISTINCT)
@pytest.mark.parametrize("mode", ["past_the_file", "sent_signal"])
def test_other_bus_errors_are_left_alone(board, mode):
    _, report = board.trap(f"faults {mode} 0")
    assert (report["status"], report["sites"]) == (135, [])
    assert "SIGBUS" in report["gaps"][0]["why"]


@by(*DISTINCT)
def test_first_stops_at_the_first_site(board):
    output, report = board.trap("--first faults tour 1")
    assert (output, report["status"]) == ("", 135)
    assert [site["function"] for site in report["sites"]] == ["reset"]


@by("mode-2", "mode-4", "mode-2-preload", "arm64-kernel", "x86-root")
def test_an_exclusive_is_reported_and_its_signal_delivered(board):
    _, report = board.trap("atomics-armhf add 4")
    (site,) = report["sites"]
    assert (site["instruction"].split()[0], site["required"]) == ("ldrexd", 8)
    assert (site["function"], site["outcome"], report["status"]) == ("add", "signalled", 135)


@by("arm64-kernel", "x86-root")
@pytest.mark.parametrize(
    ("words", "mnemonic", "access"),
    [
        ("atomics-v8.0 load", "ldar", "read"),
        ("atomics-v8.0 store", "stlr", "write"),
        ("atomics-v8.0 add", "ldaxr", "read"),
        ("atomics-v8.1 add", "ldaddal", "write"),
    ],
)
def test_arm64_atomics(board, words, mnemonic, access):
    _, report = board.trap(f"{words} 12")
    (site,) = report["sites"]
    assert (site["instruction"].split()[0], site["access"]) == (mnemonic, access)
    assert (site["required"], site["region"]["name"], report["status"]) == (8, "counters", 135)
    assert (site["function"], site["stack_cut"]) == (words.split()[1], False)
    assert report["findings"][0]["id"] == "atomic-misaligned"
    _, twin = board.trap(f"{words} 8")
    assert (twin["status"], twin["findings"], twin["gaps"]) == (0, [], [])


@by(*DISTINCT)
def test_an_illegal_instruction_is_placed(board):
    _, report = board.trap("faults illegal 0")
    place = part(report["illegal_instruction"], ["module", "function", "opcode"])
    assert place == {"module": "/bin/faults", "function": "illegal", "opcode": "deff"}
    assert report["status"] == 132


@by("x86-root")
def test_stat_sees_the_images_files(board):
    assert board.survive("faults finds_itself 0")["gaps"] == []


@by("mode-2", "mode-2-preload", "x86-root")
def test_a_signal_to_aligntrap_goes_to_the_command(board):
    done = board.run(
        f"said=$(mktemp); {board.command} --json faults threads_when_told 0 >$said & tool=$!;"
        "until [ -s $said ]; do sleep 0.05; done; rm $said; kill $tool; wait $tool"
    )
    assert (done.status, done.report["status"]) == (4, 143)


@by("x86-root")
def test_the_processor_model_is_obeyed(board):
    _, report = board.trap("--cpu cortex-a53 atomics-v8.1 add 0")
    assert report["illegal_instruction"]["instruction"].startswith("ldaddal")


@by("mode-2", "x86-root")
def test_a_timeout_ends_the_command(board):
    _, report = board.trap("--timeout 0.5 faults threads_when_told 0")
    assert (report["timed_out"], report["status"]) == (True, 137)


@pytest.mark.parametrize("most_hits", [0, 1], ids=["emulated", "rewritten"])
@by("mode-2", "mode-4", "arm64-kernel", "x86-root")
def test_every_form_at_each_misalignment_matches_aligned_runs(board, most_hits):
    count = 1100 if board.way.place == "host" else 22 if board.way.sees_pairs else 12
    seed = 10 * (board.way.mode or count) + most_hits
    # What the kernel fixes never reaches us, and it gets some rare forms wrong.
    forms = "" if board.way.sees_pairs else "vector"
    output, report = board.trap(f"--max-hits {most_hits} differential {seed} {count} {forms}")
    assert re.fullmatch(r"\d+ misaligned runs, 0 differences\n", output)
    assert ("rewritten" in {site["outcome"] for site in report["sites"]}) == bool(most_hits)
    # One whose condition fails does not trap.
    assert len(report["sites"]) >= count / 2
    if board.way.place == "host":
        seen = {
            (site["instruction_set"][:3], re.match("v(ld|st)[1-4rm]|...d?", site["instruction"])[0])
            for site in report["sites"]
        }
        neon = [f"v{way}{kind}" for way in ("ld", "st") for kind in "1234rm"]
        forms = [*neon, "ldrd", "strd", "ldm", "stm", "pus", "pop", "vpu", "vpo"]
        assert seen >= {(isa, form) for isa in ("ARM", "Thu") for form in forms}


def while_attached(board, target, options, action):
    """Start a target, attach to it, and run `action` with $target and $tracer set."""
    return board.run(
        f"rm -f /tmp/said; faults {target} >/tmp/said & target=$!;"
        "until grep -qs ready /tmp/said; do sleep 0.05; done;"
        f"{board.command} --json -p $target {options} >&2 & tracer=$!;"
        "until grep -q 'TracerPid:.[1-9]' /proc/$target/status || ! kill -0 $tracer 2>/dev/null;"
        f"do sleep 0.02; done; {action}; wait $target; echo $? $(cat /tmp/said)"
    )


@by(*TRACERS)
def test_attaching(board):
    done = while_attached(board, "threads_when_told 1 3", "", "kill -USR1 $target; wait $tracer")
    assert done.output == "0 ready right\n"
    assert tally(done.report) == [("vldr", 12), ("vst1.8", 12), ("vstr", 12)]


@by("mode-2", "arm64-kernel")
@pytest.mark.parametrize("signal", ["INT", "KILL"])
def test_a_process_outlives_its_tracer(board, signal):
    action = f"kill -{signal} $tracer; wait $tracer; echo $?; kill -USR1 $target"
    done = while_attached(board, "threads_when_told 0", "", action)
    assert done.output == f"{4 if signal == 'INT' else 137}\n0 ready right\n"


@by("mode-2")
def test_trap_all_shows_what_the_kernel_would_fix(board):
    hidden = board.survive("faults pairs 1 3")
    assert (hidden["sites"], "3 other traps" in hidden["gaps"][0]["why"]) == ([], True)
    shown = board.survive("--trap-all faults pairs 1 3")
    assert (tally(shown), shown["sites"][0]["kernel_can_fix"]) == ([("ldrd", 3)], True)
    assert (shown["gaps"], board.mode()) == ([], 2)


@by("mode-2")
@pytest.mark.parametrize("signal", ["TERM", "HUP", "KILL"])
def test_the_mode_is_restored_on_every_way_out(board, signal):
    done = board.run(
        "echo 3 >/proc/cpu/alignment; rm -f /tmp/pid;"
        "aligntrap --trap-all sh -c 'echo $$ >/tmp/pid; exec sleep 60' & tracer=$!;"
        "until [ -s /tmp/pid ]; do sleep 0.05; done; grep faults /proc/cpu/alignment;"
        f"kill -{signal} $tracer; wait $tracer; kill $(cat /tmp/pid);"
        "timeout 10 sh -c 'until grep faults:.3 /proc/cpu/alignment; do sleep 0.05; done'"
    )
    assert re.findall(r"\d", done.output) == ["4", "3"]


@by("mode-2")
@pytest.mark.parametrize("ending", ["--timeout 1", "--first"])
def test_a_process_that_lives_on_fixes_survives_trap_all(board, ending):
    action = "wait $tracer; kill -USR1 $target"
    done = while_attached(board, "pairs_until_told 1", f"--trap-all {ending}", action)
    assert (done.output, board.mode()) == ("0 ready right\n", 2)
    assert [site["function"] for site in done.report["sites"]] == ["load_pair"]


@by("mode-2")
def test_refusals_name_the_cause(board):
    board.run("mkdir -p /etc; echo guest:x:9:9::/:/bin/sh >/etc/passwd")
    for command, cause in [
        ("su guest -c '/armhf/bin/aligntrap --trap-all true'", "only root may"),
        ("su guest -c '/armhf/bin/aligntrap -p 1'", "another user"),
        ("aligntrap --trap-all sh -c 'aligntrap --trap-all true'", "another aligntrap"),
        ("aligntrap /proc/version", "cannot run /proc/version"),
    ]:
        assert cause in board.run(command).errors
    assert board.mode() == 2


@by("mode-2", "mode-4", "arm64-kernel")
def test_selftest(board):
    report = json.loads(board.run("aligntrap selftest --json").output)
    results = {probe["kind"]: probe["result"] for probe in report["probes"]}
    expected = {"word": "passes", "neon": "passes", "exclusive": "traps"}
    if board.way.mode:
        pair = "traps" if board.way.sees_pairs else "fixed"
        expected.update({"pair": pair, "multiple": pair, "vfp": "traps", "neon-hint": "traps"})
    else:
        expected.update(pair="passes", acquire="traps", release="traps", atomic="traps")
    assert (part(results, expected), report.get("kernel_mode")) == (expected, board.way.mode)


@by("mode-2", "arm64-kernel")
def test_explain_names_the_function_from_this_kernels_log(board):
    louder = "echo 3 >/proc/cpu/alignment" if board.way.mode else "sysctl debug.exception-trace=1"
    board.run(f"{louder}; dmesg -c; faults odroid 4; sysctl debug.exception-trace=0")
    done = board.run("dmesg | aligntrap explain --json --binary /bin/faults -")
    (site,) = json.loads(done.output)["sites"]
    assert (done.status, part(site, ODROID), int(site["address"], 16) % 8) == (1, ODROID, 4)


@by("x86-root")
def test_explain_finds_the_function_wherever_the_program_was_loaded(board, image, tmp_path):
    (site,) = board.survive("faults odroid 4")["sites"]
    log, maps = tmp_path / "log", tmp_path / "maps"
    pc = 0xB6F00000 + int(site["offset"], 16)
    log.write_text(f"Alignment trap: not handling instruction f9068a1f at [<{pc:08x}>]\n")
    maps.write_text("b6f00000-b6f10000 r-xp 00000000 b3:02 77 /bin/faults\n")

    def explain(aids):
        return json.loads(board.run(f"{BUILD}/bin/aligntrap explain --json {aids} {log}").output)

    place = ["function", "offset", "line"]
    for aids in f"--binary {image}/bin/faults", f"--maps {maps} --root {image}":
        assert part(explain(aids)["sites"][0], place) == part(site, place)
    other_build = explain(f"--maps {maps} --binary {image}/bin/atomics-armhf")
    assert ("function" in other_build["sites"][0], len(other_build["gaps"])) == (False, 1)


@pytest.mark.xdist_group("host")
def test_the_arm_build_under_qemu_user_falls_back_to_the_handler(host, image):
    tool = f"QEMU_LD_PREFIX={image} qemu-arm-static {boards.cross_build('armhf')}/bin/aligntrap"
    done = host.run(f"{tool} --json {image}/bin/faults odroid 4")
    assert (done.status, done.output, done.report["method"]) == (1, "right\n", "preload")
    assert part(done.report["sites"][0], ODROID) == ODROID
    assert "no ptrace" in host.run(f"{tool} -p $$").errors


@pytest.mark.xdist_group("host")
def test_an_archive_as_the_root_and_a_program_from_outside(host, image, tmp_path):
    archive = shutil.make_archive(tmp_path / "root", "tar", image, "lib")
    program = shutil.copy(image / "bin/faults", tmp_path / "a b")
    report = tmp_path / "report.json"
    for root in f"--root {archive}", "":
        done = host.run(f"{BUILD}/bin/aligntrap {root} -o {report} -- '{program}' odroid 4")
        (site,) = json.loads(report.read_text())["sites"]
        assert (done.status, done.output, done.errors) == (1, "right\n", "")
        assert (site["module"], site["function"]) == (str(program), "store16")


@by("x86-root")
def test_mistakes_in_an_image_name_the_cause(board, image, tmp_path):
    script = tmp_path / "script"
    script.write_text("#!/bin/sh\n")
    for words, cause in [
        ("absent", f"{image} has no program absent"),
        (script, f"{script} is not an ELF"),
    ]:
        done = board.run(f"{board.command} {words}")
        assert (done.status, cause in done.errors) == (3, True), done
    done = board.run(f"{board.command} --cpu pentium faults odroid 0")
    assert (done.status, "pentium" in done.errors) == (4, True)
