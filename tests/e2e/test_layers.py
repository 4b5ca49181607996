"""The check of the source's structure refuses what it should, and only that."""

import sys

import pytest
from support.harness import ROOT

sys.path.append(str(ROOT / "scripts"))
from check_layers import circle, violations  # noqa: E402


def test_an_include_may_only_point_down():
    assert not violations("inspector/source/a.c", '#include "inspector/model/snapshot.h"')
    assert violations("inspector/model/a.c", '#include "inspector/source/job.h"')
    assert violations("inspector/analyze/a.c", '#include "common/process/procfs.h"')
    assert violations("inspector/analyze/graph/a.c", '#include "inspector/analyze/rules/rules.h"')
    assert violations("common/base/a.c", 'printf("hello");')


@pytest.mark.parametrize(
    "code",
    [
        'GT_MATCHES(entry, "*Master::*")',
        'strstr(task, "/job:")',
        '"Stop them together (StopAtStepHook)."',
        '"c10d::ProcessGroup"',
        '"*/jax/*"',
        '#include "inspector/frameworks/tensorflow/decoder.h"',
    ],
)
def test_the_names_of_a_framework_stay_in_its_folder(code):
    for path in "analyze/rules/a.c", "model/a.c", "source/a.c", "frameworks/a.c":
        assert violations(f"inspector/{path}", code)
    assert violations("ui/graphtop/view/a.c", code)
    assert not violations("inspector/frameworks/tensorflow/a.c", code)


def test_a_comment_may_give_a_framework_as_an_example():
    assert not violations("inspector/model/a.c", "/* TensorFlow does this. */ // So does JAX.")


def test_a_circle_between_files_is_refused():
    def calling(name, callee):
        return f"void gt_{name}(void)\n{{\n\tgt_{callee}();\n}}\n"

    files = {"a.c": calling("a", "b"), "b.c": calling("b", "c"), "c.c": calling("c", "c")}
    assert not circle(files)
    assert "b.c needs c.c" in circle({**files, "c.c": calling("c", "a")})[0]
    assert circle({"a.h": '#include "b.h"', "b.h": '#include "a.h"'})
