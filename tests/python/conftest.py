"""The tests run on the device that KERNDOCK_DEVICE names, with the C++ tests' plugins."""

import functools
import importlib
import os
from pathlib import Path

import pytest

import kerndock

GPU_IS_REQUIRED = os.environ.get("KERNDOCK_REQUIRE_GPU") == "1"
FRAMEWORKS_ARE_REQUIRED = os.environ.get("KERNDOCK_REQUIRE_FRAMEWORKS") == "1"


def pytest_sessionstart():
    try:
        kerndock.Runtime()
    except kerndock.Error as error:
        if error.code != kerndock.Code.no_device or GPU_IS_REQUIRED:
            raise
        pytest.exit(f"skipped: {error}", returncode=77)


@pytest.fixture
def runtime():
    return kerndock.Runtime()


@pytest.fixture
def stream(runtime):
    return runtime.stream()


@pytest.fixture
def on_gpu(runtime):
    if runtime.device == "cpu":
        pytest.skip("it needs a GPU")


def library(name):
    is_required = GPU_IS_REQUIRED or (FRAMEWORKS_ARE_REQUIRED and name != "cupy")
    return importlib.import_module(name) if is_required else pytest.importorskip(name)


@pytest.fixture
def torch():
    return library("torch")


@pytest.fixture
def cupy(on_gpu):
    return library("cupy")


@pytest.fixture
def jax():
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    return library("jax")


@pytest.fixture
def ml_dtypes():
    return library("ml_dtypes")


@pytest.fixture(scope="session")
def layers():
    """Gives each kernel of the plugin in layers/ by its name. Ops last, so they share a runtime."""
    return kerndock.Runtime(plugin_paths=[Path(__file__).parent / "layers"]).kernel


@pytest.fixture
def op(torch, layers):
    return lambda name: kerndock.torch.op(layers(name))


@pytest.fixture
def randn(torch, runtime):
    """Seeded tensors, on the runtime's device."""
    torch.manual_seed(0)
    return functools.partial(torch.randn, device=runtime.device)
