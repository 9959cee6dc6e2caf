import numpy as np
import pytest
import scipy.fft
import scipy.signal
from support import FUNCTIONS, assert_close, input_for, noise, precise, run_python

import kestrelfft as kf


def ours_alone():
    return scipy.fft.set_backend(kf.scipy_backend, only=True)


def assert_declined(function, *args):
    expected = function(*args)
    with ours_alone(), pytest.raises(NotImplementedError, match="No selected backends"):
        function(*args)
    with scipy.fft.set_backend(kf.scipy_backend):
        np.testing.assert_array_equal(function(*args), expected, strict=True)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_it_does_every_transform(name):
    function, x = getattr(scipy.fft, name), input_for(name, (3, 4, 6))
    with ours_alone():
        actual = function(x=x, norm="forward", workers=2)
    assert_close(actual, function(precise(x), norm="forward"))


def test_a_device_array_stays_one():
    x = noise((3, 6), "c16")
    with ours_alone():
        spectrum = scipy.fft.fft(kf.to_device(x))
    assert_close(spectrum.to_numpy(), scipy.fft.fft(precise(x)))


def test_scipy_signal_runs_on_it():
    a, b = noise(20), noise(5, seed=1)
    with ours_alone():
        actual = scipy.signal.fftconvolve(a, b)
    assert_close(actual, np.convolve(precise(a), precise(b)), slack=2)


@pytest.mark.parametrize("dtype", [np.longdouble, np.clongdouble])
def test_it_declines_long_double(dtype):
    assert_declined(scipy.fft.fft, noise(6, dtype))


def test_it_declines_f64_on_a_device_without_it(device_without_f64):
    single = noise((3, 6), "c8")
    with kf.use_device(device_without_f64):
        assert_declined(scipy.fft.rfft, noise(6))
        assert_declined(scipy.fft.dct, [1, 2, 3])
        with ours_alone():
            actual = scipy.fft.fft(single)
    assert_close(actual, scipy.fft.fft(precise(single)))


def test_it_declines_other_functions():
    with ours_alone(), pytest.raises(NotImplementedError, match="No selected backends"):
        scipy.fft.fht(noise(6), 0.1, 0.5)


def test_a_global_backend_leaves_declined_calls_to_a_registered_scipy():
    lines = run_python("""
        import numpy as np, scipy.fft
        import kestrelfft as kf

        scipy.fft.set_global_backend(kf.scipy_backend)
        for _ in range(2):
            try:
                print(scipy.fft.rfft(np.longdouble([1, 2])).real.astype(int))
            except NotImplementedError:
                print("declined")
                scipy.fft.register_backend("scipy")
    """)
    assert lines == ["declined", "[ 3 -1]"]


def test_a_bad_argument_is_an_error_and_not_declined():
    with ours_alone(), pytest.raises(ValueError, match="norm is 'sideways'"):
        scipy.fft.fft(noise(6), norm="sideways")
