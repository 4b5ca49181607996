import os

import pytest


def python_from(variable):
    if not os.environ.get(variable):
        pytest.fail(f"{variable} does not name a Python with TensorFlow; scripts/test sets it")
    return os.environ[variable]


@pytest.fixture
def python(request):
    """The interpreter that has the TensorFlow which the test is marked for."""
    is_old = request.node.get_closest_marker("tf1")
    return python_from("GT_TF1_PYTHON" if is_old else "GT_WHEEL_PYTHON")
