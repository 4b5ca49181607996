"""aligntrap.py BUILD: what aligntrap costs, under a 32-bit kernel in QEMU and under qemu-user.

The peers are the program alone, and the kernel's own fix of an LDRD. The program times itself.
"""

import sys
import tempfile
import time
from operator import truediv
from pathlib import Path
from statistics import median

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from support import boards  # noqa: E402

ROUNDS = 40
MILLION = 1_000_000
TOOLS = {"ptrace": "aligntrap", "preload": "aligntrap --preload"}


def seconds(place, command):
    done = place.run(f"FAULTS_TIMED=1 {command}")
    verdict, figure = done.output.split()
    assert verdict == "right", done
    return float(figure)


def without_faults(place, tools, title, words):
    """Median ratios of short runs that take turns. The second run alone shows the noise."""
    tools = {"alone": tools["alone"], "alone again": tools["alone"], **tools}
    times = {name: [] for name in tools}
    for _ in range(ROUNDS):
        for name, tool in tools.items():
            times[name].append(seconds(place, f"{tool} {words}"))
    base = times.pop("alone")
    ratios = {name: median(map(truediv, runs, base)) for name, runs in times.items()}
    added = ", ".join(f"{name} {ratio - 1:+.1%}" for name, ratio in ratios.items())
    print(f"  no faults, {title}: alone {median(base) * 1e3:.1f} ms, {added}")


def per_fault(place, name, command, faults):
    cost = min(seconds(place, command) for _ in range(3)) / faults
    print(f"  each fault, {name}: {cost * 1e6:.0f} us")


def whole_run(place, command):
    start = time.monotonic()
    seconds(place, command)
    return time.monotonic() - start


def under_the_kernel(guest):
    for title, words in (
        ("computing", f"doubles 0 {MILLION // 2}"),
        ("calls", "system_calls 0 3000"),
    ):
        without_faults(guest, {"alone": "", **TOOLS}, title, f"faults {words}")
    per_fault(guest, "fixed by the kernel", "faults pairs 1 5000", 5000)
    for mode in 2, 4:
        guest.run(f"echo {mode} >/proc/cpu/alignment")
        for name, tool in TOOLS.items():
            per_fault(
                guest, f"mode {mode}, {name}", f"{tool} --max-hits 0 faults vectors 4 500", 500
            )
    guest.run("echo 2 >/proc/cpu/alignment")
    for form, mode in ("NEON", "vectors"), ("VFP, two sites", "doubles"):
        aligned = whole_run(guest, f"faults {mode} 0 {MILLION}")
        for name, tool in TOOLS.items():
            guest.run("dmesg -c")
            taken = whole_run(guest, f"{tool} faults {mode} 1 {MILLION}")
            lines = int(guest.run("dmesg | wc -l").output)
            print(
                f"  a million hits, {form}, mode 2, {name}: {taken:.2f} s from start to end"
                f" (aligned and alone {aligned:.2f} s), {lines} lines of kernel log"
            )


def under_qemu_user(build, image):
    host, program = boards.Host(), image / "bin/faults"
    tool = f"QEMU_LD_PREFIX={image} {build}/bin/aligntrap"
    tools = {"alone": f"qemu-arm-static -L {image}", "preload": tool}
    without_faults(host, tools, "computing", f"{program} doubles 0 {MILLION // 2}")
    per_fault(host, "preload", f"{tool} --max-hits 0 {program} vectors 4 50000", 50000)
    print(f"  a million hits: {whole_run(host, f'{tool} {program} vectors 4 {MILLION}'):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        programs = boards.make_image(Path(directory, "image"))
        print("Linux for armhf, in QEMU")
        with boards.booted("armhf", programs, Path(directory, "root")) as machine:
            under_the_kernel(machine)
        print("qemu-user")
        under_qemu_user(sys.argv[1], programs)
