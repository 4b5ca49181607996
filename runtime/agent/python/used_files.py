"""Lists the files that this Python has imported, and the places where it would find others.

It runs last, inside the runtime. inspector/kernels/formats/used_files.c reads the list.
"""

import glob
import os
import site
import sys

try:
    folder = os.environ["GRAPHTOP_USED_FILES"]
    # TensorFlow loads every library that it finds in the last two.
    inside = "", "tensorflow-plugins", "tensorflow/core/kernels"
    sites = sys.path + site.getsitepackages()
    sites.append(site.getusersitepackages())
    paths = {os.path.join(each, name) for each in sites for name in inside}
    paths.update(path for each in sites for path in glob.glob(glob.escape(each) + "/*.pth"))
    for module in list(sys.modules.values()):
        # A plain look-up would make a lazy module import itself.
        file = (
            object.__getattribute__(module, "__dict__").get("__file__")
            if (isinstance(module, type(sys)))
            else None
        )
        if isinstance(file, str):
            paths.update((file, os.path.dirname(file)))
    own = os.path.dirname(os.path.abspath(sys.argv[0])) if sys.argv[0] != "-c" else folder
    kept = [path for path in paths if path and not path.startswith(own)]
    with open(os.path.join(folder, "python"), "wb") as output:
        output.write(b"".join(os.fsencode(path) + b"\0" for path in kept))
except Exception:  # Without the list, the registry is only not cached.
    pass
