"""stft, istft and fftconvolve. test_tensors.py compares the first two with PyTorch's own."""

import numpy as np
import pytest
import scipy.fft
import scipy.signal
from numpy.lib.stride_tricks import sliding_window_view
from support import assert_close, noise, precise

import kestrelfft as kf

PAD_MODES = {"reflect": "reflect", "constant": "constant", "replicate": "edge", "circular": "wrap"}


def centred(window, n_fft):
    left = (n_fft - len(window)) // 2
    return np.pad(precise(window), (left, n_fft - len(window) - left))


@pytest.mark.parametrize("pad_mode", [*PAD_MODES, None])
@pytest.mark.parametrize(("n_fft", "hop", "points", "dtype"), [(32, 8, 32, "f4"), (25, 7, 18, "f8"), (16, 21, 9, "c8")])
def test_stft(library, n_fft, hop, points, dtype, pad_mode):
    x, window = noise((2, 3, 101), dtype), noise(points, "f4", seed=1)
    padded = np.pad(precise(x), [(0, 0), (0, 0), (n_fft // 2,) * 2], PAD_MODES[pad_mode]) if pad_mode else precise(x)
    frames = sliding_window_view(padded, n_fft, -1)[..., ::hop, :] * centred(window, n_fft)
    expected = (scipy.fft.fft if dtype == "c8" else scipy.fft.rfft)(frames).swapaxes(-1, -2)
    actual = kf.stft(library.put(x), n_fft, hop, points, library.put(window), bool(pad_mode), pad_mode or "reflect")
    assert type(actual) is library.type
    assert_close(library.get(actual), expected)


@pytest.mark.parametrize("length", [None, 1, 50, 200])
@pytest.mark.parametrize(
    ("n_fft", "hop", "points", "count", "center"),
    [(32, 8, 32, 12, True), (25, 7, 18, 9, True), (16, 16, 16, 5, False), (8, 3, 8, 1, False)],
)
def test_istft(library, n_fft, hop, points, count, center, length):
    spectra, window = noise((2, n_fft // 2 + 1, count), "c16"), 2 + noise(points, seed=1)
    signal, envelope = np.zeros((2, 2, 300), np.longdouble)
    for number, frame in enumerate(scipy.fft.irfft(precise(spectra), n_fft, axis=1).transpose(2, 0, 1)):
        signal[:, number * hop :][:, :n_fft] += frame * centred(window, n_fft)
        envelope[:, number * hop :][:, :n_fft] += centred(window, n_fft) ** 2
    start, covered = n_fft // 2 * center, n_fft + hop * (count - 1)
    end = start + length if length else covered - start
    arguments = library.put(spectra), n_fft, hop, points, library.put(window), center
    if not envelope[0, start : min(end, covered)].all():
        if library.name == "numpy":
            with pytest.raises(ValueError, match="add up to zero"):
                kf.istft(*arguments, length=length)
        else:
            assert np.isnan(library.get(kf.istft(*arguments, length=length))).any()
        return
    envelope[:, covered:] = 1
    assert_close(
        library.get(kf.istft(*arguments, length=length)), signal[:, start:end] / envelope[:, start:end], slack=2
    )


def test_a_gap_between_the_windows_is_found_at_any_length():
    spectra, window = noise((9, 500), "c8"), np.hanning(17)[:16]
    assert kf.istft(spectra, 16, 4, window=window).shape == (4 * 499,)
    for options in ({"center": False}, {"hop_length": 16}, {"win_length": 8, "window": None, "length": 4 * 500 + 3}):
        with pytest.raises(ValueError, match="add up to zero"):
            kf.istft(spectra, 16, **{"hop_length": 4, "window": window} | options)


def test_a_mask_between_them_fuses(library):
    def denoise(x, window):
        spectra = kf.stft(x, 64, window=window)
        return kf.istft(spectra * (abs(spectra) > 2), 64, window=window, length=x.shape[-1])

    arguments = library.put(noise(1000)), library.put(np.hanning(65)[:64])
    assert kf.fuse(denoise).passes(*arguments) == 2
    np.testing.assert_allclose(library.get(kf.fuse(denoise)(*arguments)), library.get(denoise(*arguments)), atol=1e-13)


@pytest.mark.parametrize(
    ("function", "shape", "options", "words"),
    [
        (kf.stft, (40,), {"n_fft": 0}, "n_fft is 0"),
        (kf.stft, (40,), {"n_fft": 3}, "hop_length is 0"),
        (kf.stft, (40,), {"win_length": 17}, "win_length is 17"),
        (kf.stft, (40,), {"window": np.ones(8)}, "window has the shape"),
        (kf.stft, (8,), {}, "needs 9"),
        (kf.stft, (15,), {"center": False}, "only 15 samples"),
        (kf.stft, (), {}, "scalar"),
        (kf.stft, (40,), {"pad_mode": "edge"}, "pad_mode"),
        (kf.stft, (40,), {"onesided": True}, "complex"),
        (kf.stft, (40,), {"return_complex": False}, "always complex"),
        (kf.stft, (40,), {"align_to_window": True}, "center"),
        (kf.istft, (9,), {}, "frequencies and frames"),
        (kf.istft, (8, 5), {}, "8 frequencies"),
        (kf.istft, (9, 5), {"hop_length": 17}, "hop_length is 17"),
        (kf.istft, (9, 5), {"return_complex": True}, "onesided"),
        (kf.istft, (9, 5), {"window": np.ones(16, "c8")}, "window is complex"),
        (kf.istft, (9, 5), {"length": -1}, "length is -1"),
    ],
)
def test_bad_arguments(function, shape, options, words):
    with pytest.raises(ValueError, match=words):
        function(noise(shape, "c8"), **{"n_fft": 16} | options)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize(
    ("first", "second", "axes", "dtypes"),
    [
        ((50,), (7,), None, "f4 f4"),
        ((6,), (41,), None, "f8 c8"),
        ((60000,), (30,), None, "f4 f4"),
        ((3, 20000), (1, 17), -1, "c16 c16"),
        ((40, 3), (5, 3), [0], "f8 f8"),
        ((1, 30), (4, 9), None, "f8 f8"),
        ((30, 25), (4, 6), None, "f8 f8"),
        ((300, 500), (3, 5), None, "f4 f4"),
        ((6, 5, 7), (2, 5, 3), (0, 2), "c8 f4"),
        ((1,), (5,), None, "f4 f4"),
        ((), (), None, "f4 f8"),
        ((0,), (5,), None, "f8 f8"),
    ],
    ids=str,
)
def test_fftconvolve(library, first, second, axes, dtypes, mode):
    a, b = (noise(shape, dtype, len(dtype)) + 1 for shape, dtype in zip((first, second), dtypes.split(), strict=True))
    actual = library.get(kf.fftconvolve(library.put(a), library.put(b), mode, axes))
    assert actual.dtype == np.result_type(a, b)
    assert actual.flags.c_contiguous
    assert_close(actual, np.asarray(scipy.signal.fftconvolve(precise(a), precise(b), mode, axes)), slack=2)


def test_fftconvolve_of_integers_and_lists():
    np.testing.assert_allclose(
        kf.fftconvolve([1, 2, 3], np.int8([0, 1, 2])), np.array([0.0, 1, 4, 7, 6]), atol=1e-14, strict=True
    )


def test_fftconvolve_takes_blocks_only_for_a_short_filter():
    fused, long = kf.fuse(kf.fftconvolve), np.broadcast_to(np.float32(0), 2**22)
    assert fused.passes(long, np.ones(100, "f4")) == 2
    assert fused.passes(long, long) > 4


@pytest.mark.parametrize(
    ("first", "second", "options"),
    [
        ((4,), (4, 4), {}),
        ((4,), (4,), {"mode": "half"}),
        ((4,), (4,), {"axes": ()}),
        ((4,), (4,), {"axes": 1}),
        ((4, 4), (4, 4), {"axes": (0, 0)}),
        ((4, 3), (4, 2), {"axes": 0}),
        ((4, 2), (2, 4), {"mode": "valid"}),
    ],
)
def test_fftconvolve_refuses_what_scipy_does(first, second, options):
    for function in (scipy.signal.fftconvolve, kf.fftconvolve):
        with pytest.raises(ValueError, match=r"\w"):
            function(np.ones(first), np.ones(second), **options)
