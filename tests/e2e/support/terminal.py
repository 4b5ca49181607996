"""A terminal of tmux's, to type into and to read."""

import contextlib
import os
import shlex
import subprocess
import tempfile
import time

from support.harness import GRAPHTOP


class Terminal:
    def __init__(self, directory):
        self.directory = directory

    def tmux(self, *words):
        command = [
            "tmux",
            "-u",
            "-f",
            "/dev/null",
            "-S",
            f"{self.directory}/tmux",
            *map(str, words),
        ]
        variables = dict(os.environ, LC_ALL="C.UTF-8")
        return subprocess.check_output(command, text=True, env=variables)

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def until(self, condition):
        deadline = time.monotonic() + 40
        while not condition(screen := self.screen()):
            assert time.monotonic() < deadline, screen
            time.sleep(0.03)
        return screen

    def shows(self, *parts):
        return self.until(lambda screen: all(part in screen for part in parts))

    def selects(self, *parts):
        def is_selected(line):
            return line.startswith(">") and all(part in line for part in parts)

        return self.until(lambda screen: any(map(is_selected, screen.splitlines())))

    def press(self, *keys):
        for key in keys:
            self.tmux("send-keys", key)
            time.sleep(0.1 if key == "Escape" else 0)  # or it would start a sequence

    def type(self, text):
        self.tmux("send-keys", "-l", text)

    def click(self, text):
        row, line = next(pair for pair in enumerate(self.screen().splitlines()) if text in pair[1])
        x, y = line.index(text) + 1, row + 1
        if self.mode("mouse_sgr_flag") == "1":
            self.type(f"\033[<0;{x};{y}M\033[<0;{x};{y}m")
        else:
            self.type("".join(f"\033[M{button}{chr(32 + x)}{chr(32 + y)}" for button in " #"))

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def mode(self, name):
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def pid(self):
        shell = self.mode("pane_pid")
        with open(f"/proc/{shell}/task/{shell}/children") as children:
            return int(children.read())


@contextlib.contextmanager
def tui(*words, size=(80, 24), wrapper=(), **variables):
    """graphtop in a shell that afterwards prints its status and the terminal's modes."""
    settings = [f"{name}={value}" for name, value in variables.items()]
    command = shlex.join(
        ["env", "-u", "NO_COLOR", *settings, *wrapper, str(GRAPHTOP), *map(str, words)]
    )
    script = (
        f'modes=$(stty -g); {command}; echo "status $?"; [ "$modes" = "$(stty -g)" ] && echo sane'
    )
    with tempfile.TemporaryDirectory() as directory:
        terminal = Terminal(directory)
        window = ("-x", size[0], "-y", size[1], "-c", directory)
        shell = ("bash", "-c", f"ulimit -c 0; trap : INT; {script}; read")
        terminal.tmux("new-session", "-d", *window, *shell, ";", "set", "status", "off")
        try:
            yield terminal
        finally:
            terminal.tmux("kill-server")
