"""The reference: pool the blocks and train in the clear."""

import hashlib
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ppsom.crypto.generator import KEY_BYTES, Generator
from ppsom.runs import Outcome, Public
from ppsom.som import model
from ppsom.som.agreement import pooled_blocks
from ppsom.som.block import Block, pool
from ppsom.som.grid import Floats, Ints
from ppsom.som.hidden import clear, ward
from ppsom.som.hidden.precision import Precision
from ppsom.som.quality import quality, umatrix
from ppsom.som.results import Learned, model_of, outcome
from ppsom.som.training import nearest, train


def reference(public: Public, inputs: Mapping[str, Any]) -> dict[str, Outcome]:
    blocks = pooled_blocks(public, inputs)
    plan = blocks[public.parties[0]].plan
    rows, start = pool(blocks)
    weights, _ = train(rows, start, plan)
    cells = nearest(rows, weights, plan.degree)
    common: dict[str, Any] = {
        "umatrix": umatrix(weights, plan.grid, plan.degree),
        "hits": np.bincount(cells, minlength=plan.grid.units),
        "quality": quality(rows, weights, plan.grid, plan.degree) if "quality" in public.open else None,
        "clusters": _merges(weights) if "clusters" in public.open else None,
    }
    models = _dealt(public, blocks, rows, weights)
    return {
        name: outcome(
            public,
            block,
            Learned(cells=cells[block.row_spans[name]], codebook=weights[:, block.column_spans[name]], **common),
            models[name],
        )
        for name, block in blocks.items()
    }


def _merges(weights: Floats) -> Ints:
    """By the protocols' code, so that ties fall the same way. Neither place nor scale changes the order."""
    moved = weights - weights[0]
    within_one = np.ldexp(moved, -math.frexp(np.abs(moved).max())[1])
    fixed = Precision.finest(weights.shape[1], 1).encode(within_one)
    return clear.evaluate(ward.merges(clear, fixed @ fixed.T))


def _dealt(public: Public, blocks: Mapping[str, Block], rows: Floats, weights: Floats) -> dict[str, model.Model]:
    """Each party's model. A reference has no tape, so the masks are keyed by the pooled data, and a run replays."""
    key = hashlib.sha256(np.ascontiguousarray(rows).data)
    key.update(weights.tobytes())
    key.update(repr(public).encode())
    masks = Generator(key.digest()[:KEY_BYTES])
    run, shares = masks.ring(2), masks.ring((len(blocks), *weights.shape))
    shares[0] = model.to_fixed(weights, blocks[public.parties[0]].plan.bound).view(np.uint64) - shares[1:].sum(axis=0)
    return {name: model_of(public, block, run, share) for (name, block), share in zip(blocks.items(), shares)}
