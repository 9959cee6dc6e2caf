"""Devices, pools, buffers and queues."""

import copy
import gc
import pickle
import uuid

import numpy as np
import pytest

import kestrelfft as kf


def contents(queue, buffer):
    out = bytearray(buffer.nbytes)
    queue.read(buffer, out)
    return bytes(out)


def test_every_handle_is_released_by_its_block():
    with (
        kf.Device() as device,
        kf.Pool(device) as pool,
        kf.Buffer(pool, 8) as buffer,
        kf.Queue(device) as queue,
        kf.Plan(device, (4,), prepare=()) as plan,
    ):
        own_queue = device.queue
        uses = {device: device.trim, pool: pool.stats, buffer: buffer.commit, queue: queue.finish, plan: plan.info}
        for handle, use in uses.items():
            use()
            assert not handle.released
    assert own_queue.released
    for handle, use in uses.items():
        assert handle.released
        handle.release()
        with pytest.raises(kf.ArgumentError) as raised:
            use()
        assert raised.value.status is kf.Status.INVALID_HANDLE


def test_a_handle_cannot_get_a_second_owner(pool):
    for duplicate in (copy.copy, pickle.dumps):
        with pytest.raises(TypeError, match="Pool cannot be copied"):
            duplicate(pool)


def test_a_device_is_chosen_by_index_or_uuid(device):
    listed = kf.list_devices()[device.info.index]
    assert listed == device.info
    assert listed.usable
    assert listed.name
    for which in (listed.index, listed.uuid):
        with kf.Device(which) as chosen:
            assert chosen.info == listed
    for which in (1000, uuid.UUID(int=1)):
        with pytest.raises(kf.Error, match="NO_DEVICE"):
            kf.Device(which)


def test_a_released_queue_of_a_device_is_replaced(device):
    with device.queue as first:
        assert device.queue is first
    assert not device.queue.released


def test_a_queue_outlives_its_collected_device():
    queue = kf.Device().queue
    gc.collect()
    queue.finish()
    assert not queue.released


def test_tuning_moves_between_devices():
    with kf.Device() as first, kf.Device() as second:
        empty = second.export_tuning()
        kf.Plan(first, (4,))
        blob = first.export_tuning()
        second.import_tuning(blob)
        assert len(second.export_tuning()) == len(blob) > len(empty)
        with pytest.raises(kf.ArgumentError, match="BAD_DATA"):
            second.import_tuning(blob[:-1])


def test_an_error_carries_its_status_and_sentence(device):
    with pytest.raises(kf.OutOfMemoryError) as raised:
        kf.Buffer(kf.Pool(device, max_bytes=4096), 12345)
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.status is kf.Status.POOL_LIMIT
    assert "4096" in error.message
    assert str(error) == f"POOL_LIMIT: {error.message}"
    assert str(kf.Error(99, "from a newer library")) == "status 99: from a newer library"


def test_a_pool_reserves_retains_and_trims(device, pool):
    pool.reserve(2**20)
    assert pool.stats().largest_free_bytes >= 2**20
    pool.trim()
    assert pool.stats().reserved_bytes == 0
    with kf.Pool(device, retain_bytes=0) as frugal:
        kf.Buffer(frugal, 100).release()
        assert frugal.stats().reserved_bytes == 0
        frugal.set_retention(None)
        kf.Buffer(frugal, 100, dedicated=True).release()
        assert frugal.stats().reserved_bytes == 0
        kf.Buffer(frugal, 100).release()
        assert frugal.stats().reserved_bytes > 0


def test_transfers_fills_and_copies(pool, queue):
    buffer = kf.Buffer(pool, 12)
    queue.write(buffer, b"abc", offset=1)
    queue.write(buffer, np.frombuffer(b"defg", np.uint8).reshape(2, 2).T, offset=4)
    assert contents(queue, buffer) == b"\0abcdfeg\0\0\0\0"
    queue.fill(buffer, b"xy", offset=8)
    queue.fill(buffer, np.uint8(ord("-")), nbytes=1)
    queue.copy(buffer.view(0, 4), buffer.view(2))
    assert contents(queue, buffer) == b"-a-abcegxyxy"
    tail = np.empty(3, np.uint8)
    queue.read(buffer, tail, offset=9)
    assert tail.tobytes() == b"yxy"


def test_a_mapping_shares_memory_and_keeps_it_alive(device, queue):
    with kf.Pool(device, memory="host", retain_bytes=0) as pinned:
        with kf.Buffer(pinned, 4, uninitialized=True) as buffer:
            mapped = buffer.map()
            mapped[:] = list(b"abcd")
            with pytest.raises(kf.Error, match="UNINITIALIZED"):
                contents(queue, buffer)
            buffer.commit()
            assert contents(queue, buffer) == b"abcd"
            queue.write(buffer, b"z")
            assert buffer.map().tobytes() == b"zbcd"
        part = mapped[1:]
        del mapped
        gc.collect()
        assert pinned.stats().used_bytes > 0
        assert part.tobytes() == b"bcd"
        del part
        assert pinned.stats().used_bytes == 0
        assert kf.Buffer(pinned, 0).map().size == 0


def test_bounds_tickets_and_marks(device, pool):
    buffer = kf.Buffer(pool, 64)
    with kf.Queue(device, nonblocking=True, max_commands=1, max_bytes=32) as queue:
        with pytest.raises(kf.Error, match="QUEUE_BYTE_LIMIT"):
            queue.fill(buffer, b"a")
        start = queue.mark()
        queue.wait(queue.submit(), timeout=float("inf"))
        end = queue.mark()
        assert queue.elapsed(start, end) >= 0
        queue.finish(timeout=300)
        with pytest.raises(kf.ArgumentError, match="ticket"):
            queue.wait(queue.submit() + 1000)


@pytest.mark.parametrize(
    ("misuse", "exception", "words"),
    [
        (lambda pool, queue, buffer: kf.Buffer(pool, 2**64 + 8), ValueError, "nbytes"),
        (lambda pool, queue, buffer: kf.Buffer(pool, 8.0), TypeError, "nbytes"),
        (lambda pool, queue, buffer: kf.Buffer(queue, 8), TypeError, "pool must be a kestrelfft.Pool"),
        (lambda pool, queue, buffer: kf.Device(2**32), ValueError, "index"),
        (lambda pool, queue, buffer: kf.Pool(pool.device, max_bytes=0), ValueError, "max_bytes"),
        (lambda pool, queue, buffer: kf.Pool(pool.device, memory="disk"), ValueError, "'device', 'host'"),
        (lambda pool, queue, buffer: kf.to_device([1.0], pool.device), TypeError, "kestrelfft.Pool"),
        (lambda pool, queue, buffer: buffer.view(9), kf.ArgumentError, "9"),
        (lambda pool, queue, buffer: buffer.map(), kf.ArgumentError, "KFFT_MEMORY_HOST"),
        (lambda pool, queue, buffer: queue.write(buffer, b"a", offset=-1), ValueError, "offset is -1"),
        (lambda pool, queue, buffer: queue.write(buffer, bytes(9)), kf.ArgumentError, "9"),
        (lambda pool, queue, buffer: queue.write(buffer, [1]), TypeError, "list"),
        (lambda pool, queue, buffer: queue.write(np.zeros(8), b"a"), TypeError, "kestrelfft.Buffer"),
        (lambda pool, queue, buffer: queue.read(buffer, np.empty(1, object)), TypeError, "objects"),
        (lambda pool, queue, buffer: queue.read(buffer, bytes(8)), ValueError, "writable"),
        (lambda pool, queue, buffer: queue.read(buffer, np.float32(0)), ValueError, "writable"),
        (lambda pool, queue, buffer: queue.read(buffer, np.empty(8, "u1")[::-1]), ValueError, "contiguous"),
        (lambda pool, queue, buffer: queue.fill(buffer, b"abc"), kf.ArgumentError, "3"),
        (lambda pool, queue, buffer: queue.finish(-1), ValueError, "timeout"),
    ],
)
def test_misuse_is_refused_and_loses_nothing(pool, queue, misuse, exception, words):
    buffer = kf.Buffer(pool, 8)
    queue.write(buffer, b"12345678")
    with pytest.raises(exception, match=words):
        misuse(pool, queue, buffer)
    assert contents(queue, buffer) == b"12345678"
