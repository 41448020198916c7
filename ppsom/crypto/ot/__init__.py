"""The arithmetic of oblivious transfer extension, with no I/O.

Both extensions make correlated OTs. The sender holds one secret block `delta`, whose lowest bit
is 1, and a block K for each OT, whose lowest bit is 0. The receiver holds K ^ choice * delta for a
random choice, which is therefore the lowest bit of its block.
"""
