"""The quality of a sweep's maps. It is measured from the pooled inputs, so it changes neither costs nor findings."""

from typing import Any

import attrs
import numpy as np

from ppsom.prototypes.attacks import weights_in
from ppsom.prototypes.plan import pool, pooled_sides
from ppsom.runs import Record
from ppsom.som.plan import Plan
from ppsom.som.quality import Quality, quality
from ppsom.som.training import train


def map_quality(run: Record) -> dict[str, Any]:
    """Of the run's own map if it opened its quality or codebook; otherwise of the reference's map."""
    public, first = run.public, run.public.parties[0]
    if "quality" in public.open:
        return {**{key: run.outputs[first].result[key] for key in attrs.fields_dict(Quality)}, "quality_of": "run"}
    blocks = pooled_sides(Plan, public, run.inputs)
    plan = blocks[first].plan
    rows, weights = pool(blocks)
    if "codebook" in public.open:
        weights = np.empty_like(weights)
        for name, block in blocks.items():
            table = run.outputs[name].tables["codebook"]
            weights[:, block.partition.columns[name]] = block.scaling.apply(weights_in(table))
    else:
        weights, _ = train(plan.counted_of(rows), weights, plan)
    source = "run" if "codebook" in public.open else "reference"
    return {**attrs.asdict(quality(plan.counted_of(rows), weights, plan.grid, plan.degree)), "quality_of": source}
