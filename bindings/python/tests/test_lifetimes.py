"""Handles go with their last reference, without the garbage collector, and no earlier."""

import contextlib
import gc
import weakref

import numpy as np
import pytest
import scipy.fft
from support import assert_close, assert_like_scipy, noise, precise

import kestrelfft as kf
from kestrelfft import _library


@pytest.fixture(autouse=True)
def without_collector():
    gc.collect()
    gc.disable()
    yield
    gc.enable()


@pytest.fixture
def new_handles():
    """Lists the library's objects that were made during the test, and are not released."""
    before = set(_library._live)
    return lambda: sorted(noun for key, noun in _library._live.items() if key not in before)


def transform(device):
    with kf.use_device(device), scipy.fft.set_backend(kf.scipy_backend):
        scipy.fft.fft(noise((3, 6)))
        kf.ihfft(kf.to_device(noise((3, 6)))).reshape(-1).to_numpy()


def fail(device):
    with pytest.raises(kf.ArgumentError):
        kf.Buffer(device.pool, 8).view(9)
    with contextlib.suppress(TypeError):
        device.queue.write(kf.to_device([1.0], device.pool), np.zeros(1, "i4"))


@pytest.mark.parametrize(
    "use",
    [
        pytest.param(lambda device: (device.pool, device.queue), id="children"),
        pytest.param(lambda device: kf.Buffer(kf.Pool(device.pool.device, memory="host"), 8).map(), id="map"),
        kf.Device.trim,
        transform,
        fail,
    ],
)
def test_a_dropped_device_goes_at_once_with_its_pool_and_queue(use, new_handles):
    device = kf.Device()
    use(device)
    assert "pool" in new_handles()
    dropped = weakref.ref(device)
    del device
    assert dropped() is None
    assert new_handles() == []


@pytest.mark.parametrize("own_pool", [False, True])
@pytest.mark.parametrize(
    ("make", "pool_of"),
    [
        pytest.param(lambda pool: pool, lambda pool: pool, id="pool"),
        pytest.param(lambda pool: kf.Buffer(pool, 8).view(4), lambda buffer: buffer.pool, id="buffer"),
        pytest.param(lambda pool: kf.to_device([1.0], pool), lambda array: array.buffer.pool, id="array"),
    ],
)
def test_the_last_child_keeps_the_whole_device(make, pool_of, own_pool, new_handles):
    device = kf.Device()
    original, queue = weakref.ref(device), weakref.ref(device.queue)
    survivor = make(kf.Pool(device) if own_pool else device.pool)
    del device

    assert pool_of(survivor).device is original()
    assert pool_of(survivor).device.queue is queue()
    assert (pool_of(survivor).device.pool is pool_of(survivor)) != own_pool
    x = noise((3, 6), "c8")
    assert_close(kf.fft(kf.to_device(x, pool_of(survivor))).to_numpy(), scipy.fft.fft(precise(x)))
    with kf.use_device(pool_of(survivor).device):
        assert_like_scipy("fft", x)

    del survivor
    assert new_handles() == []


def test_the_default_pool_keeps_its_memory_while_only_the_device_is_held():
    with kf.Device() as device:
        device.pool.reserve(2**20)
        assert device.pool.stats().reserved_bytes >= 2**20
        assert device.pool is device.pool


def test_the_default_pool_is_replaced_if_released_and_goes_with_its_device(new_handles):
    with kf.Device() as device:
        device.pool.reserve(2**20)
        device.pool.release()
        pool = device.pool
        assert pool.stats().reserved_bytes == 0
    assert pool.released
    assert new_handles() == []
    with pytest.raises(kf.ArgumentError, match="INVALID_HANDLE"):
        device.pool.stats()
