"""The modules that are imported on first use, by the name that asks for them, so that ppsom starts quickly.

`NAMES` are those of the package itself. `TASKS` are the built-in tasks, whose manifest is each module's `TASK`.
"""

from importlib import import_module
from typing import Any

NAMES = {
    "SOM": "ppsom.api.estimator",
    "audit": "ppsom.scenario.auditing",
    "check": "ppsom.scenario.check",
    "leak_test": "ppsom.api.leak_test",
    "load": "ppsom.runs.reader",
    "maps": "ppsom.report.writing",
    "replay": "ppsom.scenario.replaying",
    "run": "ppsom.scenario.running",
    "simulate": "ppsom.api.simulation",
    "simulate_async": "ppsom.api.simulation",
    "sweep": "ppsom.scenario.sweep",
    "tamper": "ppsom.scenario.tampering",
    "write_report": "ppsom.report.writing",
}

TASKS = {
    "som": "ppsom.som.manifest",
    "sum": "ppsom.blocks.sums.manifest",
    "sum-to-product": "ppsom.blocks.sum_to_product.manifest",
    "union": "ppsom.blocks.union.manifest",
    "intersection-size": "ppsom.blocks.intersection.manifest",
    "scalar-product": "ppsom.blocks.scalar_product.manifest",
    "oblivious-transfer": "ppsom.blocks.transfer",
    "polynomial": "ppsom.blocks.polynomial",
    "k-anonymity": "ppsom.mining.anonymity.manifest",
    "id3": "ppsom.mining.id3.manifest",
    "association-rules": "ppsom.mining.rules.manifest",
    "k-means": "ppsom.mining.kmeans.manifest",
    "em": "ppsom.mining.em.manifest",
    "frequency": "ppsom.mining.frequency.manifest",
    "naive-bayes": "ppsom.mining.bayes.manifest",
    "classify": "ppsom.mining.classify.manifest",
}


def fetch(home: str, name: str) -> Any:
    return getattr(import_module(home), name)
