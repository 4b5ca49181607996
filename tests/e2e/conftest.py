import os
import tempfile
from pathlib import Path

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


@pytest.fixture
def public_path():
    """A directory that other users can reach, with a path short enough for a socket."""
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        os.chmod(directory, 0o755)
        yield Path(directory)
