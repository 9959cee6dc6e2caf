"""What only a GPU shows of PyTorch and CuPy: streams, allocators and graphs."""

import numpy as np
import pytest
import scipy.fft
from libraries import HAS_GPU
from support import assert_close, noise, precise

import kestrelfft as kf

if not HAS_GPU:
    pytest.skip("it needs a GPU", allow_module_level=True)

import cupy
import torch

# It has scratch, and an array between two plans.
X = noise((4, 300, 500), "f4")
job = kf.fuse(lambda x, scale: kf.irfft2(kf.rfft2(x) * kf.conj(kf.rfft2(x[0]))) * scale)
EXPECTED = scipy.fft.irfft2(scipy.fft.rfft2(precise(X)) * scipy.fft.rfft2(precise(X[0])).conj())
A_SECOND = 2 * 10**9


def test_a_cpu_tensor_gives_a_numpy_array():
    x = torch.from_numpy(X[0, :3])
    assert {type(result) for result in (kf.fft(x), kf.exp(x), kf.fuse(abs)(x), kf.to_device(x) * 2 + x.numpy())} == {
        np.ndarray
    }


@pytest.mark.parametrize(
    "other", [torch.ones(4), cupy.ones(4), kf.to_device(np.ones(4))], ids=["cpu", "cupy", "device"]
)
def test_arrays_of_two_kinds_are_both_named(other):
    with pytest.raises(ValueError, match=r"tensor on cuda:0.*(host|CuPy array on cuda:0|DeviceArray)"):
        kf.multiply(torch.ones(4).cuda(), other)


def test_it_runs_in_pytorchs_current_stream_without_waiting():
    source, stream = torch.from_numpy(X).cuda(), torch.cuda.Stream()
    with torch.cuda.stream(stream):
        x = torch.zeros_like(source)
        job(x, 1.0)
        torch.cuda.synchronize()
        torch.cuda._sleep(A_SECOND)
        x.copy_(source)
        result = job(x, 1.0)
        assert not stream.query()
        assert_close(result.cpu().numpy(), EXPECTED, slack=3)


def test_it_runs_in_cupys_current_stream_without_waiting():
    source, stream = cupy.asarray(X), cupy.cuda.Stream(non_blocking=True)
    with stream:
        x = cupy.zeros_like(source)
        job(x, 1.0)
        cupy.cuda.Device().synchronize()
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            torch.cuda._sleep(A_SECOND)
        cupy.copyto(x, source)
        result = job(x, 1.0)
        assert not stream.done
        assert_close(result.get(), EXPECTED, slack=3)


def test_cupy_arrays_of_any_strides():
    x = noise((5, 6, 8), "c8")
    for view in (lambda x: x[::-1, 1:, ::-2], lambda x: x.T, lambda x: x.imag[..., 1:], lambda x: x[:0]):
        assert_close(kf.fft(view(cupy.asarray(x))).get(), scipy.fft.fft(precise(view(x))))


def test_results_and_scratch_come_from_the_librarys_allocator():
    tensor, array, pool = torch.from_numpy(X).cuda(), cupy.asarray(X), cupy.cuda.MemoryPool()
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    with cupy.cuda.using_allocator(pool.malloc):
        results = job(tensor, 1.0), job(array, 1.0)
    taken = [(torch.cuda.memory_allocated() - before, torch.cuda.max_memory_allocated() - before)]
    for held, peak in (*taken, (pool.used_bytes(), pool.total_bytes())):
        assert results[1].nbytes <= held < 1.01 * X.nbytes
        assert peak > 2 * X.nbytes


@pytest.mark.parametrize("scale", [2.0, 3])
def test_a_pytorch_graph_replays_it_with_its_gradient(scale):
    """Its kernels for the second scalar are first compiled during the capture."""
    x = torch.zeros(X.shape, device="cuda", requires_grad=True)
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    with torch.cuda.stream(stream):
        torch.autograd.grad(job(x, 1.0).sum(), x)
    torch.cuda.synchronize()
    with torch.cuda.graph(graph, stream=stream):
        result = job(x, scale) if scale == 2 else kf.fuse(lambda x: job(x, 1.0) * 2 + job(x, 1.0))(x)
        [gradient] = torch.autograd.grad(result.square().sum(), x)
    job.cache_clear()
    x.data.copy_(torch.from_numpy(X))
    graph.replay()
    assert_close(result.numpy(force=True), EXPECTED * scale, slack=3)
    with torch.cuda.stream(stream):
        direct = torch.fft.irfft2(torch.fft.rfft2(x) * torch.fft.rfft2(x[0]).conj()) * scale
        [expected] = torch.autograd.grad(direct.square().sum(), x)
        assert_close(gradient.numpy(force=True), expected.numpy(force=True), slack=10)


def test_a_cupy_graph_replays_it():
    x, stream = cupy.zeros(X.shape, "f4"), cupy.cuda.Stream(non_blocking=True)
    with stream, cupy.cuda.using_allocator((pool := cupy.cuda.MemoryPool()).malloc):
        job(x, 1.0)
        stream.begin_capture()
        result = job(x, 1.0)
        graph = stream.end_capture()
        x.set(X)
        graph.launch()
        assert_close(result.get(), EXPECTED, slack=3)
    assert pool.used_bytes()


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")
def test_torch_compile_with_its_own_graphs():
    compiled = torch.compile(lambda x: job(x * 2, 0.5) / 2, mode="reduce-overhead")
    for _ in range(4):
        assert_close(compiled(torch.from_numpy(X).cuda()).numpy(force=True), EXPECTED, slack=3)
