"""Oblivious transfer (OT) between pairs of parties, and the correlated randomness made from it.

Each module builds on the one before: `base` (OT on a curve), `link` (extension to any number),
`pads` (random OT), `transfer` and `products` (OT and multiplication of chosen values), `source`.
"""
