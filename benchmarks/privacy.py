"""What differential privacy costs in accuracy, beside diffprivlib, and in time, beside `plain`.

    python -m benchmarks.privacy accuracy [TABLE.csv ...]    # invented clusters, and each table's numeric columns
    python -m benchmarks.privacy speed

Errors are mean squared distances in exact z-scores, over those with no noise: medians of 10 seeds at ε = 1, among three
parties of whom two may collude. They come from the reference, which a run equals bit for bit.

`accuracy` needs diffprivlib, in an environment of its own: it installs a package `tests`, which hides ours.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import ppsom
from ppsom.prototypes.floats import assign, quantization_error
from ppsom.scenario.job import prepare
from ppsom.scenario.loading import load_scenario

SEEDS, CLUSTERS = 10, 8
_WEIGHTS = {"som": "codebook", "k-means": "centres"}


def invented(rows, columns):
    """Eight overlapping clusters, in units from millionths to millions. The first column is a timestamp."""
    random = np.random.default_rng(0)
    values = random.normal(0, 2, (CLUSTERS, columns))[random.integers(CLUSTERS, size=rows)]
    values = (values + random.normal(size=(rows, columns))) * 10.0 ** random.integers(-6, 7, columns)
    values[:, 0] += 1.7e9
    return pd.DataFrame(values).add_prefix("x")


def scenario(table, task, partition, parties=3, **keys):
    params = {"clusters": CLUSTERS} if task == "k-means" else {}
    split = {"data": table, "parties": parties}
    return {
        "task": task,
        "partition": partition,
        "open": [_WEIGHTS[task], "scale"],
        "params": params,
        "split": split,
    } | keys


def error(table, weights):
    rows, units = (((own - table.mean()) / table.std(ddof=0)).to_numpy() for own in (table, weights))
    return quantization_error(assign(rows, units, 2)[0], 2)


def our_error(table, task, partition, seed, **keys):
    job = prepare(load_scenario(scenario(table, task, partition, seed=seed, **keys)))
    if job.public.privacy:
        noise = {name: f"{name} {seed}".encode() for name in job.public.actors}
        outcomes = job.task.noisy_reference(job.public, job.inputs, noise)
    else:
        outcomes = job.task.reference(job.public, job.inputs)
    columns = {name: values for own in outcomes.values() for name, values in own.tables[_WEIGHTS[task]].items()}
    return error(table, pd.DataFrame(columns)[table.columns])


def error_ratio(table, task, partition, seed):
    return our_error(table, task, partition, seed, privacy={"epsilon": 1}) / our_error(table, task, partition, seed)


def diffprivlib_ratio(table, seed):
    """It gets exact z-scores and their ranges free, and adds its noise once. Its guarantee has no δ."""
    from sklearn.tree import _tree

    _tree.DOUBLE, _tree.DTYPE = np.float64, np.float32  # its forests import these, which scikit-learn has dropped
    from diffprivlib.models import KMeans

    mean, spread = table.mean(), table.std(ddof=0)
    rows = ((table - mean) / spread).to_numpy()
    fitted = KMeans(CLUSTERS, epsilon=1, bounds=(rows.min(axis=0), rows.max(axis=0)), random_state=seed).fit(rows)
    centres = pd.DataFrame(fitted.cluster_centers_, columns=table.columns) * spread + mean
    return error(table, centres) / our_error(table, "k-means", "horizontal", seed)


def accuracy(files):
    tables = {"Invented clusters": invented(20_000, 10)}
    for file in files:
        tables[Path(file).stem] = pd.read_csv(file).select_dtypes("number").drop(columns="id", errors="ignore")
    print("| Table | Map | Map, vertical | 8-means | 8-means, vertical | diffprivlib's 8-means |\n|---|" + "---:|" * 5)
    for name, table in tables.items():
        jobs = [(task, partition) for task in _WEIGHTS for partition in ("horizontal", "vertical")]
        ratios = [[error_ratio(table, *job, seed) for seed in range(SEEDS)] for job in jobs]
        ratios.append([diffprivlib_ratio(table, seed) for seed in range(SEEDS)])
        medians = " | ".join(f"{statistics.median(own):.2f}" for own in ratios)
        print(f"| {name}, {len(table):,} × {table.shape[1]} | {medians} |", flush=True)


def speed(rows=1_000_000, columns=20, parties=20):
    """The whole of `ppsom.run`, with its comparison against the reference."""
    table = invented(rows, columns)
    for name, keys in (("[privacy]", {"privacy": {"epsilon": 1}}), ("plain", {"protocol": "plain"})):
        with tempfile.TemporaryDirectory() as folder:
            wall, cpu = time.perf_counter(), time.process_time()
            summary = ppsom.run(
                scenario(table, "som", "horizontal", parties, record="headers", **keys), f"{folder}/run"
            ).summary
            print(
                f"{name}: protocol {summary['seconds']:.1f} s, in all {time.perf_counter() - wall:.1f} s "
                f"({time.process_time() - cpu:.1f} s of CPU), {summary['cost']['bytes'] / 1e6:.1f} MB, "
                f"matches its reference: {summary['matches_plain']}"
            )


if __name__ == "__main__":
    speed() if sys.argv[1:] == ["speed"] else accuracy(sys.argv[2:])
