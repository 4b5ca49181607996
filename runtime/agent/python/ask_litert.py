"""LiteRT lists no kernels, so it is given one tiny model for each op, version and type."""

from __future__ import annotations

import importlib
import re
import struct
from typing import Any

from ask import choices, failure, isolated

CUSTOM, CODES, VERSIONS, TYPES = 32, 320, 24, 48
QUANTIZED = {3: "UINT8", 7: "INT16", 9: "INT8"}
SCALE = 0x3C000000  # The float 1/128.
USUAL_CUSTOM_OPS = ["AudioSpectrogram", "Mfcc", "NumericVerify", "TFLite_Detection_PostProcess"]

# The flexbuffer ["Identity", NodeDef { op: "Identity" attr { key: "T" value { type: 1 } } }].
FLEX_IDENTITY = (
    b"\x08Identity\0\x13\x12\x08Identity\x2a\x07\x0a\x01T\x12\x02\x30\x01\0"
    b"\x02\x1f\x16\x14\x14\x04\x28\x01"
)


def flatbuffer(root: dict[int, Any]) -> bytes:
    """A dict is a table by field number, a list a vector, and bytes are a string.

    A tuple is a vector of one 64-bit number, as its two halves.
    """
    out = bytearray(b"\0\0\0\0TFL3")
    pending: list[tuple[int, Any]] = [(0, root)]
    for slot, value in pending:
        out += bytes(-len(out) % 4)
        items = []
        if isinstance(value, dict):
            offsets = [4 + 4 * list(value).index(i) if i in value else 0 for i in range(6)]
            out += struct.pack("<8H", 16, 4 + 4 * len(value), *offsets)
            head, items = 16, list(value.values())
        elif isinstance(value, tuple):
            out += bytes(-(len(out) + 4) % 8)
            head, items = 1, list(value)
        else:
            head, items = len(value), value if isinstance(value, list) else []
        struct.pack_into("<I", out, slot, len(out) - slot)
        out += struct.pack("<i", head) + (value + b"\0" if isinstance(value, bytes) else b"")
        for item in items:
            if not isinstance(item, int):
                pending.append((len(out), item))
            out += struct.pack("<i", item if isinstance(item, int) else 0)
    return bytes(out)


def model(codes: list[Any], operators: list[Any], tensor_type: int = 0) -> bytes:
    quantization = {4: {2: [SCALE], 3: (0, 0)}} if tensor_type in QUANTIZED else {}
    tensors = [{0: [1], 1: tensor_type, 3: name, **quantization} for name in (b"x", b"y")]
    return flatbuffer({0: 3, 1: codes, 2: [{0: tensors, 1: [0], 2: [1], 3: operators}], 4: [{}]})


class Runtime:
    def __init__(self, request: dict[str, Any]) -> None:
        self.request = request
        self.package = importlib.import_module(request["package"])
        self.is_tensorflow = request["package"] == "tensorflow"
        name = "tensorflow.lite.python" if self.is_tensorflow else request["package"]
        self.api = importlib.import_module(name + ".interpreter")
        self.delegates = [self.api.load_delegate(path) for path in request["plugins"]]

    def load(self, path: str) -> None:
        interpreter = self.api.Interpreter(model_path=path, experimental_delegates=self.delegates)
        interpreter.allocate_tensors()

    def opens(self, content: bytes) -> bool:
        return not failure(lambda: self.api.Interpreter(model_content=content))

    def versions(self, code: int) -> list[int]:
        """Every op code is looked up, even if no node uses it."""
        codes = [{0: min(code, 127), 2: version, 3: code} for version in range(1, VERSIONS)]
        return [each[2] for each in codes if self.opens(model([each], []))]

    def refused_types(self, code: int) -> list[int]:
        """The converter does not always raise a unary op's version for a quantised type."""
        codes, nodes = [{0: min(code, 127), 2: 1, 3: code}], [{0: 0, 1: [0], 2: [1]}]
        return [
            number
            for number, name in QUANTIZED.items()
            if re.search(
                rf"\b{name}\b[^.]*(unsupported|not supported)",
                self.problem(model(codes, nodes, number)),
            )
        ]

    def problem(self, content: bytes) -> str:
        return failure(lambda: self.api.Interpreter(model_content=content).allocate_tensors())

    def is_unresolved(self, name: str) -> bool:
        node = {0: 0, 1: [0], 2: [1], 5: FLEX_IDENTITY}
        content = model([{0: CUSTOM, 1: name.encode(), 2: 1, 3: CUSTOM}], [node])
        message = self.problem(content)
        return any(
            words in message for words in ("unresolved custom", "TensorFlow op", "Didn't find")
        )

    def registry(self) -> dict[str, Any]:
        if not self.opens(model([], [])):
            raise RuntimeError("it does not open even an empty model")
        wanted = self.request["ops"]
        codes = [code for code in range(CODES) if wanted is None or f"BUILTIN_{code}" in wanted]
        ops = {f"BUILTIN_{code}": self.versions(code) for code in codes if code != CUSTOM}
        codes = [code for code in codes if ops.get(f"BUILTIN_{code}")]
        refused = {
            f"BUILTIN_{c}": each
            for c, each in zip(codes, isolated(self.refused_types, codes))
            if each
        }
        own = [name[7:] for name in wanted or [] if name.startswith("CUSTOM:")]
        names = ["FlexIdentity", *sorted({*USUAL_CUSTOM_OPS, *own})]
        # An op that crashes on a made-up node is there.
        present = [
            name for name, lacks in zip(names, isolated(self.is_unresolved, names)) if not lacks
        ]
        has_flex = "FlexIdentity" in present
        if has_flex and self.is_tensorflow:
            present += ["Flex" + name for name in dir(self.package.raw_ops) if name[0].isupper()]
        ops.update({"CUSTOM:" + name: [1] for name in present})
        return {
            "release": getattr(self.package, "__version__", ""),
            "devices": ["CPU"],
            "flex": has_flex,
            "types": [number for number in range(TYPES) if self.opens(model([], [], number))],
            "ops": [
                {
                    "name": name,
                    **({"refused_types": refused[name]} if name in refused else {}),
                    "kernels": [{"device": "CPU", "constraints": {"version": choices(versions)}}],
                }
                for name, versions in ops.items()
                if versions
            ],
        }
