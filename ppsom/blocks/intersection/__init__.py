"""What all the parties' sets have in common."""

from ppsom.blocks.intersection.secure import intersection_size

__all__ = ["intersection_size"]
