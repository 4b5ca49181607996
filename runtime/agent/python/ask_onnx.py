"""ONNX Runtime lists its schemas and kernels. Its limits and functions are found by trying."""

from __future__ import annotations

import importlib
import re
import struct
from collections import defaultdict
from typing import Any

from ask import choices, failure, isolated

OPEN_ENDED, MOST_VERSIONS = 2**31 - 1, 100
DOMAINS = "", "ai.onnx.ml", "ai.onnx.training", "ai.onnx.preview.training", "ai.onnx.preview"


def field(number: int, value: int | str | bytes) -> bytes:
    def varint(n: int) -> bytes:
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    content = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(content)) + content


def graph(
    op: str, domain: str, inputs: list[bytes], outputs: list[bytes], attributes: bytes
) -> bytes:
    """A GraphProto of one node, whose inputs and outputs have these TypeProtos, or none."""
    node, ports = field(4, op) + field(7, domain) + attributes, b""
    for side, kinds in (1, inputs), (2, outputs):
        for i, kind in enumerate(kinds):
            name = f"{op}_{side}_{i}"
            node += field(side, name)
            ports += field(10 + side, field(1, name) + (field(2, kind) if kind else b""))
    return field(1, node) + field(2, "probe") + ports


def attribute(name: str, kind: int, value: bytes) -> bytes:
    return field(5, field(1, name) + field(20, kind) + value)


def model(body: bytes, ir_version: int, opsets: dict[str, int]) -> bytes:
    imports = [field(8, field(1, domain) + field(2, n)) for domain, n in opsets.items()]
    return field(1, ir_version) + field(7, body) + b"".join(imports)


ONE, FLOAT = struct.pack("<f", 1), field(1, field(1, 1))

# A value for a required attribute, by its AttributeType.
VALUES = {
    1: b"\x15" + ONE,
    2: field(3, 1),
    3: field(4, "a"),
    5: field(6, graph("Identity", "", [FLOAT], [FLOAT], b"")),
    6: field(7, ONE),
    7: field(8, 1),
    8: field(9, "a"),
}


def plain(kind: str) -> str:
    """Schemas and kernels spell types differently. Both become float or seq(map(string,float))."""
    return re.sub(r"\btensor\((\w+)\)", r"\1", kind).replace(" ", "")


def full_name(domain: str, op: str) -> str:
    return f"{domain}:{op}" if domain else op


def allowed_types(schema: Any) -> dict[str, list[str]]:
    return {
        t.type_param_str: sorted(map(plain, t.allowed_type_strs)) for t in schema.type_constraints
    }


def describe(schema: Any) -> dict[str, Any]:
    def ports(formals: Any) -> list[Any]:
        return [[each.name, plain(each.typeStr), each.isHomogeneous] for each in formals]

    return {
        "since": schema.since_version,
        "deprecated": schema.deprecated,
        "inputs": ports(schema.inputs),
        "outputs": ports(schema.outputs),
        "input_count": [schema.min_input, schema.max_input],
        "types": {name: choices(kinds) for name, kinds in allowed_types(schema).items()},
        "attrs": {name: each.required for name, each in sorted(schema.attributes.items())},
    }


def kernel_json(kernel: Any, spans: list[tuple[Any, range]]) -> dict[str, Any]:
    """An open-ended kernel serves only the schema at which it starts."""
    first, last = kernel.version_range
    last = first if last == OPEN_ENDED else last
    opsets = [n for schema, span in spans if first <= schema.since_version <= last for n in span]
    types = {
        name: choices(map(plain, kinds)) for name, kinds in sorted(kernel.type_constraints.items())
    }
    device = kernel.provider.replace("ExecutionProvider", "").upper()
    return {"device": device, "constraints": {"opset": choices(opsets), **types}}


class Runtime:
    def __init__(self, request: dict[str, Any]) -> None:
        self.request = request
        self.api = importlib.import_module("onnxruntime")
        self.api.disable_telemetry_events()
        self.api.set_default_logger_severity(4)
        self.state = importlib.import_module("onnxruntime.capi.onnxruntime_pybind11_state")
        self.providers = {
            name.replace("ExecutionProvider", "").upper(): name
            for name in self.api.get_available_providers()
        }
        self.options = self.api.SessionOptions()
        self.options.intra_op_num_threads = 1
        for path in request["plugins"]:
            self.options.register_custom_ops_library(path)
        self.ir_version, self.opsets = 3, {"": 7}

    def load(self, source: str | bytes, devices: list[str] | None = None) -> Any:
        asked = devices or self.request["devices"]
        providers = [self.providers[name] for name in asked if name in self.providers]
        return self.api.InferenceSession(
            source, self.options, providers=providers or [self.providers["CPU"]]
        )

    def refusal(self, body: bytes, ir_version: int, opsets: dict[str, int]) -> str:
        return failure(self.load, model(body, ir_version, opsets), ["CPU"])

    def find_limits(self) -> None:
        # A graph whose input is its output needs no kernel, so a reduced build loads it too.
        port = field(1, "x") + field(2, self.type_proto("float"))
        body = field(2, "probe") + field(11, port) + field(12, port)
        problem = self.refusal(body, 3, {"": 7})
        if problem:
            raise RuntimeError(f"it does not load even an empty model: {problem}")
        while self.ir_version < MOST_VERSIONS and not self.refusal(
            body, self.ir_version + 1, {"": 7}
        ):
            self.ir_version += 1
        for domain in DOMAINS:
            if self.refusal(body, 3, {"": 7, domain: MOST_VERSIONS}):
                last = 0 if domain else 7
                while not self.refusal(body, 3, {"": 7, domain: last + 1}):
                    last += 1
                self.opsets[domain] = last
            elif not domain:
                schemas = self.state.get_all_operator_schema()
                self.opsets[""] = max(each.since_version for each in schemas if not each.domain)

    def type_proto(self, kind: str) -> bytes:
        if kind.startswith("seq("):
            return field(4, field(1, self.type_proto(kind[4:-1])))
        return field(1, field(1, self.request["types"].index(kind)))

    def attempt(self, schema: Any, opset: int, bound: dict[str, str]) -> str:
        """A function's body may grow with its optional inputs, so those are tried too."""
        problem = self.attempt_with(schema, opset, bound, schema.min_input)
        if (
            problem
            or len(schema.inputs) <= schema.min_input
            or any(e.typeStr not in bound for e in schema.inputs)
        ):
            return problem
        problem = self.attempt_with(schema, opset, bound, len(schema.inputs))
        return problem if re.search("NOT_IMPLEMENTED|Type Error", problem) else ""

    def attempt_with(self, schema: Any, opset: int, bound: dict[str, str], count: int) -> str:
        formals = [schema.inputs[min(i, len(schema.inputs) - 1)] for i in range(count)]
        inputs = [
            self.type_proto(bound.get(each.typeStr) or plain(each.typeStr)) for each in formals
        ]
        attributes = b"".join(
            attribute(name, int(each.type), VALUES.get(int(each.type), b""))
            for name, each in schema.attributes.items()
            if each.required
        )
        results = [bound.get(each.typeStr) for each in schema.outputs[: max(schema.min_output, 1)]]
        outputs = [self.type_proto(kind) if kind else b"" for kind in results]
        body = graph(schema.name, schema.domain, inputs, outputs, attributes)
        return self.refusal(body, self.ir_version, {"": self.opsets[""], schema.domain: opset})

    def expansions(self, task: tuple[Any, range, list[dict[str, str]]]) -> list[Any] | None:
        """Where a node without a kernel loads all the same, since the op is also a function.

        Returns constraints like a kernel's, or None if the attempts failed for another reason.
        """
        schema, span, kernels = task
        # The runtime has no complex tensors, and says so before it looks for a kernel.
        known = [kind for kind in self.request["types"] if not kind.startswith("complex")]
        used = {each.typeStr for each in schema.inputs[: schema.min_input]}
        kinds = {
            name: [k for k in allowed if re.sub(r"^seq\((.*)\)$", r"\1", k) in known]
            for name, allowed in allowed_types(schema).items()
            if name in used
        }
        if not all(kinds.values()):
            return []
        usual = ["float", "seq(float)", "int64", "uint8"]
        base = {name: next(k for k in [*usual, *each] if k in each) for name, each in kinds.items()}
        variants = [base] + [
            {**base, name: k} for name in kinds for k in kinds[name] if k != "float16"
        ]
        kernels = [each for each in kernels if str(span[-1]) in each["opset"].split("|")]
        lacking = [
            bound
            for bound in variants
            if not any(
                all(k in each.get(name, k).split("|") for name, k in bound.items())
                for each in kernels
            )
        ]
        if not lacking:
            return []
        # A function's body may suit only the first opset or only the last.
        problems = [self.attempt(schema, opset, lacking[0]) for opset in {span[0], span[-1]}]
        if all(
            re.search(rf"implementation for (the node .*)?\b{schema.name}\(", p) for p in problems
        ):
            return []
        opsets = defaultdict(list)
        for opset in span:
            loading = tuple(
                (
                    name,
                    choices(k for k in each if not self.attempt(schema, opset, {**base, name: k})),
                )
                for name, each in kinds.items()
            )
            if all(value for _, value in loading):
                opsets[loading].append(opset)
        if not opsets and not any("NOT_IMPLEMENTED" in problem for problem in problems):
            return None
        return [{"opset": choices(each), **dict(types)} for types, each in opsets.items()]

    def lacks_locale(self, case: str) -> bool:
        """StringNormalizer needs the system's en_US.UTF-8 for attributes that vary by release."""
        action, is_sensitive, has_stopwords = case.split()
        attributes = attribute("case_change_action", 3, field(4, action))
        attributes += attribute("is_case_sensitive", 2, field(3, int(is_sensitive)))
        attributes += attribute("stopwords", 8, field(9, "a")) * int(has_stopwords)
        body = graph("StringNormalizer", "", [self.type_proto("string")], [b""], attributes)
        content, feeds = model(body, 5, {"": 10}), {"StringNormalizer_1_0": ["B"]}
        return "locale" in failure(lambda: self.load(content, ["CPU"]).run(None, feeds))

    def spans(self, schemas: list[Any]) -> list[tuple[Any, range]]:
        """Each version of an op, with the opsets in which it holds."""
        schemas.sort(key=lambda schema: schema.since_version)
        last = self.opsets.get(schemas[0].domain, schemas[-1].since_version)
        ends = [min(each.since_version, last + 1) for each in schemas[1:]] + [last + 1]
        return [(each, range(each.since_version, end)) for each, end in zip(schemas, ends)]

    def registry(self) -> dict[str, Any]:
        self.find_limits()
        wanted, schemas, kernels = self.request["ops"], defaultdict(list), defaultdict(list)
        for schema in self.state.get_all_operator_schema():
            schemas[full_name(schema.domain, schema.name)].append(schema)
        for kernel in self.state.get_all_opkernel_def():
            kernels[full_name(kernel.domain, kernel.op_name)].append(kernel)
        ops, tasks, places = [], [], []
        for name in sorted(name for name in schemas if wanted is None or name in wanted):
            spans = self.spans(schemas[name])
            listed = [kernel_json(each, spans) for each in kernels[name]]
            described = [describe(schema) for schema, _ in spans]
            ops.append({"name": name, "schemas": described, "kernels": listed})
            on_cpu = [each["constraints"] for each in listed if each["device"] == "CPU"]
            for (schema, span), entry in zip(spans, described):
                if (
                    span
                    and not schema.deprecated
                    and not re.search("nhwc|nchwc|ml$", schema.domain)
                ):
                    tasks.append((schema, span, on_cpu))
                    places.append((entry, listed))
        for (entry, listed), found in zip(places, isolated(self.expansions, tasks)):
            if found is None:
                entry["untried"] = True
            listed += [
                {"device": "CPU", "name": "(function)", "constraints": c} for c in found or []
            ]
        cases = [f"{a} {s} {w}" for a in ("NONE", "LOWER", "UPPER") for s in (0, 1) for w in (0, 1)]
        return {
            "release": self.api.__version__,
            "devices": list(self.providers),
            "ir_version": self.ir_version,
            "opsets": self.opsets,
            "lacks_locale": choices(case for case in cases if self.lacks_locale(case)),
            "ops": ops,
        }
