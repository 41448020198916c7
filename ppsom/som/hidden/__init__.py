"""Working with a codebook that nobody sees, in fixed point.

Each formula is written once, over `ops`: either `ppsom.engine`, on shares, or `clear`, on plain integers.
"""
