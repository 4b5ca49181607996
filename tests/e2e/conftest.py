import os
import tempfile
from pathlib import Path

import pytest
from support import boards


def python_from(variable):
    if not os.environ.get(variable):
        pytest.fail(f"{variable} does not name a Python with its framework; scripts/test sets it")
    return os.environ[variable]


@pytest.fixture
def python(request):
    """The interpreter that has the framework which the test is marked for."""
    marks = {mark.name for mark in request.node.iter_markers()}
    name = next((name for name in ("tf1", "torch", "nccl", "gpu", "jax") if name in marks), "wheel")
    return python_from(f"GT_{name.upper()}_PYTHON")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Registries are cached as for a user, but not in the user's directory."""
    os.environ["GRAPHTOP_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def public_path():
    """A directory that other users can reach, with a path short enough for a socket."""
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        os.chmod(directory, 0o755)
        yield Path(directory)


@pytest.fixture(scope="session")
def image(tmp_path_factory):
    """A small ARM root file system with the programs of tests/arm."""
    return boards.make_image(tmp_path_factory.mktemp("image"))


@pytest.fixture(scope="session")
def armhf(image, tmp_path_factory):
    # Two processors, so that threads really race with the rewriting of their code.
    with boards.booted("armhf", image, tmp_path_factory.mktemp("guest") / "root", 2) as guest:
        yield guest


@pytest.fixture(scope="session")
def arm64(image, tmp_path_factory):
    with boards.booted("arm64", image, tmp_path_factory.mktemp("guest") / "root") as guest:
        yield guest


@pytest.fixture
def host():
    return boards.Host()
