"""Flags, inputs, numpy answers and timing shared by the peer drivers."""

import argparse
import json
import os
import statistics
import sys
import time
from importlib.metadata import version

import numpy as np

K = 100  # map units, so local distances per sample and party


def parser(doc, *, rows, steps, parties, bits):
    p = argparse.ArgumentParser(
        description=doc, allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    p.add_argument("--rows", type=int, default=rows, help="batch rows (0 skips)")
    p.add_argument("--steps", type=int, default=steps, help="online steps (0 skips)")
    p.add_argument("--parties", type=int, default=parties)
    p.add_argument("--bits", type=int, default=bits, choices=(32, 64))
    p.add_argument("--repeats", type=int, default=3, help="rates are total work / total time")
    p.add_argument("--seed", type=int, default=0)
    return p


def distances(args, rows):
    """Local distances, shape (parties, rows, K); their sum stays below 2**(bits-2)."""
    rng = np.random.default_rng(args.seed)
    top = (1 << (args.bits - 2)) // args.parties
    return rng.integers(0, top, (args.parties, rows, K), dtype=f"int{args.bits}")


def next_row(step, previous, rows):
    """W1 is a real chain: the last revealed index picks the next sample."""
    return (step + previous) % rows


def batch_answer(d):
    return d.sum(axis=0).argmin(axis=1)


def online_answer(d):
    best, out, previous = batch_answer(d), [], 0
    for step in range(len(best)):
        previous = int(best[next_row(step, previous, len(best))])
        out.append(previous)
    return np.array(out)


class Clock:
    """Wall and CPU seconds (all threads of this process) of a with-block."""

    def __enter__(self):
        self._start = time.perf_counter(), time.process_time()
        return self

    def __exit__(self, *exc):
        self.wall = time.perf_counter() - self._start[0]
        self.cpu = time.process_time() - self._start[1]


def summary(count, walls, cpus, correct, **extra):
    """One measurement. `cpus` holds, for each repeat, the sum over all parties."""
    wall, cpu = statistics.fmean(walls), statistics.fmean(cpus)  # a median would hide OT refills
    return {
        "count": count,
        "per_s": round(count / wall, 2),
        "per_s_range": [round(count / max(walls), 2), round(count / min(walls), 2)],
        "wall_s": round(wall, 4),
        "cpu_s": round(cpu, 4),
        "cpu_ms_each": round(1e3 * cpu / count, 5),
        "correct": bool(correct),
        **extra,
    }


def finish(peer, packages, args, results):
    """Print the one JSON line; exit 1 if any check failed."""
    print(
        json.dumps(
            {
                "peer": peer,
                "versions": {p: version(p) for p in packages},
                "args": vars(args),
                "cores": os.cpu_count(),
                "load": round(os.getloadavg()[0], 2),
                **results,
            }
        ),
        flush=True,
    )
    sys.exit(0 if all(r.get("correct", True) for r in results.values()) else 1)
