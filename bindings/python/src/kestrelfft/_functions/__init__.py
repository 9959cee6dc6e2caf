"""The package's functions, from nodes to nodes, with the arguments and the errors of NumPy, SciPy and PyTorch."""
