"""Cryptographic primitives, with no I/O."""
