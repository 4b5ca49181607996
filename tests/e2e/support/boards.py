"""ARM programs, and the places that run them: real kernels in QEMU, and qemu-user on this host."""

import base64
import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
TRIPLETS = {"armhf": "arm-linux-gnueabihf", "arm64": "aarch64-linux-gnu"}
LOADERS = {"armhf": "ld-linux-armhf.so.3", "arm64": "ld-linux-aarch64.so.1"}
PATIENCE_S = 120

FAULTS = "arm/faults.c arm/accesses.S -mfpu=neon"
FRAMES = "arm/frames.c arm/accesses.S -funwind-tables -static -lunwind -llzma -lz"
PROGRAMS = {
    "faults": ("armhf", f"{FAULTS} -g -funwind-tables"),
    "faults-static": ("armhf", f"{FAULTS} -g -funwind-tables -static"),
    "faults-debug-frame": ("armhf", f"{FAULTS} -g"),
    "faults-no-tables": ("armhf", f"{FAULTS} -marm"),
    "faults-stripped": ("armhf", f"{FAULTS} -s"),
    "differential": ("armhf", "arm/differential.c arm/forms.c arm/trial.S -no-pie -fno-pie"),
    "frames-arm": ("armhf", f"{FRAMES} -marm"),
    "frames-thumb": ("armhf", f"{FRAMES} -mthumb"),
    "atomics-armhf": ("armhf", "arm/atomics.c -g"),
    "atomics-v8.0": ("arm64", "arm/atomics.c -g -mno-outline-atomics"),
    "atomics-v8.1": ("arm64", "arm/atomics.c -g -march=armv8.1-a"),
    "waits-armhf": ("armhf", "fixtures/waits.c -funwind-tables -fno-optimize-sibling-calls"),
    "waits-arm64": ("arm64", "fixtures/waits.c -fno-optimize-sibling-calls"),
    "opener": ("arm64", "fixtures/plugins/opener.c"),
    "libtensorflow.so.2": ("arm64", "arm/forwarded.c -shared -fPIC"),
}


def cross_build(arch):
    build = ROOT / f"build-{arch}"
    assert (build / "bin/graphtop").exists(), f"run scripts/cross {arch} first"
    return build


def sysroot_flags(arch):
    cache = (cross_build(arch) / "CMakeCache.txt").read_text()
    sysroot, triplet = re.search("^GT_SYSROOT:.*?=(.*)", cache, re.MULTILINE)[1], TRIPLETS[arch]
    return [f"-I{sysroot}/usr/include/{triplet}", f"-L{sysroot}/usr/lib/{triplet}"]


def make_image(image):
    """A root file system with both C libraries, and the programs in /bin."""
    (image / "bin").mkdir(parents=True)
    for arch, triplet in TRIPLETS.items():
        (image / "lib" / triplet).mkdir(parents=True)
        shutil.copy(f"/usr/{triplet}/lib/{LOADERS[arch]}", image / "lib")
        for library in "libc.so.6", "libdl.so.2", "libpthread.so.0", "libgcc_s.so.1":
            shutil.copy(f"/usr/{triplet}/lib/{library}", image / "lib" / triplet)
    for name, (arch, recipe) in PROGRAMS.items():
        flags = "-O2 -Wall -Wextra -Werror -D_GNU_SOURCE -Wl,--no-warn-rwx-segments"
        command = [
            f"{TRIPLETS[arch]}-gcc",
            *f"{flags} {recipe}".split(),
            "-o",
            image / "bin" / name,
        ]
        subprocess.run(command + sysroot_flags(arch), check=True, cwd=ROOT / "tests")
    return image


@dataclass
class Done:
    status: int
    output: str
    errors: str

    @property
    def report(self):
        """aligntrap's, which follows whatever the program wrote to standard error."""
        assert "{" in self.errors, self
        return json.loads(self.errors[self.errors.index("{") :])


class Host:
    def run(self, script):
        done = subprocess.run(
            ["timeout", "-s", "KILL", str(PATIENCE_S), "sh", "-c", f"ulimit -c 0; {script}"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        return Done(done.returncode, done.stdout, done.stderr)


class Guest:
    """A shell under a real kernel. /ARCH has each cross build, and the guest's own is on PATH."""

    def __init__(self, arch, process):
        self.arch, self.process = arch, process
        self.expect(b"# ")
        # From here on the terminal changes no byte, and a shell without a prompt reads it.
        self.send(f"stty raw -echo; echo; echo RAW$?; PATH=/{arch}/bin:/bin sh /dev/tty")
        self.expect(b"RAW0\n")

    def send(self, line):
        self.process.stdin.write(f"{line}\n".encode())
        self.process.stdin.flush()

    def expect(self, ending):
        watchdog = threading.Timer(PATIENCE_S, self.process.kill)
        watchdog.start()
        try:
            seen = bytearray()
            while not seen.endswith(ending):
                byte = self.process.stdout.read(1)
                assert byte, f"the {self.arch} guest stopped answering after {seen[-2000:]}"
                seen += byte
            return seen[: -len(ending)]
        finally:
            watchdog.cancel()

    def run(self, script):
        self.send(
            f"sh -c {shlex.quote(script)} </dev/null >/tmp/1 2>/tmp/2;"
            'echo "<$?"; base64 /tmp/1; echo ,; base64 /tmp/2; echo ">"'
        )
        status, _, streams = self.expect(b">\n").rpartition(b"<")[2].partition(b"\n")
        return Done(int(status), *(base64.b64decode(it).decode() for it in streams.split(b",")))


def add_build(arch, root):
    for part in "bin", "lib":
        skipped = shutil.ignore_patterns("*.a")
        shutil.copytree(cross_build(arch) / part, root / arch / part, ignore=skipped)


def add_python(root):
    """Debian's CPython for armhf under /python, and the script that it is to run."""
    command = [ROOT / "scripts/unpack-debs", "-d", "armhf", "python", "python3"]
    source = subprocess.check_output(command, text=True).strip()
    skipped = shutil.ignore_patterns("share", "gconv", "pydoc_data")
    shutil.copytree(source, root / "python", symlinks=True, ignore=skipped)
    shutil.copy(ROOT / "tests/fixtures/waits.py", root)


def booted(arch, image, root, processors=1):
    shutil.copytree(image, root, symlinks=True)
    for each in {arch, "armhf"}:
        add_build(each, root)
    if arch == "armhf":
        add_python(root)
    return started(arch, root, CPUS=str(processors))


@contextlib.contextmanager
def started(arch, root, **settings):
    with subprocess.Popen(
        [ROOT / "scripts/arm-vm", arch, root],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | settings,
    ) as process:
        try:
            yield Guest(arch, process)
        finally:
            process.kill()
