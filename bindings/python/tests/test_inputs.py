"""Inputs of every dtype, order and rank, against SciPy."""

import numpy as np
import pytest
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from support import assert_close, assert_like_scipy, input_for, noise, precise

import kestrelfft as kf


def unaligned(x):
    shifted = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    shifted[...] = x
    assert not shifted.flags.aligned
    return shifted


def field_of_records(x):
    records = np.zeros(x.shape, [("value", x.dtype), ("tag", "u1")])
    records["value"] = x
    return records["value"]


LAYOUTS = {
    "fortran": np.asfortranarray,
    "transposed": lambda x: x.transpose(1, 0, 2),
    "reversed": lambda x: x[::-1, :, ::-1],
    "stepped": lambda x: x[:, ::2, ::-2],
    "broadcast": lambda x: np.broadcast_to(x[:1, :, :1], x.shape),
    "broadcast scalar": lambda x: np.broadcast_to(x[0, 0, 0], x.shape),
    "broadcast records": lambda x: np.broadcast_to(field_of_records(x)[0, 0], x.shape),
    "sliding": lambda x: sliding_window_view(x[0], 4, axis=-1),
    "unaligned": unaligned,
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "swapped fortran": lambda x: x.astype(x.dtype.newbyteorder(), order="F"),
    "records": field_of_records,
    "list": np.ndarray.tolist,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("name", "options"), [("fft", {}), ("rfftn", {"axes": (2, 0)}), ("hfft", {"n": 4}), ("dct", {"n": 8})]
)
def test_layouts(name, options, layout):
    assert_like_scipy(name, LAYOUTS[layout](input_for(name, (3, 4, 6))), **options)


@pytest.mark.parametrize("layout", ["fortran", "reversed", "sliding"])
@pytest.mark.parametrize(("name", "dtype"), [("fft", "f8"), ("dct", "c16")])
def test_layouts_that_change_between_real_and_complex(name, dtype, layout):
    assert_like_scipy(name, LAYOUTS[layout](noise((3, 4, 6), dtype)))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_to_device_takes_any_layout(layout):
    x = LAYOUTS[layout](noise((3, 4, 6), "c16"))
    np.testing.assert_array_equal(kf.to_device(x).to_numpy(), np.array(x, "c16"), strict=True)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", ">i4", "i8", "u8", "f2", "O"])
@pytest.mark.parametrize("name", ["fft", "rfft", "irfft", "dct"])
def test_other_dtypes(name, dtype, on_device):
    assert_like_scipy(name, (np.arange(18).reshape(3, 6) ** 2 % 7).astype(dtype), on_device=on_device)


def test_an_array_subclass_gives_a_plain_array():
    assert_like_scipy("fft", np.ma.masked_array(noise((3, 6))))


@pytest.mark.parametrize(("shape", "n"), [((0, 6), None), ((3, 0, 6), 9), ((3, 0), 4)])
@pytest.mark.parametrize("name", ["fft", "rfft", "irfft", "dst"])
def test_empty_arrays(name, shape, n, on_device):
    assert_like_scipy(name, np.empty(shape, "f4"), n=n, on_device=on_device)


@pytest.mark.parametrize("name", ["fftn", "idctn"])
def test_no_axes_leave_the_array_as_it_is(name):
    for x, options in ((np.arange(6), {"axes": ()}), (np.arange(6), {"s": ()}), (np.array(2.5), {})):
        expected = getattr(scipy.fft, name)(x, **options)
        np.testing.assert_array_equal(getattr(kf, name)(x, **options), expected, strict=True)


@pytest.mark.parametrize(
    "options",
    [{"axes": (4,)}, {"axes": (9, 1, 7, 3, 5), "s": (3, 2, 1, 2, 4), "norm": "ortho"}, {}],
    ids=["merged", "interleaved", "all"],
)
@pytest.mark.parametrize("name", ["fftn", "rfftn", "irfftn", "dctn"])
def test_more_axes_than_a_plan_has(name, options, on_device):
    assert_like_scipy(name, input_for(name, (2,) * 9 + (3,)), on_device=on_device, **options)


def test_many_axes_in_fortran_order_and_of_length_one():
    assert_like_scipy("fft", np.asfortranarray(noise((2,) * 9 + (3,), "c16")), axis=4)
    assert_like_scipy("fftn", noise((1,) * 10 + (6,) + (1,) * 10, "c16"))


def test_sliding_windows_are_sent_without_their_copies():
    frames = sliding_window_view(noise(4096, "c16"), 64)
    with kf.Device() as fresh, kf.use_device(fresh):
        assert_close(kf.fft(frames), scipy.fft.fft(precise(frames)))
        assert fresh.pool.stats().peak_used_bytes < 1.1 * frames.nbytes
