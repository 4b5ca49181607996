"""What others install, link against or preload."""

import re

import pytest
from support.harness import BUILD, ROOT, must

pytestmark = pytest.mark.plain

PROGRAM = '#include <graphtop/runtime.h>\nint main(void) { return !gt_rt_call_begin("main"); }\n'
PROJECT = """cmake_minimum_required(VERSION 3.18)
project(user C)
find_package(graphtop 0.1 REQUIRED)
add_executable(user user.c)
target_link_libraries(user graphtop::runtime)
"""


def exports(library):
    listing = must("nm", "--dynamic", "--defined-only", BUILD / "lib" / library)
    return set(re.findall(r" [^A] (\S+)$", listing, re.MULTILINE))


@pytest.mark.parametrize("library", ["libgraphtop-runtime.so", "libgraphtop-probe.so"])
def test_it_needs_only_libc(library):
    needed = re.findall(r"NEEDED.*\[(.*)\]", must("readelf", "-d", BUILD / "lib" / library))
    assert [name for name in needed if not name.startswith(("ld-", "libpthread"))] == ["libc.so.6"]


def test_the_exports_are_the_header_with_versions_and_one_for_the_probe():
    header = (ROOT / "runtime/include/graphtop/runtime.h").read_text()
    declared = re.findall(r"^\w[^(;]*\b(gt_rt_\w+)\(", header, re.MULTILINE)
    assert exports("libgraphtop-runtime.so") == {f"{name}@@GRAPHTOP_RUNTIME_1" for name in declared}
    assert exports("libgraphtop-probe.so") == {"__gmon_start__"}


@pytest.mark.parametrize("library", ["libgraphtop-runtime.so", "libgraphtop-probe.so"])
def test_it_asks_nothing_of_glibc_after_2_28(library):
    versions = re.findall(r"GLIBC_2\.(\d+)", must("readelf", "-V", BUILD / "lib" / library))
    assert max(map(int, versions)) <= 28


@pytest.fixture(scope="module", params=["cmake", "package"])
def prefix(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    if request.param == "cmake":
        must("cmake", "--install", BUILD, "--prefix", folder / "first")
        return (folder / "first").rename(folder / "moved with spaces")
    must("cpack", "-B", folder, "--config", BUILD / "CPackConfig.cmake", cwd=folder)
    (package,) = folder.glob("*.deb")
    depends = must("dpkg-deb", "--field", package, "Depends")
    assert "libdw1" in depends and "libunwind8" in depends
    must("dpkg-deb", "--extract", package, folder / "root")
    return folder / "root/usr"


def test_an_installed_copy_works_with_the_checkout_gone(prefix, tmp_path):
    (tmp_path / "user.c").write_text(PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    script = f"""
        mount -t tmpfs none "{BUILD}"
        mount -t tmpfs none "{ROOT}"
        export PKG_CONFIG_PATH="{prefix}/lib/pkgconfig" PATH="{prefix}/bin:$PATH"
        pkg-config --cflags --libs graphtop-runtime | xargs cc -std=c99 -pedantic -Werror user.c
        LD_LIBRARY_PATH="{prefix}/lib" ./a.out
        cmake -B build -DCMAKE_PREFIX_PATH="{prefix}"
        cmake --build build
        build/user
        graphtop run -- graphtop-example
        graphtop run -- grep -q libgraphtop-probe /proc/self/maps
        opcheck --load --against /bin/sh "{prefix}/lib/libgraphtop-runtime.so"
        boardcheck profile "{prefix}/share/graphtop/boards/rpi4.json"
        aligntrap --version
        for program in graphtop opcheck aligntrap boardcheck; do
            test -s "{prefix}"/share/man/man1/$program.1*
        done
    """
    shown = must("unshare", "--map-root-user", "--mount", "bash", "-ec", script, cwd=tmp_path)
    assert "converged" in shown and "loaded in" in shown and "cortex-a72" in shown


# zsh's own functions work only inside its line editor, so these print what they are given.
ZSH = """_describe() { print -l -- ${${(P)2}%%:*} }; _files() { }
    compadd() { [[ $1 == -a ]] && print -l ${(P)2} || print -l ${@:2} }
    words=("$@") CURRENT=$# PREFIX=${@[-1]} service=$1
    complete() { source $DATA/zsh/vendor-completions/_graphtop }; complete; true"""
BASH = """source "$DATA/bash-completion/completions/$1"
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _graphtop "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """


@pytest.mark.parametrize(("shell", "script"), [("bash", BASH), ("zsh", ZSH)], ids=["bash", "zsh"])
def test_completion(prefix, shell, script):
    environment = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "DATA": f"{prefix}/share"}
    for line, expected in {
        "graphtop ker": "kernels",
        "graphtop why --wa": "--watch",
        "opcheck explain --pl": "--plugin",
        "aligntrap --pi": "--pid",
        "boardcheck --board rpi": "rpi5",
    }.items():
        offered = must(shell, "-c", script, shell, *line.split(), env=environment)
        assert expected in offered.split()
