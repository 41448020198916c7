"""The exact scalar product of two parties' vectors."""

from ppsom.blocks.scalar_product.secure import secure_product

__all__ = ["secure_product"]
