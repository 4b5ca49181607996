#!/usr/bin/env python3
"""Fail if a C file includes a header of a layer that it must not know."""

import re
import sys
from pathlib import Path

LIBC_HEADERS = (
    "common/freestanding/limits.h",
    "common/freestanding/dataflow.h",
    "common/freestanding/glob.h",
)

# The longest matching folder decides. A folder may always include its own headers.
ALLOWED: dict[str, tuple[str, ...]] = {
    "common/": (),
    "inspector/frameworks/": ("common/", "inspector/model/", "inspector/decode/"),
    "inspector/collect/": ("common/", "inspector/model/"),
    "inspector/supervise/": (
        "common/",
        "inspector/model/",
        "inspector/source/",
        "inspector/analyze/diagnosis.h",
    ),
    "common/freestanding/layout/": ("common/freestanding/limits.h",),
    "common/freestanding/slots/": (
        "common/freestanding/limits.h",
        "common/freestanding/layout/peek.h",
    ),
    "common/freestanding/tensorflow/": (*LIBC_HEADERS, "common/freestanding/layout/"),
    "runtime/": ("common/freestanding/limits.h", "common/freestanding/slots/", "graphtop/"),
    "runtime/tensorflow/": (
        *LIBC_HEADERS,
        "common/freestanding/layout/",
        "common/freestanding/tensorflow/",
        "graphtop/",
        "runtime/slots.h",
    ),
    "runtime/agent/": ("common/installed/agent.h",),
    "runtime/executor/": ("graphtop/",),
    "inspector/model/": ("common/",),
    "inspector/decode/": ("common/", "inspector/model/"),
    "inspector/source/": (
        "common/",
        "inspector/model/",
        "inspector/decode/",
        "inspector/frameworks/",
    ),
    "inspector/analyze/": (
        "common/base/base.h",
        "common/base/finding.h",
        "common/base/text.h",
        "inspector/model/",
    ),
    "inspector/kernels/": ("common/", "inspector/model/"),
    "symbolcheck/loader/": ("common/",),
    "symbolcheck/causes/": ("common/", "symbolcheck/loader/"),
    "symbolcheck/board/": ("common/", "symbolcheck/"),
    "preflight/": ("common/", "alignment/", "inspector/kernels/", "symbolcheck/"),
    "ui/boardcheck/": ("common/", "preflight/", "symbolcheck/board/", "ui/cli/", "ui/report/"),
    "alignment/": ("common/",),
    "ui/aligntrap/": ("common/", "alignment/", "ui/cli/", "ui/report/"),
    "ui/opcheck/": ("common/", "preflight/", "symbolcheck/", "ui/cli/", "ui/report/"),
    "ui/report/": ("common/",),
    "ui/cli/": ("common/", "ui/report/"),
    "ui/graphtop/": (
        "common/",
        "ui/cli/",
        "inspector/model/",
        "inspector/source/",
        "inspector/collect/",
        "inspector/supervise/",
        "inspector/analyze/",
        "inspector/kernels/",
        "ui/report/",
    ),
    "ui/graphtop/panes/": (
        "common/",
        "inspector/kernels/",
        "inspector/model/",
        "inspector/analyze/",
        "ui/report/",
        "ui/graphtop/view/",
    ),
    "ui/graphtop/view/": (
        "common/",
        "inspector/supervise/run_outcome.h",
        "inspector/kernels/",
        "inspector/model/",
        "inspector/analyze/",
        "ui/report/",
    ),
}
INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)
PRINTS_OR_EXITS = re.compile(r"\b(printf|fprintf|puts|fputs|g_print|g_printerr|exit)\s*\(")


def violations(path: str, source: str) -> list[str]:
    layer = max((folder for folder in ALLOWED if path.startswith(folder)), key=len, default=None)
    if layer is None:
        return [f"{path}: belongs to no layer"]
    found = [
        f"{path}: {layer} must not include {header}"
        for header in INCLUDE.findall(source)
        if ".." in header or not header.startswith((layer, *ALLOWED[layer]))
    ]
    if not path.startswith(("ui/", "runtime/executor/example/")):
        found += [f"{path}: only ui/ may call {call}" for call in PRINTS_OR_EXITS.findall(source)]
    return found


def main(root: Path) -> int:
    tops = sorted({folder.split("/")[0] for folder in ALLOWED})
    files = [file for top in tops for file in sorted((root / top).rglob("*.[ch]"))]
    found = [line for f in files for line in violations(str(f.relative_to(root)), f.read_text())]
    print("\n".join(found) or f"{len(files)} files keep to their layers")
    return 1 if found or not files else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
