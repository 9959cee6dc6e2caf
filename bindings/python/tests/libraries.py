"""The kinds of array, behind one interface.

Without a GPU, tensors on the CPU pose as CUDA's: the stand-in for CUDA then runs its kernels on the host's memory.
"""

import importlib
import os
from types import SimpleNamespace

import numpy as np
import scipy.fft

import kestrelfft as kf
from kestrelfft._runners.kinds import kind_of

IS_STAND_IN = "FAKE_CUDA_HOST_MEMORY" in os.environ
HAS_GPU = "KFFT_TEST_CUDA" in os.environ
WANTED = {"numpy": not IS_STAND_IN, "device": not IS_STAND_IN, "torch": IS_STAND_IN or HAS_GPU, "cupy": HAS_GPU}
AVAILABLE = [name for name, is_wanted in WANTED.items() if is_wanted]


class _NumPy:
    """NumPy and scipy.fft under the package's names."""

    def __getattr__(self, name):
        if name == "astype":
            return lambda x, dtype: x.astype(dtype)
        return getattr(scipy.fft if name in scipy.fft.__all__ else np, name)


NUMPY = _NumPy()


def open_library(name, monkeypatch):
    """`put` makes an array of that kind from a NumPy array, and `get` goes back."""
    if name == "numpy":
        return SimpleNamespace(name=name, type=np.ndarray, put=np.array, get=np.asarray)
    if name == "device":
        return SimpleNamespace(name=name, type=kf.DeviceArray, put=to_device, get=np.asarray)
    module = importlib.import_module(name)
    if name == "cupy":
        return SimpleNamespace(name=name, type=module.ndarray, put=module.array, get=module.asnumpy, cupy=module)
    if IS_STAND_IN:
        kind = kind_of(module.empty(0))
        monkeypatch.setattr(kind, "gpu_of", lambda tensor: 0)
        monkeypatch.setattr(kind, "current_stream", lambda index: 0)
    device = "cpu" if IS_STAND_IN else "cuda"
    return SimpleNamespace(
        name=name,
        type=module.Tensor,
        put=lambda array: module.from_numpy(np.array(array)).to(device),
        get=lambda tensor: tensor.numpy(force=True),
        torch=module,
        device=device,
    )


def to_device(array):
    return kf.to_device(array, dtype=np.asarray(array).dtype)
