"""Additively homomorphic ring-LWE encryption of 64-bit words, for exact matrix products.

`parameters` and `packing` are light; `scheme` loads numba, so import it only when it is needed.
"""
