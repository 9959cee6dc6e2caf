import pytest

import kestrelfft as kf

pytest.register_assert_rewrite("support", "libraries", "expressions")

import libraries  # noqa: E402


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"library", "tensors"} & set(item.fixturenames):
            item.add_marker("torch")


@pytest.fixture(params=libraries.AVAILABLE)
def library(request, monkeypatch):
    """Each kind of array that can be had here."""
    return libraries.open_library(request.param, monkeypatch)


@pytest.fixture
def tensors(monkeypatch):
    if "torch" not in libraries.AVAILABLE:
        pytest.skip("it needs PyTorch, and a GPU or the stand-in for CUDA")
    return libraries.open_library("torch", monkeypatch)


@pytest.fixture
def device():
    return kf.current_device()


@pytest.fixture
def pool(device):
    with kf.Pool(device) as pool:
        yield pool


@pytest.fixture
def queue(device):
    with kf.Queue(device) as queue:
        yield queue


@pytest.fixture(params=[False, True], ids=["host", "device"])
def on_device(request):
    return request.param


@pytest.fixture(scope="session")
def device_without_f64():
    with kf.Device(disable_f64=True) as device:
        yield device
