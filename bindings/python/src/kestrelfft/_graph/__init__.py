"""A job as a graph of operations on arrays, and the graph of its gradients. It knows no device and no library."""
