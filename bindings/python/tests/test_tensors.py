"""PyTorch's tensors: their rules, their flags, and autograd. Also on the stand-in for CUDA."""

import itertools
import operator

import numpy as np
import pytest
import scipy.fft
from libraries import IS_STAND_IN
from support import FOURIER, TRIGONOMETRIC, assert_close, input_for, noise, precise

import kestrelfft as kf

DTYPES = ["bool", "uint8", "int8", "int32", "int64", "float16", "bfloat16", "float32", "float64", "complex64"]


@pytest.fixture
def torch(tensors):
    return tensors.torch


@pytest.fixture
def leaf(tensors):
    """Makes a tensor in double precision that wants its gradient."""
    seeds = itertools.count()
    return lambda *shape, dtype="f8": tensors.put(noise(shape, dtype, next(seeds))).requires_grad_()


@pytest.mark.parametrize("dtype", DTYPES)
def test_dtypes_follow_pytorchs_rules(tensors, torch, dtype):
    x = tensors.put(np.arange(1, 7.0)).to(getattr(torch, dtype))
    others = [2, 0.5, np.float64(0.5), tensors.put(np.float64(3)), tensors.put(np.int64(3))]
    others += [x.real.to(getattr(torch, name)) for name in ("int8", "float16", "float32")] + [2j] * (dtype != "float16")
    for other, name in itertools.product(others, ("multiply", "divide")):
        torch.testing.assert_close(getattr(kf, name)(x, other), getattr(torch, name)(x, other))
    for name in ("exp", "square", "sum", "angle", "real"):
        if not (name == "angle" and dtype in ("float16", "bfloat16")):
            torch.testing.assert_close(getattr(kf, name)(x), getattr(torch, name)(x))
    assert kf.fft(x).dtype == (torch.complex128 if dtype == "float64" else torch.complex64)


def test_the_default_dtype_counts(tensors, torch):
    x = tensors.put(np.arange(4))
    assert kf.fft(x).dtype == torch.complex64
    torch.set_default_dtype(torch.float64)
    try:
        assert kf.fft(x).dtype == torch.complex128
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x.mT,
        lambda x: x[1:, ::2, 1:],
        lambda x: x[0].expand(3, 4, 6),
        lambda x: x[0, 0, 0].expand(5),
        lambda x: x.unfold(2, 4, 1),
        lambda x: x.conj(),
        lambda x: x.conj().imag,
        lambda x: x.real[..., 1:],
        lambda x: x[:0],
    ],
)
def test_any_strides_and_lazy_signs(tensors, view):
    x = view(tensors.put(noise((3, 4, 6), "c8")))
    for _ in range(2):
        assert_close(tensors.get(kf.fft(x)), scipy.fft.fft(precise(tensors.get(x))))
        np.testing.assert_array_equal(tensors.get(kf.transpose(x)), tensors.get(x).T)


@pytest.mark.parametrize(
    "function",
    [
        lambda t, x, w: t.exp(x).abs().square().sum(dim=0, keepdim=True).sqrt(),
        lambda t, x, w: w.unsqueeze(-1) * x.transpose(0, 1).permute(0, 1) + x.size(0) * x.dim(),
        lambda t, x, w: t.where(x.real > 0, x, other=w).mean(-1) * x.sum(dim=[]),
        lambda t, x, w: t.polar(w.relu(), t.sigmoid(w * 200)).expand(3, -1) * x.mH.t().flip(0, 1).movedim(0, 0),
        lambda t, x, w: (*x.chunk(3, -1), *x.unbind(), x[:0].flatten(1)),
        lambda t, x, w: t.view_as_real(x).flatten(1).view(3, -1, 4).clamp(min=0).pow(2).double(),
        lambda t, x, w: t.view_as_complex(t.view_as_real(x) * 2).to(t.complex128),
        lambda t, x, w: t.complex(w, w.flip(0)).roll(2, 0).conj().contiguous() * t.arange(8, device=x.device),
        lambda t, x, w: (t.ones(8, device=x.device) - x).squeeze(0).detach().type_as(x),
    ],
)
def test_a_fused_function_may_use_the_usual_methods_of_tensors(tensors, torch, function):
    x, w = tensors.put(noise((3, 8), "c8")), tensors.put(noise(8, "f4"))
    torch.testing.assert_close(kf.fuse(function)(torch, x, w), function(torch, x, w))


def test_other_functions_of_pytorch_say_that_they_cannot_be_traced(tensors, torch):
    with pytest.raises(TypeError, match=r"traced value .* PyTorch's cumsum"):
        kf.fuse(lambda x: torch.cumsum(x, 0))(tensors.put(noise(4)))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"hop_length": 5, "win_length": 11, "normalized": True, "onesided": False},
        {"center": False, "win_length": 9, "align_to_window": True},
        {"center": False, "win_length": 10, "align_to_window": False, "hop_length": 3},
        {"pad_mode": "circular", "n_fft": 15},
    ],
    ids=str,
)
@pytest.mark.parametrize("has_window", [False, True])
@pytest.mark.filterwarnings("ignore:A window was not provided", "ignore:The length of signal is shorter")
def test_stft_and_istft_are_pytorchs(tensors, torch, options, has_window):
    options = {"n_fft": 16} | options
    points = options.get("win_length", options["n_fft"])
    options["window"] = tensors.put(2 + noise(points)) if has_window else None
    x = tensors.put(noise((2, 70)))
    spectra = torch.stft(x, **options, return_complex=True)
    torch.testing.assert_close(kf.stft(x, **options), spectra, rtol=0, atol=1e-13)
    if options.get("center", True):
        options.pop("pad_mode", None)
        changed = spectra * tensors.put(noise(spectra.shape, "c16"))
        for more in ({}, {"length": 61}, {"return_complex": not options.get("onesided", True)}):
            expected = torch.istft(changed, **options, **more)
            torch.testing.assert_close(kf.istft(changed, **options, **more), expected, rtol=0, atol=1e-13)


def check_gradients(torch, function, *inputs):
    assert torch.autograd.gradcheck(function, inputs)
    assert torch.autograd.gradgradcheck(function, inputs, fast_mode=True)


@pytest.mark.parametrize("norm", [None, "ortho", "forward"])
@pytest.mark.parametrize("name", [name for name in FOURIER if name[-1] == "n"])
@pytest.mark.parametrize("s", [(3, 4), (2, 5)])
def test_gradients_of_fourier_transforms(tensors, torch, name, norm, s):
    x = tensors.put(input_for(name, (3, 3))).requires_grad_()
    check_gradients(torch, lambda x: getattr(kf, name)(x, s, norm=norm), x)


@pytest.mark.parametrize("options", [{}, {"norm": "ortho"}, {"norm": "ortho", "orthogonalize": False}], ids=str)
@pytest.mark.parametrize("type", [1, 2, 3, 4])
@pytest.mark.parametrize("name", [name for name in TRIGONOMETRIC if name[-1] == "n"])
def test_gradients_of_cosine_and_sine_transforms(torch, leaf, name, type, options):
    check_gradients(torch, lambda x: getattr(kf, name)(x, type, **options), leaf(3, 4))


FUNCTIONS = {
    "arithmetic": lambda z, x: (z * x - x / z + 2) / (x * x + 1) - z**3 + abs(x) ** x + 2**z,
    "functions": lambda z, x: kf.exp(z) * kf.sin(z) + kf.cos(x) * kf.tanh(z) + kf.sqrt(z) + kf.log(z) * kf.log10(z),
    "real ones": lambda z, x: kf.arctan2(x, z.imag) * kf.hypot(x, z.real) + kf.log1p(x) * kf.expm1(x) + kf.log2(x + 2),
    "kinks": lambda z, x: abs(z) + kf.angle(z) * kf.maximum(x, z.real) - kf.minimum(x, 0) * kf.clip(x, -0.5, 0.5),
    "steps": lambda z, x: kf.where(x > 0, z, x) * kf.floor(3 * x) + kf.sign(x),
    "views": lambda z, x: kf.roll(z.T[::-2], 1) * kf.fftshift(x)[1::2, None] + kf.flip(z).reshape(2, 2, 2).sum(1),
    "padding": lambda z, x: sum(
        kf.pad(z * x, ((1, 0), (2, 3)), mode) for mode in ("constant", "reflect", "edge", "wrap")
    ),
    "two results": lambda z, x: (kf.mean(abs(kf.fft(z * x)) ** 2, 0), kf.dct(z), kf.floor(x)),
    "convolution": lambda z, x: kf.irfft(kf.rfft(z.real * x, 8) * kf.rfft(x, 8))[:, :4] * z.imag,
    "fftconvolve": lambda z, x: kf.fftconvolve(z, x[None, :3], "same"),
    "stft": lambda z, x: kf.stft(z.real.reshape(-1), 5, 2, 4, x),
    "istft": lambda z, x: kf.istft(z.T, 6, 2, 4, x + 2, length=3),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_gradients_through_a_fused_function(torch, leaf, name):
    check_gradients(torch, kf.fuse(FUNCTIONS[name]), leaf(2, 4, dtype="c16"), leaf(4))


def test_gradients_of_a_convolution_in_blocks(torch, leaf):
    a, b = leaf(60000), leaf(5)
    assert "convolve along (1,)" in kf.fuse(kf.fftconvolve).describe(a, b)
    seed = leaf(60004).detach()
    direct = torch.nn.functional.conv1d(a[None], b.flip(0)[None, None], padding=4)[0]
    torch.testing.assert_close(*(torch.autograd.grad(y, (a, b), seed) for y in (kf.fftconvolve(a, b), direct)))


def test_gradients_of_lazy_conjugates_and_at_zero(torch, leaf):
    check_gradients(torch, lambda z: kf.fft(z.conj()).conj() * kf.fft(z.conj().imag), leaf(4, dtype="c16"))
    zeros = torch.zeros_like(leaf(3, dtype="c16"), requires_grad=True)
    kf.fuse(lambda z: kf.sum(abs(z) + kf.angle(z) + abs(z) ** 2))(zeros).backward()
    assert not zeros.grad.any()


def test_a_module_trains_its_captured_parameters(tensors, torch):
    class Layer(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.taps, self.decay = (torch.nn.Parameter(tensors.put(noise(8, seed=seed))) for seed in (1, 2))

        def step(self, fft, x):
            return fft.irfft(fft.rfft(x) * fft.rfft(self.taps * torch.exp(-self.decay)))

        @kf.fuse
        def forward(self, x):
            return self.step(kf, x)

    layer, x = Layer(), tensors.put(noise((3, 8)))
    optimizer = torch.optim.SGD(layer.parameters(), lr=0.01)
    for _ in range(3):
        expected = torch.autograd.grad(layer.step(torch.fft, x).square().sum(), list(layer.parameters()))
        optimizer.zero_grad()
        layer(x).square().sum().backward()
        torch.testing.assert_close((layer.taps.grad, layer.decay.grad), expected)
        optimizer.step()


def test_autograd_keeps_only_what_it_needs_and_notices_changes(torch, leaf):
    x = leaf(8) * 1
    linear, squared = kf.fft(x), kf.fuse(lambda x: abs(kf.fft(x)[::2]) ** 2)(x)
    x += 1
    squared += 1
    linear.real.sum().backward(retain_graph=True)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        squared.sum().backward()
    with torch.no_grad():
        assert not kf.fft(x).requires_grad
    with torch.inference_mode():
        assert kf.fft(x * 2).is_inference()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_forward_mode_is_refused_and_not_dropped(tensors, torch):
    x, forward = tensors.put(noise(8)), torch.autograd.forward_ad
    with forward.dual_level(), pytest.raises(NotImplementedError, match="jvp"):
        kf.fft(forward.make_dual(x, x))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:.*non-leaf|.*not a leaf|.*complex operators")
def test_torch_compile_works_around_it(torch, leaf):
    power = kf.fuse(lambda x, scale: abs(kf.rfft(x)) ** 2 * scale)

    def model(x):
        return (power(x.sin(), 0.5) + kf.fft(x * 2).real[..., : x.shape[-1] // 2 + 1]).cos()

    torch.compiler.reset()
    compiled = torch.compile(model, backend="aot_eager" if IS_STAND_IN else "inductor")
    for length in range(4, 16):
        x = leaf(2, length)
        results = [function(x) for function in (compiled, model)]
        torch.testing.assert_close(*results)
        torch.testing.assert_close(*(torch.autograd.grad(y.sum(), x) for y in results))


@pytest.mark.parametrize("combine", [kf.add, kf.fuse(operator.add)])
def test_a_host_array_beside_a_tensor_is_refused(tensors, combine):
    x = tensors.put(noise(4))
    with pytest.raises(ValueError, match=f"different devices.*tensor on {x.device}.*host"):
        combine(noise(4), x)
    assert tensors.get(combine(x, np.array(2.0))) == pytest.approx(noise(4) + 2)


def test_a_block_without_gradients_has_none(tensors, torch, leaf):
    @kf.fuse
    def function(x):
        with torch.no_grad():
            weights = abs(kf.fft(x))
        return x * weights, weights

    x = leaf(4)
    with torch.no_grad():
        function(x)
    assert not function(x)[1].requires_grad
    torch.testing.assert_close(*torch.autograd.grad(function(x)[0].sum(), x), torch.fft.fft(x).abs())


def test_a_number_from_a_captured_tensor_follows_it(tensors):
    x, taps = tensors.put(np.ones(2)), tensors.put(np.ones(2))
    fused = kf.fuse(lambda x: x * taps * taps[0].item())
    assert tensors.get(fused(x)).tolist() == [1, 1]
    taps.data.mul_(2)
    assert tensors.get(fused(x)).tolist() == [4, 4]
    taps = tensors.put(np.full(2, 3.0)).add_(0)
    assert tensors.get(fused(x)).tolist() == [9, 9]


def test_the_layers_of_a_captured_sequence_are_watched(tensors, torch):
    class Gain(torch.nn.Module):
        gain = 2.0

        def forward(self, x):
            return x * self.gain * torch.is_grad_enabled()

    layers, x = torch.nn.Sequential(Gain(), Gain()), tensors.put(np.ones(2))
    fused = kf.fuse(lambda x: layers(x))
    for gain in (2.0, 5.0):
        layers[1].gain = gain
        assert tensors.get(fused(x)).tolist() == [2 * gain] * 2
    with torch.no_grad():
        assert not fused(x).any()


def test_a_function_of_a_number_is_in_double_precision(tensors):
    assert tensors.get(kf.fuse(lambda x, s: x * kf.sqrt(s))(tensors.put(np.ones(1)), 2.0)) == pytest.approx(
        2**0.5, rel=1e-15
    )


def test_the_gradient_through_an_empty_array_is_zero(torch, leaf):
    for x, function in ((leaf(0, 8), kf.fft), (leaf(8), kf.fuse(lambda x: x[:0].sum()))):
        torch.testing.assert_close(*torch.autograd.grad(function(x).abs().sum(), x), torch.zeros_like(x))


def test_parameters_that_a_method_does_not_use_need_no_new_trace(tensors, torch):
    traces = []

    class Layer(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.weight, self.head = torch.nn.Parameter(tensors.put(np.ones(2))), torch.nn.Linear(2, 2)

        @kf.fuse
        def scale(self, x):
            traces.append(None)
            return x.float() * self.weight if x.ndim else x

    layer = Layer()
    for count in (2, 3):
        layer.weight.data += 1
        assert tensors.get(layer.scale(tensors.put(np.ones(2)))).tolist() == [count] * 2
    assert len(traces) == 1
