"""Every scenario on real JAX, live from one pid and again from a saved snapshot."""

import os
from pathlib import Path

import pytest
from support.cases import cases_in, check_fixed, check_live
from support.jax_truths import GPU_TRUTHS, TRUTHS

SAMPLE = {"one_process_has_fewer_batches"}


def tensorflow_packages():
    (packages,) = Path(os.environ["GT_WHEEL_PYTHON"]).parents[1].glob("lib/*/site-packages")
    return str(packages)


@pytest.mark.jax
@pytest.mark.parametrize(
    "case", [pytest.param(case, marks=[pytest.mark.sample] * (case in SAMPLE)) for case in TRUTHS]
)
def test_scenario(case, python, tmp_path):
    packages = tensorflow_packages()
    text = check_live(
        python, "jax_jobs", case, TRUTHS[case], tmp_path, TENSORFLOW_PACKAGES=packages
    )
    assert "TensorFlow" not in text


@pytest.mark.gpu
@pytest.mark.parametrize("case", GPU_TRUTHS)
def test_scenario_on_a_gpu(case, python, tmp_path):
    check_live(python, "jax_jobs", case, GPU_TRUTHS[case], tmp_path, JAX_PLATFORMS="cuda,cpu")


@pytest.mark.jax
@pytest.mark.parametrize("case", [case for case, truth in TRUTHS.items() if truth.is_fixable])
def test_the_job_finishes_once_the_advice_is_followed(case, python, tmp_path):
    check_fixed(python, "jax_jobs", case, tmp_path)


def test_every_case_has_a_truth():
    assert cases_in("jax_jobs") == {*TRUTHS, *GPU_TRUTHS}
