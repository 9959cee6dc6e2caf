"""Runs programs on each kind of array: NumPy's and the package's own under Vulkan, PyTorch's and CuPy's under CUDA."""
