"""The union of the parties' sets of strings."""

from ppsom.blocks.union.secure import secure_union

__all__ = ["secure_union"]
