"""Stacks through hand-written assembly and damaged tables, and against gdb's own unwinder."""

import json
import os
import platform
import random
import re
import signal
import ssl
import sys
from pathlib import Path

import pytest
from support.harness import (
    BUILD,
    GRAPHTOP,
    eventually,
    functions,
    graphtop,
    must,
    scenario,
    settle,
    stacks,
    started,
    thread_states,
)

# With an odd number of words, libcrypto multiplies in a frame whose size depends on that number.
POWERS = """
import ctypes
crypto, pointer = ctypes.CDLL("libcrypto.so.3"), ctypes.c_void_p
crypto.BN_new.restype = crypto.BN_CTX_new.restype = crypto.BN_bin2bn.restype = pointer
def number(byte, words):
    return pointer(crypto.BN_bin2bn(byte * 8 * words, 8 * words, None))
operands = pointer(crypto.BN_new()), number(b"b", 101), number(b"e", 1001), number(b"m", 101)
context = pointer(crypto.BN_CTX_new())
print("ready", flush=True)
while True:
    crypto.BN_mod_exp(*operands, context)
"""

THREADS = """
import os, queue, select, threading, time
def nest(depth):
    return sorted([0], key=lambda _: nest(depth - 1)) if depth else queue.Queue().get()
for work in (lambda: nest(9), lambda: time.sleep(999), lambda: select.select([0], [], [])):
    threading.Thread(target=work).start()
print("ready", flush=True)
os.read(os.pipe()[0], 1)
"""

GDB_SCRIPT = """
import json
found = {}
for thread in gdb.selected_inferior().threads():
    thread.switch()
    frame, pcs = gdb.newest_frame(), found.setdefault(thread.ptid[1], [])
    while frame:
        if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
            pcs.append(frame.pc())
        frame = frame.older()
print("FRAMES", json.dumps(found))
"""


def file_starts(pid):
    """Where each file is first mapped, by its name."""
    lines = [line.split() for line in Path(f"/proc/{pid}/maps").read_text().splitlines()]
    return {
        Path(words[5]).name: (int(words[0].split("-")[0], 16), words[5])
        for words in reversed(lines)
        if len(words) == 6
    }


def functions_whose_rules_use(operation, library):
    entries = must("readelf", "--debug-dump=frames,no-follow-links", library).split("\n\n")
    ranges = [re.search(r"pc=(\w+)\.\.(\w+)", entry) for entry in entries if operation in entry]
    return [range(int(found[1], 16), int(found[2], 16)) for found in ranges]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="these rules are in x86-64 assembly")
@pytest.mark.skipif(ssl.OPENSSL_VERSION_INFO < (3,), reason="it calls libcrypto 3")
def test_a_thread_inside_libcryptos_assembly_has_a_whole_stack():
    with started(sys.executable, "-c", POWERS) as target:
        _, library = file_starts(target.pid)["libcrypto.so.3"]
        assembly = functions_whose_rules_use("DW_OP_mul", library)
        assert assembly

        def caught_in_assembly():
            (main,) = stacks(target.pid)
            top = main["frames"][0]
            is_there = any(int(top["offset"], 16) in function for function in assembly)
            return top["module"] == "libcrypto.so.3" and is_there and main

        for _ in range(5):
            main = eventually(caught_in_assembly)
            assert not main["cut"]
            assert not any(frame.get("inferred") for frame in main["frames"])
            assert {"BN_mod_exp_mont", "ffi_call", "__libc_start_main"} <= set(functions(main))


# As in GCC's epilogues, the rules still place the caller's frame pointer in the popped slot.
EPILOGUE = """
    .globl main
main: .cfi_startproc
    push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16
    mov %rsp, %rbp; .cfi_def_cfa_register rbp
    mov $10, %edi; call putchar@PLT
    xor %edi, %edi; call fflush@PLT
1:  call leaves
    movq $0, -16(%rsp)
    mov $1000, %ecx; 2: loop 2b
    jmp 1b
    .cfi_endproc
    .type leaves, @function
leaves: .cfi_startproc
    push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16
    pop %rbp; .cfi_def_cfa_offset 8
    mov $1000, %ecx; 3: loop 3b
    ret
    .cfi_endproc
    .section .note.GNU-stack, ""
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has a red zone")
def test_a_thread_that_is_caught_in_an_epilogue_has_a_whole_stack(tmp_path):
    (tmp_path / "epilogue.s").write_text(EPILOGUE)
    must("cc", tmp_path / "epilogue.s", "-o", tmp_path / "epilogue")
    with started(tmp_path / "epilogue") as target:
        assert [main for _ in range(30) for main in stacks(target.pid) if main["cut"]] == []


def unwind_with_gdb(pid, folder):
    (folder / "frames.py").write_text(GDB_SCRIPT)
    settings = (
        "debuginfod enabled off",
        "auto-load off",
        "demangle-style none",
        "backtrace past-main on",
    )
    options = [word for setting in settings for word in ("-iex", f"set {setting}")]
    shown = must("gdb", "-nx", "-batch", *options, "-p", pid, "-x", folder / "frames.py")
    return json.loads(shown.partition("FRAMES ")[2].splitlines()[0])


def load_bias(start, path):
    segments = must("readelf", "--program-headers", "--wide", path)
    return start - int(re.search(r"LOAD +\w+ (\w+)", segments)[1], 16)


def compare_with_gdb(pid, folder):
    """Returns the distinct stacks, once gdb has found each thread's frames at the same places."""
    os.kill(pid, signal.SIGSTOP)
    eventually(lambda: thread_states(pid) == {"T"})
    lines = must(GRAPHTOP, "snapshot", "--watch", "0", pid).splitlines()
    records, starts = [json.loads(line) for line in lines], file_starts(pid)
    distinct = [record for record in records if record["type"] == "stack"]
    modules = {frame["module"] for stack in distinct for frame in stack["frames"]}
    biases = {module: load_bias(*starts[module]) for module in modules}

    def addresses(stack):
        pcs = [biases[frame["module"]] + int(frame["offset"], 16) for frame in stack["frames"]]
        # We place a caller inside its call instruction, and gdb just after it.
        return [pcs[0], *[pc + 1 for pc in pcs[1:]]]

    threads = [record for record in records if record["type"] == "thread"]
    ours = {str(thread["tid"]): addresses(distinct[thread["stack"]]) for thread in threads}
    assert ours == unwind_with_gdb(pid, folder)
    assert not any(stack.get("cut") for stack in distinct)
    return distinct


@pytest.mark.parametrize(
    "interpreter", os.environ.get("GT_PYTHONS", sys.executable).split(":")[::4]
)
def test_stacks_of_cpython_agree_with_gdb(interpreter, tmp_path):
    with started(interpreter, "-c", THREADS) as target:
        settle(target.pid)
        distinct = compare_with_gdb(target.pid, tmp_path)
    assert len(distinct) == 4 and max(len(stack["frames"]) for stack in distinct) > 30


@pytest.mark.wheel
def test_stacks_of_tensorflow_agree_with_gdb(python, tmp_path):
    with scenario(python, "function_queue_starved", tmp_path) as pids:
        (pid,) = set(pids.values())
        distinct = compare_with_gdb(pid, tmp_path)
    assert any("TFE_Execute" in functions(stack) for stack in distinct)
    assert len(distinct) > 1


def test_garbled_unwind_tables_at_worst_cut_a_stack(tmp_path):
    original = BUILD / "tests/waits"
    sections = must("readelf", "--sections", "--wide", original)
    found = re.findall(r"\.eh_frame\S* +\w+ +\w+ (\w+) (\w+)", sections)
    places = [int(start, 16) + at for start, size in found for at in range(int(size, 16))]
    cut = 0
    for seed in range(40):
        chance, contents = random.Random(seed), bytearray(original.read_bytes())
        for place in chance.sample(places, 10 * (seed + 1)):
            contents[place] = chance.randrange(256)
        program = tmp_path / f"garbled-{seed}"
        program.write_bytes(contents)
        program.chmod(0o755)
        with started(program, "in_handler") as target:
            done = graphtop("stacks", "--json", target.pid)
        assert done.returncode in (0, 4), (seed, done.stderr)
        (main,) = json.loads(done.stdout)["processes"][0]["stacks"]
        cut += main["cut"] or any(frame.get("inferred", False) for frame in main["frames"])
    assert cut


@pytest.mark.plain
def test_libunwind_is_in_the_programs_and_in_no_preloaded_library():
    """It exports _Unwind_*. If libstdc++ bound to that, pthread_exit() would skip destructors."""
    assert "_apply_reg_state" in must("nm", GRAPHTOP)
    libraries = list((BUILD / "lib").rglob("*.so"))
    assert {"libgraphtop-probe.so", "libaligntrap-handler.so"} <= {each.name for each in libraries}
    for library in libraries:
        listing = must("readelf", "--dynamic", "--symbols", "--wide", library)
        assert not re.search(r"libunwind|_apply_reg_state|_dwarf_search_unwind_table", listing)
        assert "_Unwind_" not in must("nm", "--dynamic", "--defined-only", library)
