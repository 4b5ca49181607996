#!/usr/bin/env python3
"""Check the structure that docs/architecture.md describes.

Includes point down, only ui/ prints, a framework's names stay out of the neutral folders, and no
files depend on each other in a circle.
"""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

FREESTANDING = "common/freestanding/"
LIBC_HEADERS = tuple(
    FREESTANDING + name for name in ("limits.h", "dataflow.h", "glob.h", "framework_files.h")
)
BASE = ("common/base/", *LIBC_HEADERS)
MODEL = (*BASE, "inspector/model/")
GRAPH = (*MODEL, "inspector/analyze/graph/")
VIEWS = ("common/", "inspector/kernels/", "inspector/model/", "inspector/analyze/", "ui/report/")
PROGRAM = ("common/", "ui/cli/", "ui/report/")

# The longest matching folder decides. A folder may always include its own headers.
ALLOWED: dict[str, tuple[str, ...]] = {
    FREESTANDING: (),
    FREESTANDING + "layout/": LIBC_HEADERS,
    FREESTANDING + "slots/": (*LIBC_HEADERS, FREESTANDING + "layout/peek.h"),
    FREESTANDING + "tensorflow/": (*LIBC_HEADERS, FREESTANDING + "layout/"),
    "common/base/": LIBC_HEADERS,
    "common/elf/": (*BASE, FREESTANDING + "layout/peek.h"),
    "common/process/": (*BASE, "common/elf/", FREESTANDING + "layout/"),
    "common/rootfs/": (*BASE, "common/elf/"),
    "common/installed/": (*BASE, "common/elf/", "common/rootfs/"),
    "runtime/": (*LIBC_HEADERS, FREESTANDING + "slots/", "graphtop/"),
    "runtime/tensorflow/": (FREESTANDING, "graphtop/", "runtime/slots.h"),
    "runtime/agent/": ("common/installed/agent.h",),
    "runtime/executor/": ("graphtop/",),
    "inspector/model/": BASE,
    "inspector/decode/": ("common/", "inspector/model/"),
    "inspector/frameworks/": ("common/", "inspector/model/", "inspector/decode/"),
    "inspector/source/": (
        "common/",
        "inspector/model/",
        "inspector/decode/",
        "inspector/frameworks/",
    ),
    "inspector/collect/": MODEL,
    "inspector/analyze/graph/": MODEL,
    "inspector/analyze/explain/": GRAPH,
    "inspector/analyze/rules/": (*GRAPH, "inspector/analyze/explain/"),
    "inspector/analyze/": MODEL,
    "inspector/supervise/": (
        "common/",
        "inspector/model/",
        "inspector/source/",
        "inspector/analyze/diagnosis.h",
    ),
    "inspector/kernels/": ("common/", "inspector/model/"),
    "symbolcheck/loader/": ("common/",),
    "symbolcheck/causes/": ("common/", "symbolcheck/loader/"),
    "symbolcheck/imports/": ("common/", "symbolcheck/loader/", "symbolcheck/causes/"),
    "symbolcheck/board/": ("common/", "symbolcheck/"),
    "alignment/": ("common/",),
    "preflight/": ("common/", "alignment/", "inspector/kernels/", "symbolcheck/"),
    "ui/report/": BASE,
    "ui/cli/": ("common/", "ui/report/"),
    "ui/aligntrap/": (*PROGRAM, "alignment/"),
    "ui/boardcheck/": (*PROGRAM, "preflight/", "symbolcheck/board/"),
    "ui/opcheck/": (*PROGRAM, "preflight/", "symbolcheck/"),
    "ui/graphtop/": (*PROGRAM, "inspector/"),
    "ui/graphtop/panes/": (*VIEWS, "ui/graphtop/view/"),
    "ui/graphtop/view/": (*VIEWS, "inspector/supervise/run_outcome.h"),
}
PRINTS_OR_EXITS = re.compile(r"\b(printf|fprintf|puts|fputs|g_print|g_printerr|exit)\s*\(")
INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)

# Only a framework's own folder, and the tools for its files and models, may use its names.
NEUTRAL = re.compile(
    r"common/(base|elf|process|rootfs)/"
    r"|inspector/(?!frameworks/\w+/|kernels/)"
    r"|ui/(cli|report)/"
    r"|ui/graphtop/(?!(view/)?(kernels|registry|runtime_options)\.)"
)
FRAMEWORK_NAME = re.compile(
    r"(?i:tensorflow|keras|torch|jax)|\b(?:[Tt][Ff]E?[_.]\w+|gt_tf_\w+|tsl|xla|c10d?|Eigen)\b"
    r"|/(?:job|task|replica|device):|Master\w*::|DirectSession|ConfigProto|py_func|\w+Hook\b"
    r'|steps_per_epoch|inter[_-]op|DataLoader|"(?:Identity|ControlTrigger|ps|chief|evaluator)"'
)

TOKEN = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
DEFINITION = re.compile(
    r"^(?!static|extern|typedef)(?:\w[\w *]*[ *])?((?:gt|ex)_\w+)(?:\([^;{]*\)\n\{|(?:\[\w*\])* =)",
    re.MULTILINE,
)


def without_comments(source: str) -> str:
    return TOKEN.sub(lambda match: " " if match[0].startswith("/") else match[0], source)


def violations(path: str, source: str) -> list[str]:
    layer = max((folder for folder in ALLOWED if path.startswith(folder)), key=len, default=None)
    if layer is None:
        return [f"{path}: belongs to no layer"]
    found = [
        f"{path}: {layer} must not include {header}"
        for header in INCLUDE.findall(source)
        if "/" in header and (".." in header or not header.startswith((layer, *ALLOWED[layer])))
    ]
    if not path.startswith(("ui/", "runtime/executor/example/")):
        found += [f"{path}: only ui/ may call {call}" for call in PRINTS_OR_EXITS.findall(source)]
    if NEUTRAL.match(path):
        names = sorted(set(FRAMEWORK_NAME.findall(without_comments(source))))
        found += [f"{path}: {name} belongs in its framework's folder" for name in names]
    return found


def circle(sources: dict[str, str]) -> list[str]:
    """One circle among the files, by the names that they define and the headers they include."""
    code = {path: TOKEN.sub(" ", text) for path, text in sources.items() if path.endswith(".c")}
    owners = {name: path for path, text in code.items() for name in DEFINITION.findall(text)}
    needs = {path: set(INCLUDE.findall(text)) for path, text in sources.items()}
    for path, text in code.items():
        names = re.findall(r"(?<!struct )(?<!enum )\b(?:gt|ex)_\w+", text)
        needs[path] |= {owners[name] for name in names if name in owners} - {path}
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        return ["a circle: " + " needs ".join(reversed(error.args[1]))]
    return []


def main(root: Path) -> int:
    tops = sorted({folder.split("/")[0] for folder in ALLOWED})
    files = [file for top in tops for file in sorted((root / top).rglob("*.[ch]"))]
    sources = {str(file.relative_to(root)): file.read_text() for file in files}
    found = [line for path, text in sources.items() for line in violations(path, text)]
    found += circle(sources)
    print("\n".join(found) or f"{len(files)} files keep to their layers")
    return 1 if found or not files else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
