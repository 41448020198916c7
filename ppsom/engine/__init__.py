"""Computing on secret shares, among two or more parties of whom all but one may collude.

The functions read like numpy's. Those that send messages are awaited, and every party must make
the same calls in the same order. See docs/engine.md.
"""

from collections.abc import Awaitable, Callable

from ppsom.engine.arithmetic import matmul, multiply
from ppsom.engine.arrays import Bits, Shared, Words, concatenate, stack
from ppsom.engine.compare import absolute, equal, greater, greater_equal, less, less_equal, negative
from ppsom.engine.convert import from_bits, to_bits, to_shared, to_words
from ppsom.engine.costs import Costs
from ppsom.engine.dealer import deal
from ppsom.engine.division import Normalised, divide, normalise, truncate
from ppsom.engine.indexing import lookup, one_hot
from ppsom.engine.logic import all_of as all
from ppsom.engine.logic import any_of as any
from ppsom.engine.logic import first, logical_and, logical_or, where
from ppsom.engine.sharing import constant, private, publish, refresh, reveal, summand
from ppsom.engine.state import context
from ppsom.engine.tournament import argmin, min_and_one_hot, one_hot_min, reveal_argmin
from ppsom.errors import InputError
from ppsom.runs.public import DEALER
from ppsom.runtime import Party

__all__ = [
    "DEALER", "Bits", "Costs", "Normalised", "Shared", "Words", "absolute", "all", "any", "argmin", "concatenate",
    "constant", "context", "divide", "equal", "first", "from_bits", "greater", "greater_equal", "helpers", "less",
    "less_equal", "logical_and", "logical_or", "lookup", "matmul", "min_and_one_hot", "multiply", "negative",
    "normalise", "one_hot", "one_hot_min", "private", "publish", "refresh", "reveal", "reveal_argmin", "stack",
    "summand", "to_bits", "to_shared", "to_words", "truncate", "where",
]  # fmt: skip


def helpers(preprocessing: str) -> dict[str, Callable[[Party], Awaitable[None]]]:
    """The extra actors that a source of correlations needs: none for "ot", and one for "dealer"."""
    if preprocessing not in ("ot", "dealer"):
        raise InputError(f'preprocessing must be "ot" or "dealer", not {preprocessing!r}')
    if preprocessing == "ot":
        return {}
    import ppsom.engine.product  # noqa: F401 - it adds services to the dealer, and is built on this package

    return {DEALER: deal}
