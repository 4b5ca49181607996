"""archives.py BOARDCHECK ROOT [FOLDER]: boardcheck on packed images, beside only unpacking them.

The images lack TensorFlow's largest libraries, which take minutes to pack. FOLDER keeps them.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from timing import HEADING, compare

LEFT_OUT = [f"--exclude={it}" for it in ("libtensorflow_cc*", "libclang*", "_pywrap_*", "external")]


def main(boardcheck, root, folder):
    print(f"{'':36}{HEADING}")
    for name, packer, words in (
        ("root.tar.xz", "xz", ["-C", root, "."]),
        ("top-directory.tar.xz", "xz", ["-C", root.parent, root.name]),
        ("root.tar.gz", "gzip", ["-C", root, "."]),
        ("root.tar.zst", "zstd", ["-C", root, "."]),
    ):
        image = folder / name
        if not image.exists():
            subprocess.run(["tar", "-cf", image, f"-I{packer} -1", *LEFT_OUT, *words], check=True)
        ours, theirs = compare([[boardcheck, "--board=rpi4", image], [packer, "-t", image]], 3)
        ratios = f"{ours.elapsed / theirs.elapsed:6.2f}x{ours.processor / theirs.processor:6.2f}x"
        print(f"{f'{name}, {image.stat().st_size >> 20} MiB':36}{ours}{ratios}")
        print(f"{f'  {packer} -t':36}{theirs}", flush=True)


with tempfile.TemporaryDirectory() as scratch:
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3] if len(sys.argv) > 3 else scratch))
