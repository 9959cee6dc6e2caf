"""PyTorch's CUDA tensors. The package never imports PyTorch: it meets it in a program's tensors."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from numpy.typing import NDArray

from .._functions.rules import Rules, dtype_of
from .._fusion.program import Program
from .._graph.dtypes import BOOL, INT64, DType
from .._graph.layout import Layout
from .._graph.node import Node
from .cuda import cuda_device, launcher
from .host import HOST
from .job import Job
from .kind import Kind

# These take integers as floats.
_INEXACT = frozenset(
    ("divide", "sqrt", "exp", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tanh", "arctan2", "hypot")
)
# These give Python something of a tensor's elements.
_DOWNLOADS = frozenset(
    ("item", "tolist", "numpy", "equal", "allclose", "is_nonzero", "__array__", "__contains__", "__index__")
) | {"__bool__", "__int__", "__float__", "__complex__"}


class _TensorRules(Rules):
    """PyTorch's. Neither a scalar nor a tensor without axes widens a tensor of its own category."""

    rounds_scalars = False

    def __init__(self, torch: Any) -> None:
        self._torch = torch

    def native(self, dtype: DType) -> Any:
        return getattr(self._torch, dtype.name)

    def resolve(self, ufunc: str, operands: Sequence[Any]) -> DType:
        def stand_in(x: Any) -> Any:
            if isinstance(x, Node):
                return self._torch.empty((0,) * x.ndim, dtype=self.native(x.dtype), device="cpu")
            return x.item() if hasattr(x, "item") else x

        dtype = dtype_of(self._torch.result_type(stand_in(operands[0]), stand_in(operands[-1])))
        is_refused = dtype == BOOL and ufunc in ("subtract", "negative", "positive")
        if is_refused or (dtype.is_complex and ufunc in ("arctan2", "hypot")):
            raise TypeError(f"{ufunc} does not take {dtype}")
        return self.inexact(dtype) if ufunc in _INEXACT else INT64 if (ufunc, dtype) == ("square", BOOL) else dtype

    def inexact(self, dtype: DType) -> DType:
        return dtype if dtype.is_inexact else dtype_of(self._torch.get_default_dtype())

    def summed(self, dtype: DType) -> DType:
        return dtype if dtype.is_inexact else INT64


class _Memory:
    def __init__(self, torch: Any, index: int, device: Any) -> None:
        self._torch, self.index, self._device = torch, index, device
        self.pointer: Callable[[Any], int] = torch.Tensor.data_ptr

    def allocator(self, layout: Layout) -> Callable[[], Any]:
        dtype = getattr(self._torch, layout.dtype.name)
        return functools.partial(
            self._torch.empty_strided, layout.shape, layout.strides, dtype=dtype, device=self._device
        )

    def view(self, array: Any, offset: int, layout: Layout) -> Any:
        # To autograd this is no view, so the caller may change it in place.
        result = array.new_empty(0, dtype=getattr(self._torch, layout.dtype.name))
        return result.set_(array.untyped_storage(), offset // layout.dtype.itemsize, layout.shape, layout.strides)


class _TensorRunner:
    def __init__(self, kind: TensorKind, job: Job, program: Program, like: Any) -> None:
        self.program, self.job, self._kind, self._index = program, job, kind, kind.gpu_of(like)
        self._launch = launcher(program, _Memory(kind.torch, self._index, like.device))

    def run(self, arrays: list[Any], scalars: Sequence[float]) -> list[Any]:
        kind = self._kind
        for tensor in arrays:
            # In forward mode, PyTorch then says that there is no such derivative.
            if (tensor.requires_grad and kind.is_grad_enabled()) or kind.forward_mode._current_level >= 0:
                return list(kind.recorded.apply(self, scalars, *arrays))
        return self._launch(arrays, scalars, kind.current_stream(self._index))

    def launch(self, arrays: list[Any], scalars: Sequence[float]) -> list[Any]:
        return self._launch(arrays, scalars, self._kind.current_stream(self._index))


def _autograd_function(kind: TensorKind) -> Any:
    """The backward pass of a job is another job, and runs in the same way. So it has a backward pass too."""

    class KestrelFFT(kind.torch.autograd.Function):  # type: ignore[misc,name-defined]
        @staticmethod
        def forward(context: Any, runner: _TensorRunner, scalars: Sequence[float], *tensors: Any) -> tuple[Any, ...]:
            job, results = runner.job, runner.launch(list(tensors), scalars)
            # What the gradients do not read may be freed, or changed in place.
            _, needed, _, detached = job.gradient(context.needs_input_grad[2:], (True,) * len(results))
            context.job, context.scalars, context.needed = job, scalars, needed
            context.save_for_backward(*(tensors[number] for number in needed))
            context.mark_non_differentiable(*(results[number] for number in detached))
            context.set_materialize_grads(False)
            return tuple(results)

        @staticmethod
        def backward(context: Any, *seeds: Any) -> tuple[Any, ...]:
            wanted, saved = context.needs_input_grad[2:], dict(zip(context.needed, context.saved_tensors, strict=True))
            gradient = context.job.gradient(wanted, tuple(seed is not None for seed in seeds))
            tensors = [*(saved[number] for number in gradient.saved), *(seed for seed in seeds if seed is not None)]
            results = kind.run(gradient.job, tensors, context.scalars) if gradient.found else []
            found = dict(zip(gradient.found, results, strict=True))
            return None, None, *map(found.get, range(len(wanted)))

    return KestrelFFT


def _download_watcher(torch: Any) -> Any:
    class Watcher(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __init__(self, note: Callable[[], None]) -> None:
            super().__init__()
            self._note = note

        def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            if getattr(function, "__name__", "") in _DOWNLOADS:
                self._note()
            return function(*args, **kwargs or {})

    return Watcher


class TensorKind(Kind):
    notes_downloads = True

    def __init__(self, torch: Any) -> None:
        self.torch, self.rules = torch, _TensorRules(torch)
        self.is_grad_enabled, self.forward_mode = torch.is_grad_enabled, torch.autograd.forward_ad
        self._default_dtype = torch.get_default_dtype
        # The first gives -1 for the CPU. The second is what PyTorch's own compiled kernels call: the public way builds
        # an object, which takes longer than a launch.
        self.gpu_of: Callable[[Any], int] = torch.Tensor.get_device
        self.current_stream: Callable[[int], int] = getattr(torch._C, "_cuda_getCurrentRawStream", None)  # type: ignore[assignment]
        self.recorded, self._download_watcher = _autograd_function(self), _download_watcher(torch)

    def take(self, value: Any) -> tuple[Any, Hashable]:
        index = self.gpu_of(value)
        if index < 0:
            return HOST.take(value.resolve_conj().resolve_neg())
        default, mode = self._default_dtype(), self.is_grad_enabled()
        return value, (
            self,
            value.shape,
            value.stride(),
            value.dtype,
            index,
            value.is_conj(),
            value.is_neg(),
            default,
            mode,
        )

    def signature(self, value: Any) -> Hashable:
        # NumPy refuses some of the CPU's tensors.
        is_on_gpu = self.gpu_of(value) >= 0
        return self.take(value)[1] if is_on_gpu else (value.shape, value.stride(), value.dtype, value.is_conj())

    def tracing(self, note_download: Callable[[], None]) -> AbstractContextManager[object]:
        context: AbstractContextManager[object] = self._download_watcher(note_download)
        return context

    def passes_gradients(self) -> bool:
        return bool(self.is_grad_enabled())

    def layout(self, array: Any) -> Layout:
        return Layout(tuple(array.shape), dtype_of(array.dtype), array.stride(), array.is_conj(), array.is_neg())

    def location(self, array: Any) -> str:
        return f"a PyTorch tensor on {array.device}"

    def device(self, arrays: Sequence[Any]) -> int:
        return cuda_device(self.gpu_of(arrays[0]))

    def adopt(self, array: NDArray[Any], beside: Any) -> Any:
        return self.torch.from_numpy(array.astype(array.dtype.name, order="C")).to(beside.device)

    def new_runner(self, job: Job, program: Program, arrays: Sequence[Any]) -> _TensorRunner:
        return _TensorRunner(self, job, program, arrays[0])

    def run(self, job: Job, tensors: list[Any], scalars: Sequence[float]) -> list[Any]:
        signatures = tuple([self.take(tensor)[1] for tensor in tensors])
        runner = job.runners.get((self, signatures)) or self.runner(
            job, tensors, signatures, list(map(self.layout, tensors))
        )
        return runner.run(tensors, scalars)
