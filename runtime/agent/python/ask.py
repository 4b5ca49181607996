"""Runs inside LiteRT's or ONNX Runtime's Python, 3.7 or later, which offer no C API for this.

Reads request.json from its own folder. Writes registry.json there, and for each model N.began and
then N.result, which is empty if the model loaded. kernels/formats/ask.c is the other side.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
from pathlib import Path
from typing import Any, Callable, Iterable


def failure(action: Callable[..., object], *arguments: object) -> str:
    """The runtime's message if the action fails, or else nothing."""
    try:
        action(*arguments)
    except Exception as error:  # The runtimes share no base class.
        return str(error) or type(error).__name__
    return ""


def isolated(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Map in a child, because made-up models can crash a runtime. A crash gives None."""
    todo = list(items)
    results: list[Any] = []
    while len(results) < len(todo):
        reader, writer = os.pipe()
        child = os.fork()
        if child == 0:
            try:
                with open(writer, "w") as pipe:
                    for item in todo[len(results) :]:
                        pipe.write(json.dumps(function(item)) + "\n")
                        pipe.flush()
            finally:
                os._exit(0)
        os.close(writer)
        with open(reader) as pipe:
            results += [json.loads(line) for line in pipe if line.endswith("\n")]
        os.waitpid(child, 0)
        if len(results) < len(todo):
            results.append(None)
    return results


def choices(values: Iterable[object]) -> str:
    return "|".join(map(str, values))


def main() -> None:
    folder = Path(__file__).parent
    request = json.loads((folder / "request.json").read_text(encoding="utf-8"))
    try:
        runtime = importlib.import_module("ask_" + request["framework"]).Runtime(request)
        (folder / "registry.json").write_text(json.dumps(runtime.registry()))
    except Exception as error:
        # Leave at once, or complaints from half-built objects would bury the cause.
        print(f"\n{type(error).__name__}:", *str(error).split(), file=sys.stderr, flush=True)
        os._exit(1)
    for number in range(request["models"]):
        path = os.fsdecode((folder / f"{number}.path").read_bytes())
        (folder / f"{number}.began").touch()
        (folder / f"{number}.result").write_bytes(
            failure(runtime.load, path).encode(errors="replace")
        )
    importlib.import_module("used_files")
    os._exit(0)


if __name__ == "__main__":
    main()
