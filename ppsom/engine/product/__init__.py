"""Exact products, modulo 2**64, of a matrix that the parties hold in blocks with a shared matrix."""

from ppsom.engine.product.layout import Layout, Workload
from ppsom.engine.product.matrix import PrivateMatrix, Sums, traffic

__all__ = ["Layout", "PrivateMatrix", "Sums", "Workload", "traffic"]
