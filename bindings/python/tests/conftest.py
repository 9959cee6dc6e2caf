import pytest

import kestrelfft as kf

pytest.register_assert_rewrite("support")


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
