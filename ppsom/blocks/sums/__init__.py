"""Exact sums of the parties' numbers."""

from ppsom.blocks.sums.paper import ring_pass, ring_sum
from ppsom.blocks.sums.secure import secure_sum

__all__ = ["ring_pass", "ring_sum", "secure_sum"]
