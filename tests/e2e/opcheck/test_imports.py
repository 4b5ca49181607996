"""`opcheck imports` on small environments. Python's own verdict is checked beside opcheck's."""

import json
import os
import re
import shutil
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
from support.harness import ids, must, run
from support.import_differential import compare
from support.plugins import OPCHECK, build, calls, defines, opcheck

SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")
NUMPY_1 = ["numpy.core._multiarray_umath", "_ARRAY_API is NULL pointer"]
NUMPY_2 = [*NUMPY_1, "numpy._core._multiarray_umath"]
# A module definition with no members, which needs none of Python's headers.
EXTENSION = """void *PyModuleDef_Init(void *);
struct { long head[5]; const char *name; long rest[7]; } definition = { { 1 }, "m" };
void *PyInit_%s(void) { return PyModuleDef_Init(&definition); }
"""


class Environment:
    def __init__(self, prefix):
        must(sys.executable, "-m", "venv", "--without-pip", prefix)
        self.prefix, self.python = prefix, prefix / "bin/python3"
        self.site = next(prefix.glob("lib/python3*/site-packages"))

    def write(self, path, text=""):
        (self.site / path).parent.mkdir(parents=True, exist_ok=True)
        (self.site / path).write_text(text)

    def library(self, path, source, *needed, rpath=True):
        paths = [self.site / each for each in needed]
        flags = [f"-Wl,-rpath,{each.parent}" for each in paths if rpath]
        soname = f"-Wl,-soname,{Path(path).name},--no-as-needed"
        return build(self.site / path, source, soname, *paths, *flags)

    def extension(self, path, source="", *needed, **options):
        return self.library(path + SUFFIX, EXTENSION % Path(path).name + source, *needed, **options)

    def record(self, name, version, *requirements, folder=None, installer="pip"):
        info = f"{name.replace('-', '_')}-{version}.dist-info"
        files = (self.site / (folder or name)).rglob("*")
        self.write(f"{info}/RECORD", "".join(f"{f.relative_to(self.site)},,\n" for f in files))
        self.write(f"{info}/METADATA", "".join(f"Requires-Dist: {r}\n" for r in requirements))
        self.write(f"{info}/WHEEL", "Tag: py3-none-manylinux1_x86_64\n")
        self.write(f"{info}/INSTALLER", installer)

    def really(self, module, **variables):
        return run(self.python, "-B", "-c", f"import {module}", env={**os.environ, **variables})

    def report(self, *words, **variables):
        settings = [f"--env={name}={value}" for name, value in variables.items()]
        done = opcheck("imports", "--json", "--against", self.prefix, *settings, *words)
        assert done.stdout, done.stderr
        return {**json.loads(done.stdout), "status": done.returncode}

    def judged(self, module, *expected, **variables):
        report, real = self.report(module, **variables), self.really(module, **variables)
        assert report["modules"][0]["loads"] == (real.returncode == 0), (report, real.stderr)
        assert ids(report) == list(expected)
        return report

    def pip(self, words):
        return f"{self.python} -m pip install {words}"


def command(report):
    return re.search(r"`(.+?)`", report["findings"][0]["advice"])[1]


def evidence(report):
    return "\n".join(report["findings"][0]["evidence"])


@pytest.fixture
def env(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    return Environment(tmp_path / "venv")


@pytest.fixture
def app(env):
    """The package `app`, whose extension calls into the wheel `solver`."""
    env.library("solver/libsolver.so.1", defines("solver_new"))
    env.record("solver", "2.0")
    env.write("app/__init__.py", "from . import _core\n")
    env.extension("app/_core", calls("solver_new"), "solver/libsolver.so.1")
    env.record(
        "app",
        "1.0",
        'solver (==1.0) ; sys_platform == "win32" or extra == "old"',
        'solver >= 2.0, <3 ; (os_name == "nt" or "lin" in sys_platform) and python_version > "3.1"',
    )
    return env


def make_old(env):
    env.library("solver/libsolver.so.1", defines("solver_old"))
    (env.site / "solver-2.0.dist-info").rename(env.site / "solver-1.5.dist-info")


def test_a_sound_environment_passes_and_lists_only_native_packages(app):
    app.write("pure/__init__.py")
    app.extension("space/inner/_lone")
    assert app.judged("app")["status"] == 0
    assert [m["name"] for m in app.report()["modules"]] == ["app", "space.inner._lone"]


def test_an_old_wheel_is_named_with_the_version_that_the_metadata_asks_for(app):
    make_old(app)
    report = app.judged("app", "dependency-version-skew")
    assert command(report) == app.pip("'solver>=2.0,<3'")
    assert "from solver 1.5" in evidence(report) and "==1.0" not in evidence(report)
    assert (report["status"], report["modules"][0]["missing"]) == (1, ["solver_new"])

    app.write("app-1.0.dist-info/INSTALLER", "uv\n")
    assert command(app.report("app")).startswith(f"uv pip install --python {app.python} ")


def test_a_requirement_behind_an_extra_counts_if_a_package_asks_for_that(app):
    make_old(app)
    app.record("app", "1.0", "kit[solve]==1")
    app.record("kit", "1", "solver==2.0.*; extra == 'solve'", "solver==0.1; extra == 'other'")
    assert command(app.report("app")) == app.pip("'solver==2.0.*'")


def test_conda_is_told_in_its_own_words(app):
    make_old(app)
    shutil.rmtree(app.site / "solver-1.5.dist-info")
    (app.prefix / "conda-meta").mkdir()
    for name, files, depends in [
        ("libsolver-1.5-h0", ["solver/libsolver.so.1"], []),
        ("py-app-1.0-h0", ["app-1.0.dist-info/METADATA"], ["libsolver >=2,<3.0a0 h0"]),
    ]:
        paths = [str((app.site / file).relative_to(app.prefix)) for file in files]
        record = json.dumps({"depends": depends, "files": paths})
        (app.prefix / f"conda-meta/{name}.json").write_text(record)
    report = app.judged("app", "dependency-version-skew")
    assert command(report) == f"conda install -p {app.prefix} 'libsolver>=2,<3.0a0'"
    assert "from conda's libsolver 1.5" in evidence(report)


@pytest.mark.parametrize("variable", ["LD_LIBRARY_PATH", "LD_PRELOAD"])
def test_the_advised_command_takes_away_a_copy_that_hides_the_good_one(app, variable):
    copies = [
        app.library(Path(folder).resolve() / "libsolver.so.1", defines("solver_old"))
        for folder in ("old", "older")
    ]
    harmless = build(Path("kept/libother.so").resolve(), defines("other"))
    files = [harmless, *copies] if variable == "LD_LIBRARY_PATH" else [harmless, copies[0]]
    entries = [str(file.parent if variable == "LD_LIBRARY_PATH" else file) for file in files]
    report = app.judged("app", "library-shadowed", **{variable: ":".join(entries)})
    assert f"{copies[0]}, from {variable}" in evidence(report)
    assert "libsolver.so.1, from solver 2.0" in evidence(report)
    assert command(report) == f"export {variable}={entries[0]}"
    app.judged("app", **{variable: entries[0]})


def test_a_file_that_is_gone_or_cut_short_is_installed_again(app):
    (app.site / "solver/libsolver.so.1").write_bytes(b"")
    again = app.pip("--force-reinstall --no-deps")
    assert command(app.judged("app", "library-unusable")) == f"{again} solver==2.0"
    shutil.rmtree(app.site / "solver")
    assert command(app.judged("app", "library-not-found")) == f"{again} solver==2.0"

    core = app.site / f"app/_core{SUFFIX}"
    other = core.rename(core.with_name("_core.cpython-36m-x86_64-linux-gnu.so"))
    app.record("app", "1.0")
    assert command(app.judged("app", "runtime-version-skew")) == f"{again} app==1.0"
    other.unlink()
    app.write("app/__init__.py", "from ._core import *\n")
    assert command(app.judged("app", "module-not-found")) == f"{again} app==1.0"


def test_only_a_required_package_counts_as_not_installed(env):
    env.write("app/__init__.py", "import argparse\nimport helper.inner\n")
    env.record("app", "1.0", "argparse", "helper>=3")
    assert command(env.judged("app", "module-not-found")) == env.pip("'helper>=3'")
    env.judged("nowhere", "module-not-found")
    env.write("app/__init__.py", "import sys\nsys.modules['made'] = sys\nimport made, argparse\n")
    env.judged("app")


@pytest.mark.parametrize(
    ("source", "fails"),
    [
        ("import os, app as other", True),
        ("from app import (\n  # first\n  _core as a,\n)", True),
        ("\ufeffimport os\r\nfrom \\\r\n  app import *\r\n", True),
        ("try:\n  import app\nexcept ImportError:\n  pass", False),
        ("try:\n  import app\nexcept ImportError as e:\n  print(e)\n  raise", True),
        ("try:\n  import app\nexcept ModuleNotFoundError:\n  pass", True),
        ("try:\n  import os\nexcept:\n  import app", False),
        ("try:\n  import os\nexcept Exception:\n  pass\nimport app", True),
        ("import contextlib\nwith contextlib.suppress(ImportError):\n  import app", False),
        ("def f(\n  a,\n):\n  import app", False),
        ("class C:\n  import app", True),
        ("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n  import app", False),
        ('x = """\nimport app\n\\""" """\n# import app', False),
        ("x = ['#', \"'''\",\n]\nimport app", True),
    ],
)
def test_a_package_of_pure_python_fails_with_what_it_imports(app, source, fails):
    make_old(app)
    app.write("user/__init__.py", "from .inner.leaf import *\n")
    app.write("user/inner/leaf.py", "from .. import last\n")
    app.write("user/last.py", source)
    app.judged("user", *["dependency-version-skew"] * fails)


@pytest.mark.parametrize(
    ("source", "expected", "severity", "status"),
    [
        ("load()", "library-not-found", "error", 1),
        ("def start():\n  load()\nstart()", "library-not-found", "error", 1),
        ("start = load", "optional-library", "note", 0),
        ("try:\n  load()\nexcept OSError:\n  pass", "optional-library", "note", 0),
    ],
)
def test_a_library_that_a_function_loads(env, source, expected, severity, status):
    absent = env.library("libgone.so.3", defines("gone"))
    env.library("app/libapp.so", calls("gone"), "libgone.so.3", rpath=False)
    absent.unlink()
    loader = "import ctypes\ndef load():\n  ctypes.CDLL(__path__[0] + '/libapp.so')\n"
    env.write("app/__init__.py", loader + source)
    report = env.judged("app", expected)
    assert (report["findings"][0]["severity"], report["status"]) == (severity, status)


def test_a_broken_submodule_is_an_error_and_a_guarded_one_a_warning(env):
    env.extension("app/_core")
    env.extension("app/_extra", calls("gone"))
    env.write("app/__init__.py", "from . import _core\n")
    env.write("app/extra.py", "from . import _extra\n")
    assert env.judged("app", "symbol-defined-nowhere")["status"] == 1
    env.judged("app.extra", "symbol-defined-nowhere")
    env.write("app/extra.py", "try:\n  from . import _extra\nexcept ImportError:\n  pass")
    assert env.judged("app", "symbol-defined-nowhere")["status"] == 0


@pytest.mark.parametrize("is_linked", [True, False])
def test_a_library_that_the_package_loads_first_is_no_false_alarm(env, is_linked):
    env.library("app/libfirst.so", defines("first"))
    core = env.extension("app/_core", calls("first"), *["app/libfirst.so"] * is_linked, rpath=False)
    mode = "ctypes.RTLD_LOCAL" if is_linked else "ctypes.RTLD_GLOBAL"
    loader = f"import ctypes\nctypes.CDLL(__path__[0] + '/libfirst.so', {mode})\n"
    env.write("app/__init__.py", loader + "from . import _core\n")
    env.judged("app")
    assert opcheck("--against", env.prefix, core.parent).returncode == 0

    env.write("app/__init__.py", "from . import _core\n")
    env.judged("app", "library-not-found" if is_linked else "symbol-defined-nowhere")
    assert opcheck("--against", env.prefix, core.parent).returncode == 1


def test_a_library_counts_as_loaded_first_only_if_the_code_that_names_it_has_run(env):
    env.library("app/libfirst.so", defines("first"))
    env.extension("app/_core", calls("first"), "app/libfirst.so", rpath=False)
    env.write("app/__init__.py")
    loader = "import app, ctypes\nctypes.CDLL(app.__path__[0] + '/libfirst.so')\n"
    env.write("app/api.py", loader + "from . import _core\n")
    env.judged("app")
    env.judged("app.api")
    env.judged("app._core", "library-not-found")


def install_torch(env, source):
    env.library("torch/lib/libtorch_cpu.so", source)
    env.extension("torch/_C", "", "torch/lib/libtorch_cpu.so")
    env.write("torch/__init__.py", "from torch._C import *\n")
    env.record("torch", "2.5.1+cpu")


def test_a_plugin_whose_error_is_swallowed_gets_the_release_for_this_framework(env):
    install_torch(env, defines("aoti_torch_old"))
    env.library("ops/_C.so", calls("aoti_torch_new"), "torch/lib/libtorch_cpu.so", rpath=False)
    env.write(
        "ops/__init__.py",
        "import torch, ctypes\ntry:\n  ctypes.CDLL(__path__[0] + '/_C.so')\nexcept OSError:\n"
        "  pass\nraise RuntimeError('operator ops::nms does not exist')",
    )
    env.record("ops", "0.21", "torch (==2.6.0)")
    assert command(env.judged("ops", "runtime-version-skew")) == env.pip("ops torch==2.5.1")
    explained = json.loads(opcheck("explain", "--json", "-", input=env.really("ops").stderr).stdout)
    assert (ids(explained), explained["modules"][0]["name"]) == (["runtime-version-skew"], "ops")


def test_a_plugin_that_is_numbered_like_its_framework_gets_a_bound_without_metadata(env):
    install_torch(env, defines("aoti_torch_old"))
    needed = "torch/lib/libtorch_cpu.so"
    env.extension("torchsound/_C", calls("aoti_torch_new"), needed, rpath=False)
    env.write("torchsound/__init__.py", "import torch\nfrom . import _C\n")
    env.record("torchsound", "2.11.0")
    report = env.judged("torchsound", "runtime-version-skew")
    assert command(report) == env.pip("'torchsound<=2.5.1' torch==2.5.1")


def test_a_plugin_for_gpus_beside_a_framework_for_cpus_is_not_told_to_install_cuda(env):
    install_torch(env, defines("f"))
    absent = [env.library(name, "") for name in ("libcudart.so.12", "libtorch_cuda.so")]
    env.extension("ops/_C", "", *absent, rpath=False)
    for path in absent:
        path.unlink()
    env.write("ops/__init__.py", "import torch\nfrom . import _C\n")
    env.record("ops", "0.20+cu124", "torch==2.5.1")
    report = env.judged("ops", "library-not-found")
    assert command(report) == env.pip("--force-reinstall --no-deps ops==0.20")


def test_a_runtime_that_does_not_load_is_the_root_cause_for_its_plugins(env):
    install_torch(env, calls("iJIT_NotifyEvent"))
    assert command(env.judged("torch", "dependency-version-skew")) == env.pip("'mkl<2024.1'")
    for words in [], ["--load"]:
        done = opcheck("--against", env.prefix, *words, build("p.so", defines("f")))
        assert done.returncode == 1 and "iJIT_NotifyEvent" in done.stdout
        assert done.stdout.startswith("p.so will not load")


@pytest.mark.plain
def test_a_runtime_that_dies_as_it_starts_is_never_said_to_load(env):
    install_torch(env, defines("f"))
    env.write("torch/__init__.py", "raise ValueError('no start')\n")
    done = opcheck("--load", "--against", env.prefix, build("p.so", defines("f")))
    assert done.returncode == 1 and "will load" not in done.stdout and "no start" in done.stdout
    report = env.report("--load", "torch")
    assert ids(report) == ["import-failed"] and "no start" in evidence(report)


def test_pytorch_opens_the_wheels_of_cuda_itself_if_its_code_says_so(env):
    install_torch(env, defines("f"))
    wheel = "nvidia/cublas/lib/libcublas.so.12"
    env.library(wheel, defines("cublasCreate"))
    env.library("torch/lib/libtorch_global_deps.so", calls("cublasCreate"), wheel, rpath=False)
    first = env.site / "torch/lib/libtorch_global_deps.so"
    start = f"import ctypes, glob\ndef start():\n  ctypes.CDLL('{first}')\n"
    env.write("torch/__init__.py", start + "start()")
    directory = (env.site / wheel).parent
    assert (
        command(env.judged("torch", "library-not-found")) == f"export LD_LIBRARY_PATH={directory}"
    )
    preload = f"ctypes.CDLL(glob.glob('{directory}/' + 'libcublas.so.*[0-9]')[0])"
    env.write("torch/__init__.py", f"{start}try:\n  start()\nexcept OSError:\n  {preload}\nstart()")
    env.judged("torch")


def test_a_provider_is_judged_in_onnx_runtime_beside_pytorch(env):
    install_torch(env, defines("f"))
    env.write("onnxruntime/__init__.py")
    env.extension("onnxruntime/capi/onnxruntime_pybind11_state")
    env.library("onnxruntime/capi/libonnxruntime_providers_shared.so", defines("Provider_GetHost"))
    path = "onnxruntime/capi/libonnxruntime_providers_cuda.so"
    done = opcheck("--against", env.prefix, env.library(path, calls("Provider_GetHost")))
    assert done.returncode == 0 and "will load in ONNX Runtime" in done.stdout

    absent = env.library("libcublasLt.so.11", defines("f"))
    env.library(path, "", absent.name, rpath=False)
    absent.unlink()
    report = env.judged("onnxruntime", "library-not-found")
    assert (report["status"], command(report)) == (0, env.pip("nvidia-cublas-cu11"))


@pytest.mark.plain
@pytest.mark.parametrize(
    ("strings", "numpy", "spec"),
    [
        (NUMPY_1, "2.2.6", "'numpy<2'"),
        (NUMPY_1, "1.26.4", None),
        (NUMPY_2, "2.2.6", None),
        (NUMPY_2, "1.26.4", None),
        (NUMPY_2, "1.21.0", "'numpy>=1.23'"),
    ],
)
def test_an_extension_for_another_numpy(env, strings, numpy, spec):
    oldest = "module was compiled against NumPy C-API version 0x%x (NumPy 1.23) but"
    texts = ", ".join(f'"{text}"' for text in [*strings, oldest])
    core = env.extension(
        "app/_core", f"char *texts[] = {{ {texts} }};" + calls("PyCapsule_GetPointer")
    )
    env.write("app/__init__.py", "from . import _core\n")
    env.record("numpy", numpy)
    report = env.report("--load", "app")
    assert (ids(report), report["status"]) == ((["numpy-abi"], 1) if spec else ([], 0))
    assert not spec or command(report) == env.pip(spec)
    is_old = spec == "'numpy<2'"
    assert opcheck("--load", "--against", env.prefix, core).returncode == is_old


def test_old_bindings_under_numpy_2_are_a_gap(env):
    env.write("app/__init__.py", "from . import _core\n")
    env.record("numpy", "2.2.0")
    for name, status in ("numpy.core.multiarray", 4), ("numpy._core", 0):
        source = f'char *texts[] = {{ "{name}", "_ARRAY_API" }};' + calls("PyCapsule_GetPointer")
        env.extension("app/_core", source)
        assert env.report("app")["status"] == status


def test_a_module_in_a_zip_file_or_behind_a_hook_is_a_gap(env):
    with zipfile.ZipFile(env.site / "old.egg", "w") as egg:
        egg.writestr("zipped/__init__.py", "")
    env.write("hook.py", "import sys\nsys.modules['hooked'] = sys\n")
    env.write("more.pth", "./old.egg\nimport hook\n")
    assert [env.judged(name)["status"] for name in ("zipped", "hooked")] == [4, 4]
    env.judged("absent", "module-not-found")


def test_a_traceback_is_checked_in_its_environment_only_while_that_fails_alike(app):
    make_old(app)
    traceback = app.really("app").stderr
    assert "pip install 'solver>=2.0,<3'" in opcheck("explain", "-", input=traceback).stdout
    app.library("solver/libsolver.so.1", defines("solver_new"))
    text = opcheck("explain", "-", input=traceback).stdout
    assert "opcheck imports" in text and "link line" not in text


def test_bad_names_and_runtimes_are_refused(env):
    assert opcheck("imports", "--against", env.prefix, "opencv-python").returncode == 2
    done = opcheck("imports", "--against", "/bin/ls")
    assert done.returncode == 3 and "no Python environment" in done.stderr


@pytest.mark.wheel
@pytest.mark.plain
def test_every_native_module_of_a_real_environment_agrees_with_importing_it(python):
    errors, wrong = compare(OPCHECK, python)
    assert wrong == [] and len(errors) > 100
