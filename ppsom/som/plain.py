"""The reference: pool the blocks and train in the clear."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ppsom.runs import Outcome, Public
from ppsom.som.agreement import pooled_blocks
from ppsom.som.block import pool
from ppsom.som.quality import quality, umatrix
from ppsom.som.results import Learned, outcome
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
    }
    return {
        name: outcome(
            public,
            block,
            Learned(cells=cells[block.row_spans[name]], codebook=weights[:, block.column_spans[name]], **common),
        )
        for name, block in blocks.items()
    }
