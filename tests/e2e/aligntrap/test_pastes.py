"""gdb sessions, the kernel's oopses, and bus errors whose cause is not unaligned data."""

import pytest

from aligntrap.test_host import LOGS, explain

STOP = """Thread 2 "app" received signal SIGBUS, Bus error.
[Switching to Thread 0xb6ff1400 (LWP 812)]
0x{pc} in Packet::value (this=0x22012) at packet.cc:9
9\t  return *(float *)bytes;
"""
A32, A64 = STOP.format(pc="00010744"), STOP.format(pc="0000000000010744")
OOPS = """[ 41.1] Unable to handle kernel paging request at virtual address ffff80001234f004
[ 41.1]   ESR = 0x0000000096000061
[ 41.1] Internal error: Oops: 0000000096000061 [#1] PREEMPT SMP
[ 41.1] CPU: 1 PID: 77 Comm: camera Not tainted 6.1.21-v8+ #1642
[ 41.1] pc : {place}
[ 41.1] Code: d503201f d503201f 91001000 f9800011 ({opcode})
"""
TOMBSTONE = """signal 7 (SIGBUS), code 1 (BUS_ADRALN), fault addr 0x0064636261797a77
    lr  0000007cb0101a40  sp  00000079ed9f5000  pc  0064636261797a77  pst 0000000060001000
"""
BACKTRACE = """backtrace:
      #00 pc 0064636261797a77  <unknown>
      #01 pc 0000000000041a3c  /data/app/libapp.so (Session::Run()+60)
"""


def only(log, *words):
    status, report = explain(log, *words)
    ((finding,), (site,)) = report["findings"], report["sites"]
    assert status == 1
    return site | {"id": finding["id"], "gaps": len(report["gaps"])}


def session(stop, instruction, register, value):
    return (
        f"{stop}(gdb) x/i $pc\n=> 0x10744 <Packet::value() const+20>:\t{instruction}\n"
        f"(gdb) info registers\n{register:15}{value:#x}     {value}\n"
    )


@pytest.mark.parametrize(
    ("stop", "instruction", "register", "value", "address", "required", "cause"),
    [
        (A32, "vldr\ts15, [r3, #-8]\t; 0xfffffff8", "r3", 0x22012, 0x2200A, 4, "packed-cast"),
        (A32, "vst1.8\t{d8-d9}, [r6 :64]", "r6", 0x22014, 0x22014, 8, "unaligned-access"),
        (A32, "d0 20 cc e1\tldrd\tr2, [r12]", "r12", 0x22011, 0x22011, 4, "packed-cast"),
        (A32, "ldmia.w\tr11!, {r0, r1}", "r11", 0x22011, 0x22011, 4, "packed-cast"),
        (A32, "strexd\tr0, r2, r3, [r1]", "r1", 0x22014, 0x22014, 8, "atomic-misaligned"),
        (A64, "ldaddal\tx0, x0, [x1]", "x1", 0x22014, 0x22014, 8, "atomic-misaligned"),
        (A64, "stlxr\tw17, x0, [x19]", "x19", 0x22014, 0x22014, 8, "atomic-misaligned"),
    ],
)
def test_a_gdb_session(stop, instruction, register, value, address, required, cause):
    text = session(stop, instruction, register, value)
    site = only(text)
    assert (site["address"], site["required"], site["id"]) == (hex(address), required, cause)
    assert (site["function"], site["line"], site["gaps"]) == ("Packet::value", 9, 0)
    quoted = "".join(f"> {line}\r\n" for line in text.expandtabs().splitlines())
    assert only(quoted)["address"] == site["address"]
    # With an aligned address, the bus error has another cause.
    status, report = explain(session(stop, instruction, register, 0x22020))
    assert (status, report["sites"]) == (4, [])


def test_the_default_mode_leaves_gdb_one_instruction_late():
    listing = "   0x10740 <f+16>:\tvldr\td0, [r3]\n"
    late = session(A32, "ldr\tr0, [r3]", "r3", 0x22012)
    assert "$pc-4" in explain(late)[1]["gaps"][0]["remedy"]
    assert only(late + listing)["instruction"] == "vldr d0, [r3]"


def test_gdb_with_a_backtrace_and_the_signals_own_details():
    text = A32 + "=> 0x10744:\tvldr\td0, [r3]\n"
    assert only(text)["gaps"] == 1
    text += "#0  0x00010744 in f () from /lib/libf.so\n#1  0x00010800 in main () at m.c:3\n"
    details = "$1 = {si_signo = 7, si_errno = 0, si_code = %d, _sigfault = {si_addr = 0x22013}}"
    site = only(text + details % 1)
    assert (site["address"], [it["function"] for it in site["stack"]]) == ("0x22013", ["f", "main"])
    assert "function" not in only(text.replace("in main", "in ??") + details % 1)["stack"][1]
    assert explain(text + details % 2)[1]["sites"] == []


@pytest.mark.parametrize(
    ("place", "opcode", "cause", "module"),
    [
        ("__memset+0x16c/0x188", "d50b7428", "device-memory", "kernel"),
        ("fill+0x10/0x40 [cam]", "f9000001", "device-memory", "cam"),
        ("count+0x10/0x40 [cam]", "c85f7c01", "kernel-unaligned-access", "cam"),
    ],
)
def test_an_oops_of_an_arm64_kernel(place, opcode, cause, module):
    log = OOPS.format(place=place, opcode=opcode)
    site = only(log * 2)
    assert (site["id"], site["module"], site["hits"], site["gaps"]) == (cause, module, 2, 0)
    assert (site["address"], site["in_kernel"]) == ("0xffff80001234f004", True)
    assert explain(log.replace("96000061", "96000044"))[0] == 0


def test_an_oops_of_a_32_bit_kernel():
    log = """Alignment trap: not handling instruction e1932f9f at [<bf01a0c4>]
Unhandled fault: alignment exception (0x001) at 0xc2a41e06
Internal error: : 1 [#1] SMP ARM
PC is at rx_done+0x24/0x90 [wifi]
"""
    site = only(log)
    assert (site["id"], site["function"]) == ("kernel-unaligned-access", "rx_done")
    assert only(log.replace("Internal error", "Note"))["id"] == "atomic-misaligned"


def test_a_jump_through_a_corrupt_pointer():
    kernel = (LOGS / "arm64.txt").read_text().replace("92000021", "8a000000")
    debugger = "Program received signal SIGBUS, Bus error.\n0x0064636261797a77 in ?? ()\n"
    for log in TOMBSTONE, TOMBSTONE + BACKTRACE, kernel, debugger:
        site = only(log)
        assert (site["id"], site["gaps"]) == ("corrupt-code-pointer", 0)
    assert only(TOMBSTONE + BACKTRACE)["stack"][1]["function"] == "Session::Run()"
    assert only(TOMBSTONE.replace("pc  0064636261797a77", "pc  0000007cb0101a44"))["gaps"] == 1


def test_device_memory(tmp_path):
    plain = session(A64, "stp\tq0, q1, [x0, #16]", "x0", 0x7FF004)
    assert (explain(plain)[0], only(plain + "si_code = 1,")["id"]) == (4, "device-memory")
    log = (LOGS / "mode-5.txt").read_text()
    for name, cause in ("/dev/fb0", "device-memory"), ("/dev/shm/a", "mapped-data-misaligned"):
        (tmp_path / "maps").write_text(f"bebb0000-bebc0000 rw-s 00000000 00:05 9 {name}\n")
        assert only(log, "--maps", tmp_path / "maps")["id"] == cause


@pytest.mark.parametrize(
    "end", ["Bus error (core dumped)", "app.service: code=killed, status=7/BUS", "exit code 135"]
)
def test_an_access_that_could_be_fixed_is_an_error_if_the_process_died(end):
    log = (LOGS / "fixed.txt").read_text()
    assert (explain(log + "exit code 0")[0], only(log + end)["outcome"]) == (0, "signalled")
