"""kernels.py GRAPHTOP: checking a model with a saved registry, beside TensorFlow loading it."""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
ROUNDS = 7
MIB = 1 << 20


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def load_in_session(path):
    with tf.Graph().as_default(), v1.Session() as session:
        v1.saved_model.load(session, ["serve"], path)


def compare_speed(check, path):
    tf.keras.applications.ResNet50(weights=None).export(path, verbose=False)
    actions = {
        "graphtop kernels": lambda: subprocess.run([*check, path], capture_output=True, check=True),
        "tf.saved_model.load": lambda: tf.saved_model.load(path),
        "tf.compat.v1.saved_model.load": lambda: load_in_session(path),
    }
    rounds = [[seconds(action) for action in actions.values()] for _ in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds)]
    print(f"ResNet-50, median of {ROUNDS}; TensorFlow {tf.__version__} is already imported")
    for name, median in zip(actions, medians):
        print(f"  {name:32}{median * 1000:7.0f} ms{median / medians[0]:7.1f}x")


def write_frozen(path):
    """Graphs can be joined by joining their bytes."""
    weights = tf.make_tensor_proto(np.random.default_rng(0).random(MIB, np.float32))
    attributes = {"dtype": v1.AttrValue(type=weights.dtype), "value": v1.AttrValue(tensor=weights)}
    with open(path, "wb") as file:
        for index in range(256):
            node = v1.NodeDef(name=f"weights_{index}", op="Const", attr=attributes)
            file.write(v1.GraphDef(node=[node]).SerializeToString())


def find_heap(check, path):
    def fits(mib):
        def limit():
            resource.setrlimit(resource.RLIMIT_DATA, (mib * MIB, mib * MIB))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

        return subprocess.run([*check, path], capture_output=True, preexec_fn=limit).returncode == 0

    write_frozen(path)
    least = next(mib for mib in range(1, 4096) if fits(mib))
    print(f"A frozen graph of {path.stat().st_size // MIB} MiB needs {least} MiB of RLIMIT_DATA")


def main(graphtop):
    with tempfile.TemporaryDirectory() as folder:
        registry = Path(folder, "registry")
        dump = [graphtop, "registry", "--against", sys.executable, "-o", registry]
        subprocess.run(dump, check=True)
        check = [graphtop, "kernels", "--registry", registry]
        compare_speed(check, str(Path(folder, "resnet")))
        find_heap(check, Path(folder, "frozen.pb"))


if __name__ == "__main__":
    main(*sys.argv[1:])
