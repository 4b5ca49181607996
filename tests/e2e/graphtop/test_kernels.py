"""`graphtop kernels` without TensorFlow: text models on the golden registry, and the executor."""

import json
import os
import re
import resource

import pytest
from support.harness import ROOT, eventually, example, graphtop, ids, native
from support.models import GOLDEN, kernels


def node(name, op, *inputs, device="", **attributes):
    """An attribute is the text of an AttrValue, or a data type."""
    values = {key: f"type: {v}" if v.startswith("DT_") else v for key, v in attributes.items()}
    fields = [f'name: "{name}"', f'op: "{op}"', f'device: "{device}"']
    fields += [f'input: "{each}"' for each in inputs]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in values.items()]
    return "node {\n  " + "\n  ".join(fields) + "\n}\n"


def function(name, *nodes):
    """Its result is that of a node named y."""
    signature = f'name: "{name}" input_arg {{ name: "x" }} output_arg {{ name: "out" }}'
    body = "".join(nodes).replace("node {", "node_def {")
    result = 'ret { key: "out" value: "y:out:0" }'
    return f"library {{ function {{ signature {{ {signature} }} {body} {result} }} }}\n"


def call(name, callee):
    types = "list { type: DT_FLOAT }"
    return node(
        name, "PartitionedCall", "x", Tin=types, Tout=types, f=f'func {{ name: "{callee}" }}'
    )


def unary(op="Relu", T="DT_FLOAT", name="y", **more):
    return node(name, op, "x", T=T, **more)


X = node("x", "Placeholder", dtype="DT_FLOAT")
NO_KERNEL = unary("Reciprocal", "DT_INT32")
CONVOLUTION = (
    X
    + node("conv", "Conv2D", "x", "x", T="DT_FLOAT", strides="list { }", padding='s: "SAME"')
    + node("bias", "BiasAdd", "conv", "x", T="DT_FLOAT")
    + node("y", "Relu", "bias", T="DT_FLOAT")
)


@pytest.fixture
def model(tmp_path):
    def write(contents, name="model"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    return write


@pytest.fixture
def check(model):
    return lambda text, *words, on=GOLDEN: kernels(model(text), "--registry", on, *words)


@pytest.fixture
def edited(model):
    """The golden registry, with other kernels for some ops and other values in its header."""

    def write(kernels_of, **header):
        document = json.loads(GOLDEN.read_text()) | header
        for op in document["ops"]:
            op["kernels"] = kernels_of.get(op["name"], op["kernels"])
        return model(json.dumps(document), "registry")

    return write


def quantized(out_type):
    return node("y", "QuantizedRelu", "x", Tinput="DT_QINT32", **out_type)


def of_version(number):
    return unary("BatchMatrixDiag") + f"versions {{ producer: {number} }}"


def nested(body):
    return call("y", "outer") + function("outer", call("y", "inner")) + function("inner", body)


# The finding, something that it must say, a model that has the fault and one that does not.
FAULTS = [
    ("kernel-missing", "T fails: it is int32", NO_KERNEL, unary("Reciprocal")),
    ("kernel-missing", "not this combination", quantized({}), quantized({"out_type": "DT_QINT32"})),
    ("kernel-missing", "_kernel fails", unary(_kernel='s: "fast"'), unary(_kernel='s: ""')),
    ("kernel-missing", "In function inner", nested(NO_KERNEL), nested(unary())),
    ("op-not-registered", "tensorflow-text", unary("SentencepieceOp"), unary()),
    ("op-not-registered", "custom op", unary("Mine"), unary("Mine") + function("Mine", unary())),
    ("op-removed", "Use MatrixDiag", of_version(14), of_version(13)),
    ("function-missing", "gone", call("y", "gone"), call("y", "f") + function("f", unary())),
    ("attr-unknown", "leak=true", unary(leak="b: true"), unary(_note="b: true")),
    ("attr-missing", "attribute T", node("y", "Relu", "x"), unary("BiasAdd")),
    ("attr-value-not-allowed", "allows float|", unary(T="DT_STRING"), unary(T="DT_HALF")),
    ("attr-value-not-allowed", "at least 1", unary("AddN", N="i: 0"), unary("AddN", N="i: 1")),
    ("device-absent", "has CPU:0", unary(device="/gpu:0"), unary(device="/cpu:0")),
]


@pytest.mark.parametrize("cause, said, faulty, healthy", FAULTS, ids=[row[1] for row in FAULTS])
def test_each_fault_is_explained_and_its_twin_is_quiet(check, cause, said, faulty, healthy):
    report, twin = check(X + faulty), check(X + healthy)
    assert (report["status"], ids(report), report["findings"][0]["nodes"]) == (1, [cause], ["y"])
    assert said in json.dumps(report["findings"]) and report["findings"][0]["advice"]
    assert (twin["status"], twin["findings"]) == (0, [])


def test_a_tie_is_an_error_and_a_priority_breaks_it(check, edited):
    cpu, default = {"device": "CPU"}, {"device": "DEFAULT", "priority": 9}
    assert ids(check(X + unary(), on=edited({"Relu": [cpu, cpu]}))) == ["kernel-ambiguous"]
    for offered, chosen in (
        ([cpu, cpu, cpu | {"priority": 1}], "CPU priority 1"),
        ([default, cpu], "CPU"),
        ([default, {"device": "GPU"}], "DEFAULT priority 9"),
    ):
        assert check(X + unary(), on=edited({"Relu": offered}))["nodes"][1]["chosen"] == chosen


def test_a_priority_breaks_no_tie_of_default_kernels_but_does_choose_the_device(check, edited):
    defaults = [{"device": "DEFAULT"}, {"device": "DEFAULT", "priority": 1}]
    assert ids(check(X + unary(), on=edited({"Relu": defaults}))) == ["kernel-ambiguous"]
    for priority, device in (0, "GPU"), (1, "CPU"):
        offered = [{"device": "CPU", "priority": priority}, {"device": "GPU"}]
        registry = edited({"Relu": offered}, devices=["CPU:0", "GPU:0"])
        assert check(X + unary(), on=registry)["nodes"][1]["device"] == device


def test_a_fused_op_that_has_no_kernel_leads_the_report(check, edited, model):
    reduced = edited({"_FusedConv2D": []})
    report = check(CONVOLUTION, on=reduced)
    assert ids(report) == ["kernel-missing-after-rewrite"]
    assert report["findings"][0]["nodes"] == ["conv", "bias", "y"]
    assert report["nodes"][-1]["introduced_from"] == ["conv", "bias", "y"]
    lines = graphtop("kernels", model(CONVOLUTION), "--registry", reduced).stdout.splitlines()
    assert lines[0].startswith("WILL NOT RUN on TensorFlow 1.15.5: no CPU kernel for _FusedConv2D")
    header = next(i for i, line in enumerate(lines) if "REGISTERED" in line)
    assert lines[header + 1].split()[:2] == ["!", "_FusedConv2D"]
    assert check(CONVOLUTION)["status"] == 0
    assert check(CONVOLUTION, "--fetch=conv", "--fetch=y", on=reduced)["status"] == 0


@pytest.mark.parametrize(
    "contents, is_fused",
    [
        ("float_val: 0.0 float_val: 0", False),
        ("float_val: [0, 0.5, 1]", True),
        (r'tensor_content: "\000\000" "\0\x00"', False),
        (r'tensor_content: "\000\000\0000"', True),
    ],
)
def test_a_bias_of_zeros_is_not_fused(check, contents, is_fused):
    bias = node("b", "Const", dtype="DT_FLOAT", value=f"tensor {{ {contents} }}")
    report = check(bias + CONVOLUTION.replace('"conv"\n  input: "x"', '"conv" input: "b"'))
    assert (report["nodes"][-1]["op"] == "_FusedConv2D") == is_fused


def test_all_lists_every_kernel_and_names_stay_text(model):
    path = model(X + unary(name=r"\033[2J\377"))
    text = graphtop("kernels", "--all", path, "--registry", GOLDEN).stdout
    assert "> CPU T=float  (chosen)" in text and "CPU T=int8" in text
    assert "[2J" in text and "\033" not in text
    assert kernels(path, "--registry", GOLDEN)["nodes"][1]["name"].startswith("\033[2J")


def test_fetches_and_feeds_narrow_the_question(check):
    text = X + NO_KERNEL + node("z", "Identity", "y", T="DT_INT32")
    assert check(text, "--fetch=z:0")["status"] == 1
    narrow = check(text, "--fetch=x")
    assert [node["name"] for node in narrow["nodes"]] == ["x"]
    assert (narrow["status"], narrow["findings"][0]["severity"]) == (0, "warning")
    assert check(X + unary("Mine"), "--fetch=x")["status"] == 0


def test_a_device_can_be_asked_about(check, edited):
    with_gpu = edited({}, devices=["CPU:0", "GPU:0"])
    text = X + unary() + unary("Identity", name="z")
    assert [node["device"] for node in check(text, on=with_gpu)["nodes"]] == ["GPU", "CPU", "GPU"]
    assert ids(check(text, "--device=gpu", on=with_gpu)) == ["kernel-missing"]
    assert ids(check(text, "--device=gpu")) == ["device-absent", "kernel-missing"]
    assert check(X + unary(device="/gpu:0"), "--soft-placement")["status"] == 0


def test_another_task_or_replica_is_in_a_cluster(check):
    for device in "/task:1", "/replica:1/job:localhost/cpu:0":
        assert ids(check(X + unary(device=device))) == ["device-absent"]
    assert ids(check(X + unary(device="/job:localhost/replica:0/task:0/cpu:0"))) == []


def test_what_cannot_be_known_is_a_gap(check):
    compiled = call("y", "f").replace("device:", 'attr { key: "_XlaMustCompile" value { b: 1 } } #')
    report = check(X + compiled + function("f", NO_KERNEL))
    assert (report["status"], "XLA" in report["gaps"][0]["what"]) == (4, True)


def test_a_warning_fails_only_with_strict(edited, model):
    words = model(X + unary(leak="b: true")), "--registry", edited({}, ignores_unknown_attrs=True)
    assert graphtop("kernels", *words).returncode == 0
    assert graphtop("kernels", "--strict", *words).returncode == 1


def test_a_function_that_calls_itself_is_checked_once(check):
    report = check(X + call("y", "f") + function("f", call("y", "f")))
    assert [node["name"] for node in report["nodes"] if node["function"]] == ["y"]


def test_text_as_people_save_it_reads_like_clean_text(check):
    clean = check(CONVOLUTION)
    for text in (
        "\ufeff" + CONVOLUTION.replace("\n", "\r\n"),
        "# a model {\n\n" + CONVOLUTION.replace("\n", ' # "note }\n'),
        CONVOLUTION.replace("{", ": <").replace("}", ">;").replace('"', "'").replace("\n", ""),
        CONVOLUTION.replace('"Relu"', r'"R\145" "\x6cu" unknown { deep: [1, 2] }'),
    ):
        assert check(text) == clean


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, payload, more=0):
    """A field that has a length, less its last `more` bytes."""
    return varint(number << 3 | 2) + varint(len(payload) + more) + payload


def constant(name, value, more=0):
    dtype = field(5, field(1, b"dtype") + field(2, b"\x30\x01"))
    attribute = field(5, field(1, b"value") + field(2, value, more), more)
    return field(1, field(1, name) + field(2, b"Const") + dtype + attribute, more)


def deep_value(depth):
    value = b""
    for _ in range(depth):
        value = field(10, field(2, field(2, value)))
    return value


BAD_FILES = [
    ("m.keras", b"PK\3\4....metadata.json", "a Keras"),
    ("m.h5", b"\x89HDF\r\n\x1a\n", "an HDF5 file"),
    ("m.pb", b"\x1c\0\0\0TFL3", "truncated or damaged"),
    ("m.pb", b"\x08\x07" + field(2, b"pytorch") + field(7, field(1, b"")), "it has no opset"),
    ("m.ort", b"\x14\0\0\0ORTM", "the ORT format"),
    ("m.onnx", b"ir_version: 8", "an ONNX model as text"),
    ("m.index", b"\0" * 40 + bytes.fromhex("57fb808b247547db"), "checkpoint"),
    ("m.data-00000-of-00001", b"\0\0\x80\x3f", "checkpoint"),
    ("checkpoint", b'model_checkpoint_path: "m"', "checkpoint"),
    ("m.pb", b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
    ("m.pb", b"<!DOCTYPE html>", "HTML"),
    ("m.pb", b"", "is empty"),
    ("m.pb", bytes(range(256)), "not a GraphDef"),
    ("m.pb", constant(b"c", b"") + constant(b"d", b"")[:9], "truncated at byte 45"),
    ("m.pb", constant(b"c", deep_value(2000)), r"nested more than 100 deep"),
    ("m.pbtxt", X.encode("utf-16"), "UTF-16"),
    ("m.pbtxt", X[:-2].encode(), "truncated at line 6, column 1"),
    ("m.pbtxt", b"node {" + b"a {" * 100_000, "at line 1, column 309: messages are nested"),
    ("m.pbtxt", unary(T="DT_NEW").encode(), "DT_NEW is not a value"),
    ("m.pbtxt", unary().encode(), 'the input "x", and there is no such node'),
    ("m.pbtxt", (X + X).encode(), 'two nodes are named "x"'),
]


@pytest.mark.parametrize("name, contents, complaint", BAD_FILES, ids=[r[2] for r in BAD_FILES])
def test_a_bad_file_is_named_for_what_it_is(model, name, contents, complaint):
    path = model(contents, name)
    done = graphtop("kernels", path, "--registry", GOLDEN)
    assert (done.returncode, done.stdout) == (3, "")
    assert str(path) in done.stderr and complaint in done.stderr


def test_what_is_not_there_is_refused(model, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    model(b"", "run/weights.index")
    for words, complaint in (
        ([tmp_path / "absent"], "No such file"),
        ([tmp_path / "pipe"], "not a regular file"),
        ([tmp_path], "no saved_model.pb"),
        ([tmp_path / "run/weights"], "checkpoint"),
        ([model(X), "--fetch=z"], 'no "z" to fetch'),
        ([model(X), "--signature=s"], 'no signature "s"'),
    ):
        done = graphtop("kernels", *words, "--registry", GOLDEN)
        assert (done.returncode, complaint in done.stderr) == (3, True), done.stderr


def test_tags_choose_a_graph(check):
    def graph(tags, nodes):
        return f"meta_graphs {{ meta_info_def {{ tags: {tags} }} graph_def {{ {nodes} }} }}"

    saved = graph(["train", "gpu"], X + NO_KERNEL) + graph(["serve"], X + unary())
    assert (check(saved)["status"], check(saved, "--tags=gpu,train")["status"]) == (0, 1)


@pytest.mark.parametrize("words", ["", "a b", "a --registry b --against c", "1 --fetch y"])
def test_bad_usage_gives_status_2(words):
    assert graphtop("kernels", *words.split()).returncode == 2


@pytest.mark.plain
def test_a_gigabyte_of_weights_needs_under_100_mib_of_heap(tmp_path):
    size, count, heap = 4 << 20, 256, 100 << 20
    with open(tmp_path / "frozen.pb", "wb") as file:
        for index in range(count):
            file.write(constant(b"w%d" % index, field(8, field(4, b"", size), size), size))
            file.seek(size, os.SEEK_CUR)
        file.truncate()

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (heap, heap))

    report = kernels(tmp_path / "frozen.pb", "--registry", GOLDEN, preexec_fn=limit)
    assert (report["status"], len(report["nodes"])) == (0, count)


def test_the_reference_executor_shows_its_kernels():
    with example("--steps", 10**9, "--pause-ms", 5) as pids:
        eventually(lambda: kernels("--socket-only", pids["worker0"])["nodes"])
        reports = kernels(pids["worker0"]), kernels("--socket-only", pids["worker0"])
    for report in reports:
        assert report["status"] == 0
        assert all(node["class"] in node["chosen"] for node in report["nodes"])
        assert all(node["chosen"] in node["kernels"] for node in report["nodes"])


def test_a_process_that_lacks_a_kernel_is_failing():
    with example("--fault", "missing-kernel", "--retry") as pids:
        findings = eventually(lambda: kernels(pids["worker0"])["findings"])
    assert (findings[0]["id"], findings[0]["nodes"]) == ("kernel-missing", ["residuals"])


def test_a_plugin_that_the_registry_was_saved_without_is_a_gap(model):
    with_it = model(GOLDEN.read_text().replace('"plugins":[]', '"plugins":["my.so"]'), "saved")
    for nodes, registry, status in [
        (X + unary("Mine"), GOLDEN, 4),
        (X + unary("Mine"), with_it, 1),
        (X + unary(), GOLDEN, 0),
    ]:
        report = kernels(model(nodes), "--registry", registry, "--plugin", "lib/my.so")
        assert report["status"] == status
        assert any("my.so" in gap["what"] for gap in report["gaps"]) == (status == 4)


def test_a_resaved_snapshot_is_not_taken_for_a_model(model):
    snapshot = ROOT / "tests/fixtures/snapshots/format-1.jsonl"
    assert kernels(model(b"\xef\xbb\xbf\r\n" + snapshot.read_bytes())) == kernels(snapshot)


def test_a_process_with_no_runtime_is_unknown():
    with native("counter") as process:
        report = kernels(process.pid)
    assert (report["status"], report["nodes"]) == (4, [])


def test_every_finding_and_field_is_in_the_manual(check):
    sources = [*(ROOT / "inspector/kernels").rglob("*.c"), ROOT / "ui/graphtop/view/registry.c"]
    code = "".join(path.read_text() for path in sources)
    found = set(re.findall(r'"([a-z]+(?:-[a-z]+)+)",\s*(?:GT_SEVERITY|severity|\w+->|is_)', code))
    found |= set(re.findall(r'(?:node|choice),\s*"([a-z]+(?:-[a-z]+)+)",', code))
    manual = (ROOT / "docs/kernels.md").read_text()
    assert set(re.findall(r"^\| `([a-z]+-[a-z-]+)` \|", manual, re.MULTILINE)) == found
    report, registry = check(CONVOLUTION), json.loads(GOLDEN.read_text())
    records = [report, *report["nodes"], registry, *registry["ops"]]
    records += [each for op in registry["ops"] for each in op["attrs"] + op["kernels"]]
    fields = {key for record in records for key in record} - {"status"}
    assert [name for name in fields if f"`{name}`" not in manual] == []


def test_only_nodes_that_no_signature_names_are_to_be_stripped(check):
    def evidence(*pinned):
        nodes = "".join(
            f'node {{ name: "{name}" op: "NoOp" device: "{"/gpu:0" * (name in pinned)}" }}'
            for name in ("spare", "x", "y")
        )
        ports = 'inputs { value { name: "x:0" } } outputs { value { name: "y:0" } }'
        report = check(f'graph_def {{ {nodes} }} signature_def {{ key: "s" value {{ {ports} }} }}')
        return " ".join(report["findings"][0]["evidence"])

    assert "No output needs" in evidence("spare")
    for pinned in ["x"], ["y"], ["spare", "x", "y"]:
        assert "No output needs" not in evidence(*pinned)
