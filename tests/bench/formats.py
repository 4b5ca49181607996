"""formats.py GRAPHTOP WHEEL OLD NEW [FOLDER]: ResNet-50 in each format, beside loading it.

The three are Pythons from scripts/environment. It also compares the verdicts on converted Keras
networks with two LiteRTs. FOLDER keeps those models between runs.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import HEADING, compare

MODELS = Path(__file__).parents[1] / "fixtures/models"
ROUNDS = 7

# The onnx package ships ResNet-50 with nodes that make its weights, which become real ones here.
MAKE_ONNX = """
import sys, pathlib, numpy, onnx
from onnx.numpy_helper import from_array, to_array
data = pathlib.Path(onnx.__file__).parent / "backend/test/data"
model = onnx.load(data / "light/light_resnet50.onnx")
shapes = {tensor.name: to_array(tensor) for tensor in model.graph.initializer}
for node in [node for node in model.graph.node if node.op_type == "ConstantOfShape"]:
    weights = numpy.random.default_rng(0).random(shapes[node.input[0]], numpy.float32)
    model.graph.initializer.append(from_array(weights, node.output[0]))
    model.graph.node.remove(node)
model.ir_version = 7
onnx.save(model, sys.argv[1])
"""
LOAD_SAVED = "import sys, tensorflow; tensorflow.saved_model.load(sys.argv[1])"
LOAD_ONNX = "import sys, onnxruntime; onnxruntime.InferenceSession(sys.argv[1])"
LOAD_LITERT = "import sys, {}.interpreter as i; i.Interpreter(sys.argv[1]).allocate_tensors()"


def save_registry(graphtop, python, framework, path):
    command = [graphtop, "registry", "--against", python, "--framework", framework, "-o", path]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return [graphtop, "kernels", "--registry", path], json.loads(path.read_text())["runtime"]


def compare_verdicts(check, python, paths):
    names = "\n".join(map(str, paths))
    load = [python, MODELS / "load.py"]
    errors = json.loads(subprocess.run(load, input=names, text=True, capture_output=True).stdout)
    for path, error in errors.items():
        status = subprocess.run([*check, path], capture_output=True).returncode
        assert status == bool(error), (path, status, error)
    refused = [Path(path).stem for path, error in errors.items() if error]
    print(f"  {len(errors)} converted networks: all verdicts agree; refused are {refused}")


def main(graphtop, wheel, old, new, folder):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    if not (folder / "MobileNetV2-advised.tflite").exists():
        subprocess.run([wheel, MODELS / "converted.py", folder], check=True, capture_output=True)
    subprocess.run([old, "-c", MAKE_ONNX, folder / "ResNet50.onnx"], check=True)
    os.environ["GRAPHTOP_CACHE_DIR"] = str(folder / "cache")
    print(f"{f'ResNet-50, median of {ROUNDS}':32}{HEADING}")
    for python, framework, name, load in (
        (wheel, "tensorflow", "ResNet50", LOAD_SAVED),
        (old, "litert", "ResNet50-float.tflite", LOAD_LITERT.format("tflite_runtime")),
        (new, "litert", "ResNet50-float.tflite", LOAD_LITERT.format("ai_edge_litert")),
        (old, "onnxruntime", "ResNet50.onnx", LOAD_ONNX),
        (new, "onnxruntime", "ResNet50.onnx", LOAD_ONNX),
    ):
        check, runtime = save_registry(graphtop, python, framework, folder / "registry")
        against = [graphtop, "kernels", "--against", python, folder / name]
        commands = {
            "a saved registry": [*check, folder / name],
            "--against, cached": against,
            "--against --no-cache": [*against, "--no-cache"],
            "a fresh Python loads it": [python, "-c", load, folder / name],
        }
        print(runtime)
        for how, cost in zip(commands, compare(commands.values(), ROUNDS, [0])):
            print(f"  {how:30}{cost}", flush=True)
        if framework == "litert":
            compare_verdicts(check, python, sorted(folder.glob("*.tflite")))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(*sys.argv[1:5], Path(sys.argv[5] if len(sys.argv) > 5 else scratch))
