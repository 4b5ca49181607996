"""LiteRT and ONNX models against stored registries: reports, bad files and limits."""

import json

import pytest
from support.harness import FIXTURES, graphtop, ids
from support.models import GOLDEN, MODELS, kernels

from graphtop.test_kernels import field

CORPUS = FIXTURES.parent / "fuzz/corpus"
LITERT, ONNX = MODELS / "registry-1-litert.json", MODELS / "registry-1-onnx.json"
EVERYTHING, HALF = CORPUS / "litert/everything.tflite", CORPUS / "onnx/half.onnx"


def node(op, source, result, domain=b"", number=1):
    return field(number, field(1, source) + field(2, result) + field(4, op) + field(7, domain))


def onnx_model(nodes, more=b"", kind=b"\x08\x01"):
    ports = field(11, field(1, b"x") + field(2, field(1, kind))) + field(12, field(1, b"y"))
    return b"\x08\x08" + field(7, nodes + ports) + field(8, b"\x10\x11") + more


def function(name, *nodes):
    ports = field(4, b"x") + field(5, b"y")
    return (
        b"\xca\x01" + field(1, field(1, name) + field(10, b"local") + ports + b"".join(nodes))[1:]
    )


@pytest.fixture
def check(tmp_path):
    def run(contents, name="m.onnx", registry=ONNX):
        (tmp_path / name).write_bytes(contents)
        return graphtop("kernels", tmp_path / name, "--registry", registry)

    return run


def test_every_failing_litert_node_is_named_with_its_fix():
    report = kernels(EVERYTHING, "--registry", LITERT)
    advice = {finding["op"]: finding["advice"] for finding in report["findings"]}
    assert "TensorFlow 2.17 or later" in advice["FULLY_CONNECTED"]
    assert "per_channel_quantization_for_dense_layers" in advice["FULLY_CONNECTED"]
    assert "Flex delegate" in advice["FlexErf"]
    assert "libedgetpu" in advice["edgetpu-custom-op"]
    relus = [(each["function"], each["chosen"]) for each in report["nodes"] if each["op"] == "RELU"]
    assert relus == [(None, "CPU version=1-3"), ("other", None)]


def test_a_delegate_leaves_custom_ops_open(tmp_path):
    registry = tmp_path / "registry"
    registry.write_text(json.dumps(dict(json.loads(LITERT.read_text()), plugins=["libmine.so"])))
    assert kernels(CORPUS / "litert/custom.tflite", "--registry", registry)["status"] == 4


def test_casts_are_inserted_only_around_a_run_of_nodes():
    report = kernels(HALF, "--registry", ONNX)
    casts = [
        (each["introduced_from"], each["remark"])
        for each in report["nodes"]
        if each["op"] == "Cast"
    ]
    assert (report["status"], casts) == (
        0,
        [(["x"], "float16 to float"), (["y"], "float to float16")],
    )


def test_providers_are_taken_in_order_and_the_cpu_last(tmp_path):
    assert ids(kernels(HALF, "--registry", ONNX, "--device=CUDA")) == ["device-absent"]
    assert kernels(HALF, "--registry", ONNX, "--device=AzureExecutionProvider")["status"] == 4
    document = json.loads(ONNX.read_text())
    document["devices"].append("CUDA")
    (relu,) = [op for op in document["ops"] if op["name"] == "Relu"]
    relu["kernels"].append({"device": "CUDA", "constraints": {"opset": "17", "T": "float16"}})
    (tmp_path / "gpu").write_text(json.dumps(document))
    for words, first in ([], "CPU"), (["--device=CUDAExecutionProvider"], "CUDA"):
        nodes = kernels(HALF, "--registry", tmp_path / "gpu", *words)["nodes"]
        assert [each["device"] for each in nodes if each["op"] != "Cast"] == [first, "CPU", "CPU"]


def test_a_saved_registry_does_not_promise_that_a_model_runs(check):
    text = check(onnx_model(node(b"Relu", b"x", b"y"))).stdout
    assert text.startswith("NO KERNEL IS MISSING")
    assert "Not known: whether the runtime accepts the model's shapes" in text


def test_an_unknown_type_is_a_gap(check):
    assert check(onnx_model(node(b"Relu", b"x", b"y"))).returncode == 0
    assert check(onnx_model(node(b"Relu", b"x", b"y"), kind=b"")).returncode == 4


def test_a_registry_of_another_format_is_refused():
    for model, registry, words in (HALF, GOLDEN, "onnxruntime"), (EVERYTHING, ONNX, "litert"):
        done = graphtop("kernels", model, "--registry", registry)
        assert (done.returncode, f"--framework {words}" in done.stderr) == (3, True)
    assert graphtop("registry", "--diff", LITERT, ONNX).returncode == 3
    assert graphtop("kernels", HALF, "--registry", ONNX, "--fetch=y").returncode == 2


@pytest.mark.parametrize("path, registry", [(EVERYTHING, LITERT), (HALF, ONNX)])
def test_a_truncated_model_is_called_that(check, path, registry):
    whole = path.read_bytes()
    for tenths in range(1, 10):
        done = check(whole[: len(whole) * tenths // 10 - 1], path.name, registry)
        assert (done.returncode, "truncated" in done.stderr) == (3, True), done.stderr
    done = check(b"\xff" * 16 + whole[16:], path.name, registry)
    assert (done.returncode, "damaged" in done.stderr) == (3, True), done.stderr


def call(name, source=b"x", result=b"y", number=7):
    return node(name, source, result, b"local", number)


BAD_GRAPHS = {
    'nothing produces the value "z"': onnx_model(node(b"Relu", b"z", b"y")),
    "depends on its own output": onnx_model(node(b"Relu", b"a", b"y") + node(b"Relu", b"y", b"a")),
    "two nodes produce": onnx_model(node(b"Relu", b"x", b"y") * 2),
    "functions call themselves": onnx_model(call(b"f", number=1), function(b"f", call(b"f"))),
    "with each call of a function": onnx_model(
        call(b"f0", number=1),
        b"".join(
            function(b"f%d" % i, call(b"f%d" % (i + 1), result=b"a" * 999), call(b"f%d" % (i + 1)))
            for i in range(40)
        ),
    ),
}


@pytest.mark.parametrize("complaint", BAD_GRAPHS)
def test_a_bad_graph_is_refused(check, complaint):
    done = check(BAD_GRAPHS[complaint])
    assert (done.returncode, complaint in done.stderr) == (3, True), done.stderr


def test_a_long_chain_may_come_in_reverse(check):
    names = [b"y", *(b"v%d" % i for i in range(50_000)), b"x"]
    nodes = b"".join(node(b"Relu", source, result) for result, source in zip(names, names[1:]))
    assert "50001 nodes" in check(onnx_model(nodes)).stdout
