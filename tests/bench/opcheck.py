"""opcheck beside `ldd -r` on a good plugin, and beside importing and loading on a broken one."""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

OP = """#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"
using namespace tensorflow;
REGISTER_OP("Sample").Input("x: float").Output("y: float");
struct Sample : OpKernel {
    using OpKernel::OpKernel;
    void Compute(OpKernelContext *context) override { context->set_output(0, context->input(0)); }
};
REGISTER_KERNEL_BUILDER(Name("Sample").Device(DEVICE_CPU), Sample);
"""
# A symbol that is nowhere is the worst case: every symbol table and system library is searched.
LACKING = 'extern "C" int gone(); int f() { return gone(); }'


def measure(commands, directory):
    """The mean processor milliseconds of each, which other work on the machine changes little."""
    results = directory / "times.json"
    options = ["-N", "-i", "--warmup=1", "--min-runs=5", f"--export-json={results}"]
    subprocess.run(["hyperfine", *options, *commands], check=True, capture_output=True)
    runs = json.loads(results.read_text())["results"]
    return [(run["user"] + run["system"]) * 1000 for run in runs]


def peak_mib(command):
    done = subprocess.run(["time", "-f%M", *shlex.split(command)], capture_output=True, text=True)
    return int(done.stderr.split()[-1]) / 1024


def main(opcheck, python, directory):
    package = next(Path(python).parents[1].glob("lib/python3*/site-packages/tensorflow"))
    compiler = ["g++", "-w", "-std=c++17", "-DNDEBUG", "-shared", "-fPIC", f"-I{package}/include"]
    link = [f"-L{package}", "-l:libtensorflow_framework.so.2"]
    print(f"{'plugin':16}{'opcheck':>10}{'peak':>10}{'peer':>11}  ratio")
    for name, source, flags in [
        ("good", OP, []),
        ("old ABI", OP, ["-D_GLIBCXX_USE_CXX11_ABI=0"]),
        ("object lacking", OP + LACKING, []),
    ]:
        plugin = directory / "plugin.so"
        command = [*compiler, *flags, "-xc++", "-", "-o", plugin, *link]
        subprocess.run(command, input=source, text=True, check=True)
        ours = f"{opcheck} --against {python} {plugin}"
        assert subprocess.run(shlex.split(ours), capture_output=True).returncode == (name != "good")
        peer = f"""{python} -c 'import tensorflow as tf; tf.load_op_library("{plugin}")'"""
        if name == "good":
            peer = f"env LD_LIBRARY_PATH={package} ldd -r {plugin}"
        our_ms, peer_ms = measure([ours, peer], directory)
        print(
            f"{name:16}{our_ms:7.1f} ms{peak_mib(ours):6.0f} MiB{peer_ms:8.0f} ms"
            f"{peer_ms / our_ms:6.1f}x  {'ldd -r' if name == 'good' else 'import and load'}"
        )


with tempfile.TemporaryDirectory() as scratch:
    main(sys.argv[1], sys.argv[2], Path(scratch))
