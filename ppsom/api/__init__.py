"""The Python interface: what the top-level names of `ppsom` stand for."""
