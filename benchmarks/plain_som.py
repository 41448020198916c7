"""Plain training beside MiniSom: breast_cancer as z-scores, 10 x 10 units, 10 epochs."""

from functools import partial

from minisom import MiniSom

from benchmarks.common import DATA, Row, show, timed
from ppsom.prototypes.plan import pool, pooled_sides
from ppsom.scenario.job import prepare
from ppsom.scenario.loading import load_scenario
from ppsom.som.plan import Plan
from ppsom.som.training import train

SCENARIO = {
    "task": "som",
    "protocol": "plain",
    "partition": "vertical",
    "open": ["cells"],
    "params": {"shape": [10, 10], "epochs": 10, "label": "diagnosis"},
    "split": {"data": str(DATA / "breast_cancer.csv"), "id": "id", "parties": 2},
}


def measure() -> list[Row]:
    found = []
    for mode, method, goal in (("batch", "train_batch_offline", 20), ("online", "train", 2)):
        job = prepare(load_scenario(SCENARIO, {"params.mode": mode}))
        blocks = pooled_sides(Plan, job.public, job.inputs)
        plan, (rows, start) = blocks["p1"].plan, pool(blocks)
        som = MiniSom(*plan.grid.shape, rows.shape[1], sigma=plan.sigma[0], random_seed=1)
        ours = timed(partial(train, rows, start, plan), 5)
        theirs = timed(partial(getattr(som, method), rows, plan.steps), 5)
        found.append(Row(f"plain SOM, {mode}", ours, f"MiniSom {method}", theirs, goal, "training only"))
    return found


if __name__ == "__main__":
    show(measure())
