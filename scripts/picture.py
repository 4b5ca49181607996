#!/usr/bin/env python3
"""Draw docs/tui.svg from what `scripts/demo --pytorch` shows in a terminal. Needs tmux."""

import html
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COLUMNS, ROWS = 100, 22
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.4, 18, 12
BACKGROUND, FOREGROUND = "#16181d", "#d7dae0"
PALETTE = [BACKGROUND, "#f47067", "#6bc46d", "#daaa3f", "#6cb6ff", "#dcbdfb", "#56d4dd", FOREGROUND]
BOLD, DIM, REVERSE = 1, 2, 7


def capture() -> str:
    """The screen, with its colours, once the job has hung for a few seconds."""
    with tempfile.TemporaryDirectory() as folder:

        def tmux(*words: str) -> str:
            command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{folder}/tmux", *words]
            return subprocess.check_output(
                command, text=True, env=dict(os.environ, LC_ALL="C.UTF-8")
            )

        size = "-x", str(COLUMNS), "-y", str(ROWS)
        demo = "env", "-u", "NO_COLOR", f"{ROOT}/scripts/demo", "--pytorch"
        tmux("new-session", "-d", *size, *demo, ";", "set", "status", "off")
        # If the demo fails, its session ends and the next capture raises an error.
        while "HUNG" not in tmux("capture-pane", "-p"):
            time.sleep(1)
        time.sleep(6)
        screen = tmux("capture-pane", "-p", "-e", "-N")
        tmux("send-keys", "q")
        return screen


def restyle(style: set[int], codes: str) -> set[int]:
    for code in (int(word or 0) for word in codes.split(";")):
        if code == 0:
            style = set()
        elif 30 <= code <= 49:
            style = {old for old in style if old // 10 != code // 10} | {code}
        else:
            style = style | {code}
    return style


def draw(text: str, column: int, row: int, style: set[int]) -> Iterator[str]:
    ink = next((PALETTE[code - 30] for code in style if 30 <= code <= 37), FOREGROUND)
    paper = next((PALETTE[code - 40] for code in style if 40 <= code <= 47), BACKGROUND)
    if REVERSE in style:
        ink, paper = paper, ink
    x, y, width = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT, len(text) * CELL_WIDTH
    if paper != BACKGROUND:
        box = f'x="{x:.1f}" y="{y}" width="{width + 0.5:.1f}" height="{CELL_HEIGHT}"'
        yield f'<rect {box} fill="{paper}"/>'
    look = ' font-weight="bold"' * (BOLD in style) + ' opacity="0.65"' * (DIM in style)
    # Each phrase has its own place and width, so the columns line up in any font.
    for phrase in re.finditer(r"\S+(?: \S+)*", text):
        place = f'x="{x + phrase.start() * CELL_WIDTH:.1f}" y="{y + CELL_HEIGHT - 5}"'
        length = f'textLength="{len(phrase[0]) * CELL_WIDTH:.1f}"'
        yield f'<text {place} {length} fill="{ink}"{look}>{html.escape(phrase[0])}</text>'


def picture(screen: str) -> Iterator[str]:
    width, height = round(COLUMNS * CELL_WIDTH) + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN
    size = f'width="{width}" height="{height}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}"'
    yield '  font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14">'
    yield "<title>graphtop on a PyTorch job in which one rank ran out of batches</title>"
    yield f'<rect {size} rx="8" fill="{BACKGROUND}"/>'
    style: set[int] = set()
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for codes, text in re.findall(r"\x1b\[([\d;]*)m|([^\x1b]+)", line):
            if text:
                yield from draw(text, column, row, style)
                column += len(text)
            else:
                style = restyle(style, codes)
    yield "</svg>\n"


def main() -> None:
    screen = capture()
    text = re.sub(r"\x1b\[[\d;]*m", "", screen)
    for private in socket.gethostname(), str(ROOT), str(Path.home()):
        if re.search(rf"(?<!\w){re.escape(private)}\b", text):
            sys.exit(f"picture.py: the screen shows {private}, which does not belong in the manual")
    (ROOT / "docs/tui.svg").write_text("\n".join(picture(screen)))


if __name__ == "__main__":
    main()
