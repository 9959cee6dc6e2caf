"""What a fused function takes and gives, when it is traced, and what it captures."""

import collections
import dataclasses
import functools
import inspect
import math
import pickle
import queue
import sys
import threading
import types
import typing
import weakref

import numpy as np
import pytest
import scipy.fft
from support import assert_close, noise, precise

import kestrelfft as kf
from kestrelfft._runners.job import CACHE_ENTRIES

X, W = noise((3, 8), "c8"), noise(8, "f4", seed=1)
GAIN, TAPS = 2.0, W


@kf.fuse
def compress(echo, pulse):
    """The matched filter."""
    return abs(kf.ifft(kf.fft(echo) * kf.conj(pulse)))


def counted(function):
    """The fused function, and a list that grows with each trace."""
    traces = []

    def body(*args, **kwargs):
        traces.append(None)
        return function(*args, **kwargs)

    return kf.fuse(body), traces


def assert_near(actual, expected):
    np.testing.assert_allclose(np.asarray(actual), expected, rtol=1e-5, atol=1e-5)


def test_it_gives_the_kind_that_it_takes(library):
    result = compress(library.put(X), pulse=library.put(W))
    assert type(result) is library.type
    assert_close(library.get(result), abs(scipy.fft.ifft(scipy.fft.fft(precise(X)) * W)), slack=2)


def test_it_looks_like_the_function():
    assert (compress.__name__, compress.__doc__) == ("compress", "The matched filter.")
    assert list(inspect.signature(compress).parameters) == ["echo", "pulse"]
    assert pickle.loads(pickle.dumps(compress)) is compress
    with pytest.raises(TypeError, match="pulse"):
        compress(X)


def test_it_is_traced_once_for_each_signature(library):
    fused, traces = counted(lambda x, axis=-1, norm=None, s=(8,): kf.fftn(x, s, (axis,), norm))
    x, calls = library.put(X), [{}, {"axis": 0}, {"norm": "ortho"}, {"s": (4,)}]
    for _ in range(2):
        for options in calls:
            reference = {"axes": (options.get("axis", -1),), "s": options.get("s", (8,)), "norm": options.get("norm")}
            assert_near(library.get(fused(x, **options)), scipy.fft.fftn(X, **reference))
        for other in (X[:2], X.astype("c16")):
            fused(library.put(other))
        assert_near(library.get(fused(library.put(X.T.copy()).T)), scipy.fft.fft(X))
    assert len(traces) == len(calls) + 3
    fused.cache_clear()
    fused(x)
    assert len(traces) == len(calls) + 4


def test_scalars_in_arithmetic_need_no_new_trace(library):
    def step(xp, x, dt, count, phase):
        return x * xp.exp(-1j * dt / 2 * abs(x)) * (count + 1) + abs(x) ** dt - phase * dt**2

    fused, traces = counted(functools.partial(step, kf))
    for numbers in [(0.5, 2, 1j), (2.0, -7, 1 + 0j), (0.0, 2**40, -1 - 1j)]:
        assert_near(library.get(fused(library.put(X), *numbers)), step(np, X, *numbers))
    assert len(traces) == 1


def test_an_integer_scalar_is_exact_and_checked_in_each_call():
    fused, traces = counted(lambda x, n: x + n)
    assert [fused(np.array([1]), n).item() for n in (2**62 + 1, -5)] == [2**62 + 2, -4]
    fused(np.ones(1, "u1"), 3)
    with pytest.raises(OverflowError, match="300 out of bounds for uint8"):
        fused(np.ones(1, "u1"), 300)
    assert len(traces) == 2


@pytest.mark.parametrize(
    "function",
    [
        lambda xp, x, n: xp.fft(x, 2 * n) * n,
        lambda xp, x, n: x[:, :n],
        lambda xp, x, n: x * n if n > 3 else x - n,
        lambda xp, x, n: x * math.sqrt(n),
        lambda xp, x, n: x * np.float32(np.exp(n)),
        lambda xp, x, n: x * n**0.5 * 2**-n,
        lambda xp, x, n: x * {2: 5, 4: 7}[n],
        lambda xp, x, n: x * len(f"{n:{n}}") * n.bit_length(),
        lambda xp, x, n: x * (n << 1),
        lambda xp, x, n: x * (n if isinstance(n, int) else 0),
        lambda xp, x, n: sum(x * k for k in range(n)),
        lambda xp, x, n: x * (W * n),
    ],
)
def test_any_other_use_of_a_scalar_sees_its_value(function):
    fused = kf.fuse(functools.partial(function, kf))
    for n in (2, 4, 2):
        assert_near(fused(X, n), function(scipy.fft, X, n))


def test_a_float_that_is_fixed_compiles_nothing_new():
    fused = kf.fuse(lambda x, variance: x / math.sqrt(variance))
    assert fused.describe(X, 2.0) == fused.describe(X, 3.0)


def test_numbers_that_are_equal_but_differ_are_told_apart():
    fused = kf.fuse(lambda x, s: x * s[0])
    ones = np.ones(1, "i1")
    assert [fused(ones, (s,)).dtype for s in (1, 1.0, True)] == ["i1", "f8", "i1"]
    assert [np.signbit(fused(ones, (s,))).item() for s in (0.0, -0.0)] == [False, True]
    kf.fft(kf.to_device(X), 4)
    with pytest.raises(TypeError):
        kf.fft(kf.to_device(X), 4.0)


def test_any_signature_and_any_structure(library):
    Pair, log = collections.namedtuple("Pair", "first second"), []

    @kf.fuse
    def function(x, /, *others, named, then=kf.conj, **rest):
        assert rest["log"] is log
        return Pair(then(x) + others[0][1], [named["w"] * 2, None]), {"shape": x.shape, "same": x}

    x, w = library.put(X), library.put(W)
    for _ in range(2):
        (first, (second, nothing)), extra = result = function(x, [None, w], named={"w": w}, log=log)
        assert (type(result[0]), nothing, extra["shape"]) == (Pair, None, (3, 8))
        for actual, expected in ((first, X.conj() + W), (second, 2 * W), (extra["same"], X)):
            assert_near(library.get(actual), expected)


def test_equal_results_do_not_share_memory():
    a, b = kf.fuse(lambda x: (kf.fft(x), kf.fft(x)))(kf.to_device(X))
    a.device.queue.fill(a, np.complex64(0))
    assert_near(b, scipy.fft.fft(X))


def test_a_captured_array_is_read_anew(library):
    taps = library.put(W)
    fused, traces = counted(lambda x: x * kf.fft(taps))
    for scale in (1, 2, 3):
        if scale == 2 and library.name != "device":
            taps *= 2
        elif scale > 1:
            taps = library.put(W * scale)
        assert_near(library.get(fused(library.put(X))), X * scipy.fft.fft(W * scale))
    assert len(traces) == 1
    taps = library.put(W[:1])
    assert_near(library.get(fused(library.put(X))), X * W[0])


def test_a_captured_numpy_array_serves_any_kind(library):
    taps = W.copy()
    fused = kf.fuse(lambda x: taps * x)
    for _ in range(2):
        taps += 1
        assert_near(library.get(fused(library.put(X))), X * taps)


@pytest.mark.parametrize(
    "derive",
    [
        lambda w: w * 2,
        lambda w: w[::-1],
        lambda w: w.sum(),
        lambda w: float(w[0]),
        lambda w: w[0].item(),
        lambda w: 2 if w.sum() > 12 else 3,
        lambda w: np.abs(kf.fft(w)),
    ],
)
def test_so_is_what_numpy_derives_from_one(derive):
    taps = W.copy()
    fused = kf.fuse(lambda x: x * taps * derive(taps))
    for _ in range(2):
        taps += 1
        assert_near(fused(X), X * taps * derive(taps))


def scaled(x):
    return x * GAIN * TAPS


def test_globals_are_read_anew_in_the_functions_that_it_calls(monkeypatch):
    inner = kf.fuse(lambda x: scaled(x))
    fused = kf.fuse(lambda x: inner(x) + 1)
    assert_near(fused(X), X * 2 * W + 1)
    for name, value in (("GAIN", 5.0), ("TAPS", W[::-1])):
        monkeypatch.setitem(globals(), name, value)
        assert_near(fused(X), scaled(X) + 1)


@dataclasses.dataclass
class Filter:
    taps: list
    settings: dict

    @property
    def gain(self):
        return self.settings["gain"]

    @kf.fuse
    def apply(self, x):
        return x * self.taps[-1] * self.gain


def test_a_method_reads_its_object_anew_and_does_not_keep_it():
    first, second = Filter([W], {"gain": 2.0}), Filter([W + 1], {"gain": 3.0})
    for change in (dict, lambda: first.taps.append(W * 5), lambda: first.settings.update(gain=-1.0)):
        change()
        for each in (first, second):
            assert_near(each.apply(X), X * each.taps[-1] * each.gain)
    assert (second.apply.passes(X), list(inspect.signature(second.apply).parameters)) == (1, ["x"])
    dropped = weakref.ref(second)
    del second, each
    assert dropped() is None


def test_a_function_may_count_its_own_calls():
    count = 0

    @kf.fuse
    def function(x):
        nonlocal count
        count += 1
        return x + 1

    for x in (X, W, X, W):
        function(x)
    assert count == 2


def test_the_cache_is_bounded():
    fused, traces = counted(lambda x, tag: x)
    x = kf.to_device(W)
    for tag in (*range(CACHE_ENTRIES + 1), CACHE_ENTRIES, 0):
        fused(x, str(tag))
    assert len(traces) == CACHE_ENTRIES + 2


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x: x if x.real.sum() > 0 else -x, "branch on a traced value"),
        (lambda x: float(x.real.sum()), "traced value .* Python number"),
        (np.exp, "traced value .* NumPy"),
        (np.sum, "traced value .* NumPy"),
        (np.asarray, "traced value .* NumPy"),
        (scipy.fft.fft, "traced value .* NumPy"),
        (kf.to_device, "traced value .* NumPy"),
    ],
)
def test_a_traced_value_has_no_elements_yet(function, words):
    with pytest.raises(TypeError, match=words):
        kf.fuse(lambda x, scale: function(x * scale))(X, 2.0)


def test_a_traced_value_cannot_outlive_its_call_unnoticed():
    hidden = queue.SimpleQueue()
    kf.fuse(lambda x: hidden.put(x))(X)
    kept = hidden.get()
    for use in (lambda: kept * 2, lambda: kf.fft(kept), lambda: kf.fuse(lambda x: x + kept)(X)):
        with pytest.raises(TypeError, match="kept beyond"):
            use()


def test_values_that_it_stores_or_returns_in_objects_are_real(library):
    @dataclasses.dataclass(frozen=True)
    class Result:
        total: object
        parts: object

    state, history = types.SimpleNamespace(total=library.put(W), time=0.0), []

    @kf.fuse
    def step(x, dt):
        state.total, state.time = state.total + x * dt, state.time + dt
        history.append((x * 2, dt))
        return Result(state.total, collections.OrderedDict(half=x / 2))

    for count in (1, 2, 3):
        result = step(library.put(W), 0.5)
        for actual, scale in ((state.total, 1 + count / 2), (result.total, 1 + count / 2), (history[-1][0], 2)):
            assert_near(library.get(actual), W * scale)
        assert_near(library.get(result.parts["half"]), W / 2)
        assert (type(state.time), state.time, len(history)) == (float, count / 2, count)


def test_each_call_returns_containers_of_its_own():
    fused = kf.fuse(lambda x: (x * 2, []))
    fused(X)[1].append(1)
    assert fused(X)[1] == []


class Base:
    def apply(self, x):
        return x * self.gain


class Derived(Base):
    def __init__(self):
        self.gain, self.lazy, self.made = 2.0, None, GAIN
        self.table, self.recent, self.flags = collections.OrderedDict(g=2.0), collections.deque([2.0]), set()

    def __matmul__(self, x):
        return x * self.gain

    def apply(self, x):
        return super().apply(x)

    def lazily(self, x):
        if self.lazy is None:
            self.lazy = 2.0
        return x * self.lazy

    @functools.cached_property
    def cached(self):
        return 2.0


@pytest.mark.parametrize(
    ("function", "change"),
    [
        (lambda x, it: it @ x, lambda it: setattr(it, "gain", 5.0)),
        (lambda x, it: it.apply(x), lambda it: setattr(it, "gain", 5.0)),
        (lambda x, it: x * next(iter(vars(it).values())), lambda it: setattr(it, "gain", 5.0)),
        (lambda x, it: x * getattr(it, "absent", 2.0), lambda it: setattr(it, "absent", 5.0)),
        (lambda x, it: it.lazily(x), lambda it: setattr(it, "lazy", 5.0)),
        (lambda x, it: x * it.cached, lambda it: setattr(it, "cached", 5.0)),
        (lambda x, it: x * it.table["g"], lambda it: it.table.update(g=5.0)),
        (lambda x, it: x * it.recent[-1], lambda it: it.recent.append(5.0)),
        (lambda x, it: x * (5.0 if 1 in it.flags else 2.0), lambda it: it.flags.add(1)),
        (lambda x, it: x * Derived().made, lambda it: globals().update(GAIN=5.0)),
    ],
)
@pytest.mark.parametrize("is_argument", [False, True])
def test_no_way_to_a_captured_number_goes_stale(function, change, is_argument, monkeypatch):
    monkeypatch.setitem(globals(), "GAIN", 2.0)
    it = Derived()
    (fused, traces), arguments = (
        counted(function if is_argument else lambda x: function(x, it)),
        (X, it)[: 1 + is_argument],
    )
    for _ in range(2):
        assert_near(fused(*arguments), X * 2)
    change(it)
    assert_near(fused(*arguments), X * 5)
    assert len(traces) == 2


def test_a_module_that_it_imports_and_a_random_generator(monkeypatch):
    monkeypatch.setitem(sys.modules, "settings", settings := types.ModuleType("settings"))
    generator, twin = np.random.default_rng(0), np.random.default_rng(0)

    def imports(x):
        import settings

        return x * settings.gain

    first, second = kf.fuse(imports), kf.fuse(lambda x: x * generator.random())
    for gain in (2.0, 3.0):
        settings.gain = gain
        assert_near(first(X), X * gain)
        assert_near(second(X), X * twin.random())


def test_a_scalar_of_a_captured_array_that_meets_an_argument():
    taps = np.ones(8, "f4")
    fused = kf.fuse(lambda x, gain: x * taps * (gain / taps.sum()))
    for _ in range(2):
        assert_near(fused(X, 8.0), X)
        taps *= 2


@pytest.mark.parametrize(
    ("function", "count"),
    [
        (lambda xp, x, ws: functools.reduce(lambda y, w: y + w, ws, x), 60),
        (lambda xp, x, ws: functools.reduce(lambda y, k: xp.sin(y) + k / 100, range(70), x), 0),
        (lambda xp, x, ws: functools.reduce(lambda y, k: y * 0.999 + 0.001, range(1500), x), 0),
        (
            lambda xp, x, ws: functools.reduce(
                lambda y, k: (xp.roll(y, 1, 1) + xp.roll(y, -1, 0) + y) / 3, range(12), x
            ),
            0,
        ),
        (lambda xp, x, ws: sum((x * k).sum(0) for k in range(40)), 0),
    ],
    ids=["arrays", "functions", "depth", "stencil", "sums"],
)
def test_a_job_beyond_the_limits_of_a_plan_takes_more_passes(function, count):
    x, ws = noise((5, 7)), [noise(7, seed=seed) for seed in range(count)]
    np.testing.assert_allclose(kf.fuse(functools.partial(function, kf))(x, ws), function(np, x, ws), 1e-11)


def test_a_transform_with_more_results_than_a_plan_can_store():
    results = kf.fuse(lambda x: tuple(kf.fft(x) * k for k in range(30)))(X)
    assert_near(results, scipy.fft.fft(X) * np.arange(30)[:, None, None])


def test_threads_share_a_fused_function():
    fused, results = kf.fuse(lambda x, k: kf.fft(x) * k), {}
    threads = [threading.Thread(target=lambda k=k: results.update({k: fused(X[: k % 3 + 1], k)})) for k in range(8)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    for k in range(8):
        assert_near(results[k], scipy.fft.fft(X[: k % 3 + 1]) * k)


def test_an_array_that_two_functions_share_needs_no_new_trace():
    fused, traces = counted(lambda x: scaled(x) * TAPS * math.pi)
    for _ in range(2):
        assert_near(fused(X), scaled(X) * W * math.pi)
    assert len(traces) == 1


def test_two_names_of_one_list_may_part():
    first = second = [2.0]
    fused = kf.fuse(lambda x: x * first[0] + second[0])
    for second in (first, [3.0]):
        assert_near(fused(X), X * 2 + second[0])


@pytest.mark.parametrize(
    ("dtype", "step"),
    [
        ("c16", kf.power),
        ("c16", kf.divide),
        ("c16", lambda a, b: kf.sqrt(a)),
        ("c16", lambda a, b: kf.tanh(a)),
        ("c16", lambda a, b: kf.sin(a)),
        ("c16", lambda a, b: a**-63),
        ("f8", kf.power),
        ("f8", kf.hypot),
        ("f2", kf.add),
        ("f2", kf.divide),
        ("i8", kf.remainder),
        ("i8", lambda a, b: a * b // 1000003),
        ("i1", kf.multiply),
        ("u4", lambda a, b: a.astype("f2").astype("u4")),
    ],
)
def test_the_longest_formulas_are_within_the_limits_of_a_plan(dtype, step):
    fused = kf.fuse(lambda x, y: functools.reduce(step, [y] * 210, x))
    assert fused.passes(np.ones(8, dtype), np.ones(8, dtype)) > 1


def test_a_captured_device_array_is_traced_again_only_if_it_is_downloaded(device):
    taps = kf.to_device(W)
    direct, traces = counted(lambda x: x * taps * np.float32(math.pi))
    scaled_by_first = kf.fuse(lambda x: x * taps * taps.to_numpy().tolist()[0])
    for values in (W, W + 1):
        device.queue.write(taps, values)
        assert_near(direct(X), X * values * math.pi)
        assert_near(scaled_by_first(X), X * values * values[0])
    assert len(traces) == 1


class Settings(typing.NamedTuple):
    gain: float


def test_it_says_if_it_is_traced_at_every_call():
    settings = Settings(2.0)
    usual = kf.fuse(lambda x: x * Settings(1.0).gain * settings.gain * np.pi * TAPS)
    assert "traced anew" not in usual.describe(X)
    assert "traced anew, since the function makes an array" in kf.fuse(lambda x: x * np.hanning(8)).describe(X)
