"""Computing on hidden values. The run's settings choose the scheme that hides them.

The functions read like numpy's. Those that send messages are awaited, and every party must make
the same calls in the same order. See docs/engine.md.
"""

from ppsom.engine.additive.costs import Costs
from ppsom.engine.arithmetic import Normalised, divide, matmul, multiply, normalise, rounded, truncate
from ppsom.engine.arrays import Bits, Shared, Words
from ppsom.engine.choice import Holder, costs_of, helpers, install, scheme_of
from ppsom.engine.clear import Clear, evaluate
from ppsom.engine.compare import (
    absolute,
    argmin,
    equal,
    greater,
    greater_equal,
    less,
    less_equal,
    min_and_one_hot,
    negative,
    one_hot_min,
    reveal_argmin,
)  # fmt: skip
from ppsom.engine.costs import CostModel, Price
from ppsom.engine.fixed import ROOM, Fixed, Reciprocal, decode, encode
from ppsom.engine.guards import close_inputs, random, require, within
from ppsom.engine.hidden import concatenate, stack
from ppsom.engine.indexing import lookup, one_hot
from ppsom.engine.logic import all_of as all
from ppsom.engine.logic import any_of as any
from ppsom.engine.logic import first, from_bits, logical_and, logical_or, to_bits, to_shared, to_words, where
from ppsom.engine.macs import restore_with_mac, store_mac
from ppsom.engine.scheme import Scheme
from ppsom.engine.sharing import (
    any_party,
    constant,
    from_snapshot,
    hand_in,
    private,
    publish,
    refresh,
    restore,
    reveal,
    snapshot,
    store,
    summand,
)  # fmt: skip

__all__ = [
    "ROOM", "Bits", "Clear", "CostModel", "Costs", "Fixed", "Holder", "Normalised", "Price", "Reciprocal", "Scheme",
    "Shared", "Words", "absolute", "all", "any", "any_party", "argmin", "close_inputs", "concatenate", "constant",
    "costs_of", "decode", "divide", "encode", "equal", "evaluate", "first", "from_bits", "from_snapshot", "greater",
    "greater_equal", "hand_in", "helpers", "install", "less", "less_equal", "logical_and", "logical_or", "lookup",
    "matmul", "min_and_one_hot", "multiply", "negative", "normalise", "one_hot", "one_hot_min", "private", "publish",
    "random", "refresh", "require", "restore", "restore_with_mac", "reveal", "reveal_argmin", "rounded", "scheme_of",
    "snapshot", "stack", "store", "store_mac", "summand", "to_bits", "to_shared", "to_words", "truncate", "where",
    "within",
]  # fmt: skip
