"""Each function against NumPy's: its values, its dtypes, its signature and its errors."""

import itertools
import operator

import numpy as np
import pytest
from libraries import to_device
from support import noise

import kestrelfft as kf

DTYPES = ["?", "i1", "u1", "i4", "i8", "u8", "f2", "f4", "f8", "c8"]
UNARY = "negative absolute conjugate square sqrt exp expm1 log log2 log10 log1p sin cos tanh floor ceil trunc rint sign"
UNARY = [*UNARY.split(), "isnan", "isfinite", "logical_not", "real", "imag", "angle"]
BINARY = "add subtract multiply divide power floor_divide remainder arctan2 hypot maximum minimum equal not_equal less"
BINARY = [*BINARY.split(), "less_equal", "greater", "greater_equal", "logical_and", "logical_or", "logical_xor"]


def sample(dtype, shape=(24,), seed=0):
    """Integers cover their range, so that arithmetic wraps."""
    dtype = np.dtype(dtype)
    if dtype.kind in "fc":
        return (3 * noise(shape, "c16" if dtype.kind == "c" else "f8", seed)).astype(dtype)
    bits = np.random.default_rng(seed).integers(-(2**63), 2**63, shape)
    return bits % 2 == 0 if dtype.kind == "b" else (bits >> np.arange(bits.size).reshape(shape) * 5 % 63).astype(dtype)


def assert_same(actual, expected):
    actual, expected = np.asarray(actual), np.asarray(expected)
    if expected.dtype.kind in "fc":
        limits = np.finfo(expected.dtype)
        np.testing.assert_allclose(actual, expected, 16 * limits.eps, limits.tiny, strict=True)
    else:
        np.testing.assert_array_equal(actual, expected, strict=True)


def is_missing(name, expected, *operands):
    """The cases that docs/python.md lists."""
    kind = np.result_type(*operands).kind
    return (
        (kind == "c" and name in ("expm1", "log1p", "rint", "sign", "maximum", "minimum"))
        or (kind == "c" and name.startswith(("less", "greater")))
        or (kind == "f" and name in ("floor_divide", "remainder"))
        or (name == "power" and expected.dtype.kind in "iu" and isinstance(operands[1], np.ndarray))
    )


def compare(name, *operands):
    try:
        with np.errstate(all="ignore"):
            expected = getattr(np, name)(*operands)
    except (TypeError, ValueError, OverflowError) as error:
        is_integer_power = name == "power" and isinstance(operands[1], np.ndarray)
        with pytest.raises((type(error), kf.UnsupportedError) if is_integer_power else type(error)):
            getattr(kf, name)(*operands)
        return
    if is_missing(name, expected, *operands):
        with pytest.raises(kf.UnsupportedError, match="kestrelfft has no"):
            getattr(kf, name)(*operands)
    else:
        assert_same(getattr(kf, name)(*operands), expected)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f2", "f4", "f8", "c8"])
@pytest.mark.parametrize("name", UNARY)
def test_functions_of_one_array(name, dtype):
    x = sample(dtype)
    compare(name, x % 11 if x.dtype.kind in "iu" and name.startswith(("exp", "sin", "cos")) else x)


@pytest.mark.parametrize("dtypes", ["? ?", "i1 u1", "u4 u4", "i8 i4", "f2 i1", "f4 i2", "f4 f8", "c8 f4"])
@pytest.mark.parametrize("name", BINARY)
def test_functions_of_two_arrays(name, dtypes):
    a, b = (
        sample(dtype, shape, seed)
        for seed, (dtype, shape) in enumerate(zip(dtypes.split(), [(3, 8), (8,)], strict=True))
    )
    compare(name, a, b % 5 if name == "power" and b.dtype.kind == "i" else b)


@pytest.mark.parametrize(
    "scalar", [True, 3, -2, 300, 2**40 + 1, 0.1, 2j, 1 - 2j, np.float64(0.1), np.int8(3)], ids=repr
)
@pytest.mark.parametrize("dtype", ["?", "u1", "i8", "f2", "f4", "c8"])
def test_scalars_widen_an_array_only_if_they_are_numpys(dtype, scalar):
    if dtype == "f2" and scalar == 2**40 + 1:
        scalar = 2049
    compare("multiply", sample(dtype), scalar)
    compare("equal", scalar, sample(dtype))


@pytest.mark.parametrize("exponent", [0, 1, 2, 3, 7, 100, -1, -2, 0.5, 2.0, 1.7])
@pytest.mark.parametrize("dtype", ["i2", "f4", "c16"])
def test_powers(dtype, exponent):
    x = sample(dtype)
    if exponent == 100 and dtype != "i2":
        # The error of a power grows with its exponent.
        return np.testing.assert_allclose(
            kf.power(x / 3, exponent), (x / 3) ** exponent, 1e-13 if dtype == "c16" else 1e-5, 1e-30
        )
    compare("power", x, exponent)


@pytest.mark.parametrize(("source", "target"), list(itertools.permutations(DTYPES, 2)))
def test_astype_truncates_wraps_and_rounds(source, target):
    x = sample(source)
    x = (
        abs(x.real) * 40 + x - x.real
        if x.dtype.kind in "fc" and target[0] == "u"
        else x * 40
        if x.dtype.kind in "fc"
        else x
    )
    with np.errstate(over="ignore"):
        expected = (x.real if target not in ("?", "c8") else x).astype(target)
    actual = kf.astype(x, target)
    assert_same(actual, expected) if source == "u8" else np.testing.assert_array_equal(actual, expected, strict=True)


def test_a_fused_function_rounds_and_wraps_as_each_step_would():
    def steps(x, n):
        return (x.astype("f2") * 3 + 1).astype("f8"), (n * n + 100) // 3, x.astype("f4").astype("f8") - x

    x, n = sample("f8"), sample("i1")
    for actual, expected in zip(kf.fuse(steps)(x, n), steps(x, n), strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i4", "i8", "u8", "f2", "f4", "c16"])
@pytest.mark.parametrize("options", [{}, {"axis": 1}, {"axis": (0, -1), "keepdims": True}, {"axis": ()}], ids=str)
def test_sums_and_means(dtype, options):
    x = sample(dtype, (3, 4, 5))
    x = abs(x.real) + x - x.real if x.dtype.kind in "fc" else x
    assert_same(kf.sum(x, **options), np.sum(x, **options))
    assert_same(
        kf.mean(x % 99 if x.dtype.kind == "i" else x, **options),
        np.mean(x % 99 if x.dtype.kind == "i" else x, **options),
    )


def test_sums_with_a_dtype_and_of_nothing():
    x = sample("i1", (6, 50))
    assert_same(kf.sum(x, 1, "i1"), x.sum(1, "i1"))
    assert_same(kf.mean(x, 0, "f4"), x.mean(0, "f4"))
    assert_same(kf.sum(np.empty((0, 3), "f4"), 0), np.zeros(3, "f4"))
    assert np.isnan(kf.mean(np.empty((0, 3), "f4"), 0)).all()


def test_sums_and_shifts_along_more_axes_than_a_plan_has():
    x = sample("f8", (2, 3) * 5) + 4
    assert_same(kf.sum(x, (0, 2, 4, 6, 8)), x.sum((0, 2, 4, 6, 8)))
    assert_same(kf.sum(x), x.sum())
    assert_same(kf.fftshift(x, range(1, 10)), np.fft.fftshift(x, range(1, 10)))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("clip", (-1, 0.5)),
        ("clip", (None, np.nan)),
        ("clip", (2, 1)),
        ("where", (1.5, 2j)),
        ("angle", (True,)),
        ("reshape", ((4, -1),)),
        ("moveaxis", ((0, 1), (-1, 0))),
        ("swapaxes", (0, -1)),
        ("squeeze", (1,)),
        ("expand_dims", ((0, -1),)),
        ("broadcast_to", ((2, 3, 5, 8),)),
        ("flip", ((0, 2),)),
        ("roll", ((1, -3, 2), (0, 2, 2))),
        ("roll", (5,)),
        ("pad", (2, "edge")),
        ("pad", (((1, 2), (0, 0), (7, 0)), "reflect")),
    ],
)
def test_functions_with_options(name, arguments):
    x = sample("f4", (3, 1, 8))
    assert_same(getattr(kf, name)(x, *arguments), getattr(np, name)(x, *arguments))


@pytest.mark.parametrize(
    "call",
    [
        lambda xp, x: x + x[:2],
        lambda xp, x: x[3],
        lambda xp, x: x[0, 0, 0],
        lambda xp, x: x[..., ...],
        lambda xp, x: x[0.5],
        lambda xp, x: x[::0],
        lambda xp, x: x.reshape(5, -1),
        lambda xp, x: x.transpose(0, 0),
        lambda xp, x: x.squeeze(0),
        lambda xp, x: x.astype("nonsense"),
        lambda xp, x: x & x,
        lambda xp, x: -(x > 0),
        lambda xp, x: x.astype("u1") + 300,
        lambda xp, x: x.astype("i2") ** -1,
        lambda xp, x: x + "a",
        lambda xp, x: len(x[0, 0, ...]),
        lambda xp, x: xp.sum(x, 2),
        lambda xp, x: xp.mean(x, (0, 0)),
        lambda xp, x: xp.roll(x, 1, 2),
        lambda xp, x: xp.pad(x, -1),
        lambda xp, x: xp.pad(x, 1.5),
        lambda xp, x: xp.broadcast_to(x, (3, 5)),
        lambda xp, x: xp.exp(),
        lambda xp, x: xp.exp(np.array(["a"])),
    ],
)
def test_mistakes_raise_what_numpy_does(call):
    x = sample("f4", (3, 4))
    with pytest.raises((TypeError, ValueError, IndexError, OverflowError)) as expected:
        call(np, x)
    general = next(kind for kind in expected.type.__mro__ if not kind.__module__.startswith("numpy._"))
    for run in (call, kf.fuse(call)):
        with pytest.raises(general):
            run(kf, to_device(x))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x[x > 0],
        lambda x: x[[0, 1]],
        lambda x: operator.setitem(x, 0, 1),
        lambda x: x.astype("i4") & 1,
        lambda x: x.astype("u8") < 1,
        lambda x: kf.equal(x.astype("u8"), x.astype("i8")),
        lambda x: x.astype(np.longdouble),
        lambda x: x.view("i4"),
        lambda x: x.sum(out=x),
        lambda x: kf.pad(x, 9, "wrap"),
    ],
)
def test_what_is_missing_says_so(call):
    with pytest.raises(kf.UnsupportedError, match="kestrelfft has no"):
        call(to_device(sample("f4", (3, 4))))


def test_lists_and_numbers_are_taken_as_numpy_takes_them():
    assert_same(kf.add([1, 2], (0.5, 1)), np.array([1.5, 3]))
    assert_same(kf.exp(0), np.array(1.0))
    assert_same(kf.sum(a=[[1, 2], [3, 4]], axis=0), np.array([4, 6]))


def test_clip_takes_bounds_beyond_the_range_of_an_integer():
    x = sample("u1")
    assert_same(kf.clip(x, -1, 5), np.minimum(x, 5))
    assert_same(kf.clip(x, min=7, max=300), np.maximum(x, 7))
