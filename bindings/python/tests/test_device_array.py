import numpy as np
import pytest
import scipy.fft
from support import assert_close, noise, precise

import kestrelfft as kf


def test_a_chain_stays_on_the_device(monkeypatch):
    x = noise((3, 4, 6))
    signal = kf.to_device(x)
    with monkeypatch.context() as patch:
        patch.delattr(kf.Queue, "read")
        patch.delattr(kf.Queue, "write")
        result = kf.ifft(kf.rfft2(kf.dct(signal)), axis=0)
    assert_close(result.to_numpy(), scipy.fft.ifft(scipy.fft.rfft2(scipy.fft.dct(precise(x))), axis=0))
    np.testing.assert_array_equal(signal.to_numpy(), x)


def test_attributes(device):
    array = kf.to_device(noise((3, 4), "c8"))
    assert (array.shape, array.dtype, array.ndim, array.size, array.nbytes) == ((3, 4), "c8", 2, 12, 96)
    assert array.device is device
    assert repr(array).startswith("DeviceArray(shape=(3, 4), dtype=complex64")


def test_a_scalar_keeps_its_rank():
    np.testing.assert_array_equal(kf.to_device(3).to_numpy(), np.array(3.0), strict=True)


def test_numpy_converts_it_with_a_copy():
    x = noise(6)
    np.testing.assert_array_equal(np.asarray(kf.to_device(x), "f4"), x.astype("f4"), strict=True)
    with pytest.raises(ValueError, match="without a copy"):
        kf.to_device(x).__array__(copy=False)


def test_reshape_shares_memory_and_outlives_the_original(device):
    x = noise(12)
    with kf.to_device(np.zeros(12)) as flat:
        matrix = flat.reshape(-1, 6)
        device.queue.write(flat, x)
        assert flat.reshape((3, 4)).shape == (3, 4)
        with pytest.raises(ValueError, match="size 12"):
            flat.reshape(5, 2)
    np.testing.assert_array_equal(matrix.to_numpy(), x.reshape(2, 6))


def test_releasing_the_result_of_no_axes_keeps_the_input():
    array = kf.to_device([1.0, 2.0])
    kf.fftn(array, axes=()).release()
    assert array.to_numpy().tolist() == [1, 2]


def test_results_come_from_the_pool_of_the_input_and_go_back(pool):
    with kf.to_device(noise((3, 6)), pool) as signal:
        alone = pool.stats().used_bytes
        spectrum = kf.fft(signal)
        assert spectrum.buffer.pool is pool
        assert pool.stats().used_bytes > alone
        del spectrum
        assert pool.stats().used_bytes == alone
    assert pool.stats().used_bytes == 0
    with pytest.raises(kf.ArgumentError, match="INVALID_HANDLE"):
        kf.fft(signal)


def test_a_full_pool_loses_nothing(device):
    x = noise(2**12, "c16")
    with kf.Pool(device, max_bytes=x.nbytes) as pool:
        signal = kf.to_device(x, pool)
        with pytest.raises(MemoryError, match="POOL_LIMIT"):
            kf.fft(signal, overwrite_x=True)
        np.testing.assert_array_equal(signal.to_numpy(), x)


def test_it_wraps_a_view_that_another_queue_wrote(pool, queue):
    x, buffer = noise((3, 6), "c8"), kf.Buffer(pool, 1000)
    queue.write(buffer, x, offset=4)
    assert_close(kf.fft(kf.DeviceArray(buffer.view(4), (3, 6), "c8")).to_numpy(), scipy.fft.fft(precise(x)))


def test_wrapping_is_checked(pool):
    buffer = kf.Buffer(pool, 16)
    with pytest.raises(ValueError, match="20 bytes, but the buffer has 16"):
        kf.DeviceArray(buffer, (5,), "f4")
    with pytest.raises(ValueError, match="shape is -2"):
        kf.DeviceArray(buffer, (-2, -2), "f4")
    with pytest.raises(TypeError, match="object"):
        kf.DeviceArray(buffer, (2,), "O")


def test_it_keeps_to_its_own_device(device_without_f64):
    x = noise((3, 6), "c8")
    with kf.use_device(device_without_f64):
        signal = kf.to_device(x)
    spectrum = kf.fft(signal)
    assert spectrum.device is device_without_f64 is not kf.current_device()
    assert_close(spectrum.to_numpy(), scipy.fft.fft(precise(x)))
