"""One test for each rule of the loader. glibc's own verdict is checked beside opcheck's."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from support.harness import FIXTURES, GLIBC, ids, must, needs_glibc, run
from support.plugins import OPCHECK, OPENER, advised, build, calls, defines, opcheck, verdict


@pytest.fixture(autouse=True)
def in_own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def judged(plugin, *expected, program=OPENER, **variables):
    settings = [f"--env={name}={value}" for name, value in variables.items()]
    result = verdict(plugin, *settings, against=program)
    real = run(program, f"./{plugin}", env={**os.environ, **variables})
    assert result["loads"] == (real.returncode == 0), real.stderr
    assert ids(result) == list(expected)
    return result


def cxx(*words, **options):
    return build(*words, compiler="g++", **options)


HERE = ("-L.", "-Wl,-rpath,$ORIGIN")
DEPS = ("-Ldeps", "-Wl,-rpath,$ORIGIN/deps")


def test_a_missing_symbol_fails_even_if_bound_lazily_unless_it_is_weak():
    result = judged(build("p.so", calls("gone"), "-Wl,-z,lazy"), "symbol-defined-nowhere")
    assert result["unresolved"] == ["gone"]
    judged(build("p.so", "__attribute__((weak)) " + calls("gone")))


def test_what_a_dependency_lacks_is_its_fault():
    build("libmid.so", calls("gone", "mid"))
    result = judged(build("p.so", calls("mid"), *HERE, "-lmid"), "symbol-defined-nowhere")
    assert result["findings"][0]["summary"].startswith("libmid.so needs")


def test_the_advised_rpath_or_the_library_path_finds_a_library():
    build("deps/libleaf.so", defines("leaf"))
    plugin = ("p.so", calls("leaf"), "-Ldeps", "-lleaf")
    result = judged(build(*plugin), "library-not-found")
    judged("p.so", LD_LIBRARY_PATH="deps")
    judged(build(*plugin, *advised(result)))


def test_rpath_is_inherited_and_runpath_is_not():
    build("deps/libleaf.so", defines("leaf"))
    middle = ("deps/libmid.so", calls("leaf", "mid"), "-Ldeps", "-lleaf")
    build(*middle)
    judged(build("p.so", calls("mid"), "-Wl,--disable-new-dtags", *DEPS, "-lmid"))
    result = judged(build("p.so", calls("mid"), *DEPS, "-lmid"), "library-not-found")
    assert "does not apply" in " ".join(result["findings"][0]["evidence"])
    build(*middle, *advised(result))
    judged("p.so")


def test_a_soname_that_is_loaded_needs_no_path_and_wins():
    build("new/libleaf.so", defines("leaf"), "-Wl,-soname,libleaf.so")
    build("old/libleaf.so", defines("other"), "-Wl,-soname,libleaf.so")
    judged(build("p.so", calls("leaf"), "-Lnew", "-lleaf"), LD_PRELOAD="new/libleaf.so")
    build("p.so", calls("leaf"), "-Lnew", "-lleaf", "-Wl,-rpath,$ORIGIN/new")
    assert not verdict("p.so", "--env=LD_PRELOAD=old/libleaf.so")["loads"]


@pytest.mark.parametrize("callee", ["leaf", "__atomic_load"])
def test_a_library_that_was_left_out_is_found_beside_it_or_in_the_system(callee):
    build("libleaf.so", defines("leaf"))
    source = f'int f(void) __asm__("{callee}"); int entry(void) {{ return f(); }}'
    result = judged(build("p.so", source), "not-linked")
    judged(build("p.so", source, *advised(result)))


def test_a_version_that_the_library_lacks(tmp_path):
    for version in ("1.9", "1.10"):
        (tmp_path / "map").write_text(f"LEAF_{version} {{ global: leaf; }};")
        flags = ("-Wl,--version-script=map", "-Wl,-soname,libleaf.so")
        build(f"{version}/libleaf.so", defines("leaf"), *flags)
    judged(build("p.so", calls("leaf"), "-L1.10", "-lleaf", "-Wl,-rpath,$ORIGIN/1.10"))
    result = judged("p.so", "symbol-version", LD_PRELOAD="1.9/libleaf.so")
    assert "only goes up to LEAF_1.9" in result["findings"][0]["summary"]
    judged("p.so", **dict([advised(result)[0].split("=")]))


def test_a_symbol_that_moved_to_another_version(tmp_path):
    (tmp_path / "map").write_text("A { global: leaf; }; B { global: other; };")
    library = ("libleaf.so", defines("leaf") + defines("other"), "-Wl,--version-script=map")
    build(*library)
    judged(build("p.so", calls("leaf"), *HERE, "-lleaf"))
    (tmp_path / "map").write_text("A { global: other; }; B { global: leaf; };")
    build(*library)
    judged("p.so", "symbol-version")
    (tmp_path / "map").write_text("A { global: other; };")
    build("libleaf.so", defines("other"), "-Wl,--version-script=map")
    judged("p.so", "dependency-version-skew")


def test_a_program_that_does_not_export_what_it_defines():
    result = judged(build("p.so", calls("host_private")), "hidden-by-runtime")
    assert advised(result) == ["-rdynamic"]


def test_a_stripped_program_gives_a_weaker_claim():
    run("strip", "-o", "host", OPENER, check=True)
    judged(build("p.so", calls("host_private"), "-s"), "symbol-defined-nowhere", program="./host")


def test_a_library_without_section_headers_is_read(tmp_path):
    image = bytearray((tmp_path / build("p.so", calls("gone"))).read_bytes())
    image[0x28:0x30], image[0x3C:0x40] = bytes(8), bytes(4)
    (tmp_path / "p.so").write_bytes(image)
    assert judged("p.so", "symbol-defined-nowhere")["unresolved"] == ["gone"]


def test_the_old_hash_table_is_searched():
    build("libleaf.so", defines("leaf"), "-Wl,--hash-style=sysv")
    judged(build("p.so", calls("leaf"), *HERE, "-lleaf"))


@pytest.mark.parametrize("flag", ["-m32", "-mx32"])
def test_another_architecture_in_the_plugin_or_a_dependency(flag):
    judged(build("p.so", defines("f"), flag, "-nostdlib"), "wrong-architecture")
    build("libleaf.so", defines("leaf"))
    build("p.so", calls("leaf"), *HERE, "-lleaf")
    build("libleaf.so", defines("leaf"), flag, "-nostdlib")
    judged("p.so", "wrong-architecture")


def test_a_dependency_that_is_no_library(tmp_path):
    build("libleaf.so", defines("leaf"))
    build("p.so", calls("leaf"), *HERE, "-lleaf")
    (tmp_path / "libleaf.so").write_text("/* GNU ld script */\nGROUP ( libleaf.so.1 )\n" * 9)
    assert "linker script" in judged("p.so", "library-unusable")["findings"][0]["summary"]


@pytest.mark.parametrize("flags", [("-pie", "-Wl,-E"), ("-shared", "-Wl,-z,nodlopen")])
def test_a_dependency_that_dlopen_will_not_take(flags):
    build("libleaf.so", defines("leaf"))
    judged(build("p.so", calls("leaf"), *HERE, "-lleaf"))
    source = defines("leaf") + defines("main")
    run("gcc", "-fPIC", *flags, "-o", "libleaf.so", "-xc", "-", input=source, check=True)
    judged("p.so", "library-unusable")


@needs_glibc(36, "DT_RELR")
def test_packed_relocations_need_their_version(tmp_path):
    source = "int n, *p = &n, getpid(void); int f(void) { return getpid(); }"
    plugin = tmp_path / build("p.so", source, "-Wl,-z,pack-relative-relocs")
    judged("p.so")
    # As lld leaves it with --pack-dyn-relocs=relr: the need is now for a version that libc has.
    name, other = b"GLIBC_ABI_DT_RELR", b"GLIBC_2.2.5".ljust(17, b"\0")
    hashes = (0xFD0E42).to_bytes(4, "little"), (0x9691A75).to_bytes(4, "little")
    image = plugin.read_bytes()
    plugin.write_bytes(image.replace(name, other).replace(*hashes))
    judged("p.so", "library-unusable")
    plugin.write_bytes(image.replace(name, b"GLIBC_ABI_UNKNOWN"))
    assert "that has GLIBC_ABI_UNKNOWN" in verdict("p.so")["findings"][0]["advice"]


@needs_glibc(34, "dlopen() in libc")
def test_an_executable_stack_is_refused_from_glibc_2_41_on(tmp_path):
    """A stand-in has the version of that glibc, so only the older verdict is the loader's own."""
    if GLIBC >= 41:
        judged(build("p.so", defines("f"), "-Wl,-z,execstack"), "executable-stack")
        return
    needed = set(re.findall(r"GLIBC_[\d.]+", must("readelf", "-V", OPENER))) - {"GLIBC_2.41"}
    older = "".join(f"{version} {{ }};" for version in needed)
    (tmp_path / "map").write_text(older + "GLIBC_2.41 { global: f; };")
    build("new/libc.so.6", defines("f"), "-nostdlib", "-Wl,--version-script=map")
    plugin, new = ("p.so", defines("f"), "-Wl,-z,execstack"), "--env=LD_LIBRARY_PATH=new"
    judged(build(*plugin))
    result = verdict("p.so", new)
    assert ids(result) == ["executable-stack"]
    assert verdict("p.so", new, "--env=GLIBC_TUNABLES=glibc.rtld.execstack=2")["loads"]
    assert verdict("p.so", new, f"--env=LD_PRELOAD=./{shutil.copy('p.so', 'first.so')}")["loads"]
    assert verdict(build(*plugin, *advised(result)), new)["loads"]


def test_a_cycle_loads_and_is_named():
    build("liba.so", defines("a"))
    build("libb.so", calls("a", "b"), *HERE, "-la")
    build("liba.so", calls("b", "a"), *HERE, "-lb")
    judged(build("p.so", calls("a"), *HERE, "-la"), "dependency-cycle")


def test_static_tls_fails_when_large_and_warns_when_close():
    def plugin(size, *flags):
        source = f"__thread char big[{size}]; char *f(void) {{ return big; }}"
        return build("p.so", source, "-ftls-model=initial-exec", *flags)

    judged(plugin(64))
    assert judged(plugin(1400), "static-tls")["loads"]
    result = judged(plugin(9000), "static-tls")
    assert not result["loads"]
    judged("p.so", GLIBC_TUNABLES="glibc.rtld.optional_static_tls=9512")
    judged(plugin(9000, *advised(result)))


@pytest.mark.tf1
def test_before_glibc_2_32_users_of_tls_descriptors_take_the_static_tls():
    root = Path(os.environ["GT_OLD_GLIBC"])
    old = [f"--sysroot={root}", f"-B{root}/usr/lib64", f"-L{root}/usr/lib64"]
    loader = f"--dynamic-linker={root}/lib64/ld-linux-x86-64.so.2"
    linking = f"-Wl,{loader},--disable-new-dtags,-rpath,{root}/lib64"
    must("cc", *old, linking, FIXTURES / "plugins/opener.c", "-ldl", "-o", "old")
    program = Path("old").resolve()

    def plugin(size, dialect):
        source = f"__thread char big[{size}]; char *leaf(void) {{ return big; }}"
        build("libleaf.so", source, *old, f"-mtls-dialect={dialect}")
        source = "__thread char own[600]; char *f(void) { leaf(); return own; }"
        return build("p.so", source, *old, "-ftls-model=initial-exec", *HERE, "-lleaf")

    result = judged(plugin(1400, "gnu2"), "static-tls", program=program)
    assert not result["loads"]
    assert "libleaf.so takes 1400" in " ".join(result["findings"][0]["evidence"])
    judged("p.so", program=program, **dict([advised(result)[0].split("=")]))
    judged("p.so")
    judged(plugin(1400, "gnu"), program=program)
    judged(plugin(4000, "gnu2"), program=program)


def loader_says(pattern):
    return re.findall(pattern, run("/lib64/ld-linux-x86-64.so.2", "--help").stdout, re.MULTILINE)


@pytest.mark.parametrize("folder", ["glibc-hwcaps/x86-64-v2", "glibc-hwcaps/x86-64-v4", "tls"])
@needs_glibc(33, "ld.so --help")
def test_a_copy_for_this_processor_wins(folder):
    build("deps/libleaf.so", defines("leaf"))
    build("p.so", calls("leaf"), *DEPS, "-lleaf")
    build(f"deps/{folder}/libleaf.so", defines("other"))
    is_searched = Path(folder).name in loader_says(r"^  (\S+) \(.*searched")
    result = verdict("p.so")
    assert result["loads"] == (run(OPENER, "./p.so").returncode == 0) == (not is_searched)


@pytest.mark.parametrize("level", ["x86-64-v2", "x86-64-v4"])
@needs_glibc(33, "ld.so --help")
def test_a_note_that_asks_for_a_newer_processor(level):
    is_supported = level in loader_says(r"^  (\S+) \(.*searched")
    judged(build("p.so", defines("f"), f"-Wl,-z,{level}"), *["cpu-too-old"] * (not is_supported))


@needs_glibc(33, "ld.so --help")
def test_the_default_directories_are_those_of_the_loader(tmp_path):
    root = tmp_path / "root"
    first = loader_says(r"^  (/\S+) \(system search path")
    for path in "/lib64/ld-linux-x86-64.so.2", f"{first[0]}/libc.so.6":
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / path[1:])
    (root / "bin").mkdir()
    must("cc", FIXTURES / "plugins/opener.c", "-o", root / "bin/opener")
    for folder in "/usr/lib64", first[-1]:
        build(root / folder[1:] / "libleaf.so", defines("leaf"))
        build("p.so", calls("leaf"), f"-L{root}{folder}", "-lleaf")
        assert verdict("p.so", "--root", root, against="/bin/opener")["loads"] == (folder in first)

    # The processor of another machine is not known.
    build(root / first[-1][1:] / "glibc-hwcaps/x86-64-v3/libleaf.so", defines("other"))
    done = opcheck("--json", "--root", root, "--against", "/bin/opener", "p.so")
    assert done.returncode == 4 and "x86-64-v3" in json.loads(done.stdout)["gaps"][0]["what"]


@pytest.mark.plain
def test_a_library_that_does_not_fit_the_address_space_is_a_refusal_and_no_verdict():
    build("libleaf.so", defines("leaf"))
    build("p.so", calls("leaf"), *HERE, "-lleaf")
    limited = ("prlimit", f"--as={400 << 20}", OPCHECK, "--against", OPENER, "p.so")
    assert run(*limited).returncode == 0
    os.truncate("libleaf.so", 500 << 20)
    done = run(*limited)
    assert (done.returncode, done.stdout) == (3, "")
    assert "libleaf.so" in done.stderr and "ulimit -v" in done.stderr


def test_a_class_without_type_information():
    base = "struct Base { virtual ~Base(); };"
    cxx("libbase.so", base + "Base::~Base() {}", "-fno-rtti")
    plugin = ("p.so", base + "struct D : Base {}; Base *f() { return new D; }", *HERE, "-lbase")
    result = judged(cxx(*plugin), "typeinfo")
    judged(cxx(*plugin, *advised(result)))


@pytest.mark.parametrize("abi", [0, 1])
def test_the_string_abi_of_any_library(abi):
    declaration = "#include <string>\nnamespace lib { void name(std::string); }\n"
    cxx(
        "libleaf.so",
        declaration + "void lib::name(std::string) {}",
        f"-D_GLIBCXX_USE_CXX11_ABI={abi}",
    )
    plugin = (
        "p.so",
        declaration + 'void f() { lib::name(""); }',
        "-Wl,--no-as-needed",
        *HERE,
        "-lleaf",
    )
    result = judged(cxx(*plugin, f"-D_GLIBCXX_USE_CXX11_ABI={1 - abi}"), "cxx11-abi")
    assert ("{+__cxx11::+}" if abi else "[-__cxx11::-]") in " ".join(
        result["findings"][0]["evidence"]
    )
    judged(cxx(*plugin, *advised(result)))


@pytest.mark.parametrize(
    ("defined", "declared", "cause"),
    [
        ("void f(int)", "void f(long)", "dependency-version-skew"),
        ('extern "C" void f(int)', "void f(int)", "symbol-defined-nowhere"),
        ("void f(std::box *)", "void f(std::__1::box *)", "cxx-library"),
        (
            "void f(absl::lts_20230802::Cord *)",
            "void f(absl::lts_20240116::Cord *)",
            "absl-inline-namespace",
        ),
    ],
)
def test_a_near_miss_is_shown_beside_what_is_exported(defined, declared, cause):
    types = """namespace std { struct box; namespace __1 { struct box; } }
        namespace absl::lts_20230802 { struct Cord; }
        namespace absl::lts_20240116 { struct Cord; }"""
    cxx("libleaf.so", f"{types} {defined} {{}}")
    flags = ("-Wl,--no-as-needed", *HERE, "-lleaf")
    result = judged(cxx("p.so", f"{types} {declared}; void g() {{ f(0); }}", *flags), cause)
    assert result["findings"][0]["evidence"][1].startswith("nearest  f")
    judged(cxx("p.so", f"{types} {defined}; void g() {{ f(0); }}", *flags))


def test_a_shared_type_of_another_size(tmp_path):
    (tmp_path / "api.h").write_text(
        "namespace lib { struct Options { char text[SIZE]; }; int use(Options *); }"
    )
    include = '#include "api.h"\n'
    private = "struct state { char own[SIZE]; } state;"
    cxx(
        "libleaf.so",
        include + "int lib::use(Options *o) { return *o->text; }",
        "-g",
        "-DSIZE=8",
        "-I.",
    )
    plugin = (
        "p.so",
        include + "int f() { lib::Options o; return use(&o); }",
        "-g",
        "-I.",
        *HERE,
        "-lleaf",
    )
    result = judged(cxx(*plugin, "-DSIZE=24"), "type-size-mismatch")
    assert result["findings"][0]["evidence"] == [
        "lib::Options in api.h has 24 bytes in the plugin, and 8 there."
    ]
    assert result["fingerprint"]["standard"]["evidence"] == "DWARF"
    judged(cxx(*plugin, "-DSIZE=8"))

    for name, size in (("libleaf", 8), ("p", 24)):
        (tmp_path / f"{name}.c").write_text(private)
        build(
            f"{name}.so",
            "",
            f"{name}.c",
            "-g",
            f"-DSIZE={size}",
            *(HERE + ("-Wl,--no-as-needed", "-lleaf")) * (name == "p"),
        )
    judged("p.so")


def test_an_entry_point_with_a_cxx_name():
    judged(cxx("p.so", "void TF_InitKernel() {}"), "no-entry-point")
    judged(cxx("p.so", 'extern "C" void TF_InitKernel() {}'))
    judged(build("a.abi3.so", defines("PyInit_a")))
    judged(shutil.copy("a.abi3.so", "b.abi3.so"), "no-entry-point")


def test_onnx_runtime_needs_its_entry_point():
    runtime = build("ort/libonnxruntime.so.1.17.3", defines("OrtGetApiBase"))
    assert ids(verdict(build("p.so", defines("f")), against=runtime)) == ["no-entry-point"]
    assert ids(verdict(build("p.so", defines("RegisterCustomOps")), against=runtime)) == []


@pytest.mark.plain
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("", []),
        ("*(volatile int *)0 = 0;", ["constructor-crash"]),
        ("for (;;) pause();", ["constructor-hang"]),
    ],
)
def test_really_loading_finds_what_constructors_do(body, expected):
    build("p.so", f"__attribute__((constructor)) void start(void) {{ {body} }}")
    assert verdict("p.so")["loads"]
    result = verdict("p.so", "--load", "--timeout", 2 if "pause" in body else 60)
    assert (result["tried"], ids(result)) == (True, expected)


@needs_glibc(32, "dlopen() of a filter")
def test_a_filter_needs_the_library_that_it_stands_for():
    plugin = build("p.so", defines("f"), "-Wl,--filter,libleaf.so", *HERE)
    judged(plugin, "library-not-found")
    build("libleaf.so", defines("f"))
    judged(plugin)


@pytest.mark.parametrize(
    "setting, status",
    [
        ("LD_AUDIT=libaudit.so", 4),
        ("GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2", 4),
        ("GLIBC_TUNABLES=glibc.malloc.check=1", 0),
    ],
)
def test_a_setting_that_steers_the_loader_in_unknown_ways_is_a_gap(setting, status):
    plugin = build("p.so", defines("f"))
    assert opcheck("--against", OPENER, "--env", setting, plugin).returncode == status
