"""What others link against or preload."""

import re
import subprocess

import pytest
from harness import BUILD, ROOT

pytestmark = pytest.mark.plain

PROGRAM = '#include <graphtop/runtime.h>\nint main(void) { return !gt_rt_call_begin("main"); }\n'
PROJECT = """cmake_minimum_required(VERSION 3.18)
project(user C)
find_package(graphtop 0.1 REQUIRED)
add_executable(user user.c)
target_link_libraries(user graphtop::runtime)
"""


def output(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def exports(library):
    listing = output("nm", "--dynamic", "--defined-only", BUILD / "lib" / library)
    return set(re.findall(r" [^A] (\S+)$", listing, re.MULTILINE))


@pytest.mark.parametrize("library", ["libgraphtop-runtime.so", "libgraphtop-probe.so"])
def test_it_needs_only_libc(library):
    needed = re.findall(r"NEEDED.*\[(.*)\]", output("readelf", "-d", BUILD / "lib" / library))
    assert [name for name in needed if not name.startswith(("ld-", "libpthread"))] == ["libc.so.6"]


def test_the_exports_are_the_header_with_versions_and_one_for_the_probe():
    header = (ROOT / "runtime/include/graphtop/runtime.h").read_text()
    declared = re.findall(r"^\w[^(;]*\b(gt_rt_\w+)\(", header, re.MULTILINE)
    assert exports("libgraphtop-runtime.so") == {f"{name}@@GRAPHTOP_RUNTIME_1" for name in declared}
    assert exports("libgraphtop-probe.so") == {"__gmon_start__"}


def test_an_installed_copy_is_found_by_pkg_config_and_cmake_and_finds_its_parts(tmp_path):
    prefix = tmp_path / "prefix"
    output("cmake", "--install", BUILD, "--prefix", prefix)
    (tmp_path / "user.c").write_text(PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    script = f"""
        export PKG_CONFIG_PATH={prefix}/lib/pkgconfig
        cc -std=c99 -pedantic -Werror user.c $(pkg-config --cflags --libs graphtop-runtime)
        LD_LIBRARY_PATH={prefix}/lib ./a.out
        cmake -B build -DCMAKE_PREFIX_PATH={prefix} && cmake --build build && build/user
        {prefix}/bin/graphtop run -- {prefix}/bin/graphtop-example
    """
    assert "converged" in output("bash", "-ec", script, cwd=tmp_path)
