"""The keywords that the transform functions have beyond SciPy's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from ._array import DeviceArray
from ._convert import limit
from ._functions.context import CURRENT, unsupported
from ._graph.layout import Shape
from ._runners.host import HostOptions, HostRunner
from ._runners.kinds import kind_of
from ._tracing.calls import Function


class Keywords(NamedTuple):
    out: Any = None
    max_device_bytes: int | None = None
    progress: Callable[[float], object] | None = None

    def call(self, function: Function, x: Any, *args: Any) -> Any:
        """`function` gives one array, of the kind of `x`."""
        if CURRENT.get():
            raise unsupported("out, max_device_bytes or progress inside a fused function")
        return (self._on_host if isinstance(x, np.ndarray) else self._on_device)(function, x, *args)

    def _on_host(self, function: Function, x: Any, *args: Any) -> Any:
        out, budget, progress = self
        if not (out is None or isinstance(out, np.ndarray)):
            raise TypeError(f"out must be a NumPy array, since the result is one, not {type(out).__name__}")
        if not (out is None or out.flags.writeable):
            raise ValueError("out is read-only")
        if not (progress is None or callable(progress)):
            raise TypeError(f"progress must be a function of one number, not {type(progress).__name__}")
        budget = limit(budget, "max_device_bytes")
        entry, arrays, _ = function.prepare((x, *args), {})
        runner = cast("HostRunner", entry.runner)
        if out is not None:
            layout = runner.program.outputs[0].layout
            _check_shape(out, layout.shape)
            if not np.can_cast(layout.dtype.name, out.dtype, "same_kind"):
                raise TypeError(f"out is {out.dtype}, which cannot hold a result that is {layout.dtype.name}")
        [result] = runner.run_with(HostOptions(out, budget, progress), arrays, entry.scalars)
        if out is None or out is result:
            return result
        np.copyto(out, result)
        return out

    def _on_device(self, function: Function, x: Any, *args: Any) -> Any:
        out, budget, progress = self
        if budget is not None or progress is not None:
            raise ValueError(f"max_device_bytes and progress are for NumPy's arrays, not for a {type(x).__name__}")
        result = function.call((x, *args), {})
        if kind_of(out) is not kind_of(result):
            raise TypeError(f"out must be a {type(result).__name__}, like the result, not {type(out).__name__}")
        _check_shape(out, tuple(result.shape))
        if out.dtype != result.dtype:
            raise TypeError(f"out is {out.dtype}, but the result is {result.dtype}")
        if isinstance(out, DeviceArray):
            if not out.is_contiguous:
                raise ValueError("out is a DeviceArray, so it must be C-contiguous")
            result.device.queue.copy(result, out)
        else:
            out[...] = result
        return out


def take_keywords(kwargs: dict[str, Any]) -> Keywords | None:
    """Takes them out of `kwargs`. None if all have their defaults."""
    keywords = Keywords(*[kwargs.pop(name, None) for name in Keywords._fields])
    return keywords if any(value is not None for value in keywords) else None


def _check_shape(out: Any, shape: Shape) -> None:
    if tuple(out.shape) != shape:
        raise ValueError(f"out has the shape {tuple(out.shape)}, but the result has {shape}")
