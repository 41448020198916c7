"""How often the leak test accuses a sound protocol, and how often it misses a planted fault.

python -m benchmarks.false_alarms [--seeds N]
"""

import argparse
import time

import ppsom
from benchmarks.common import Row, show, timed
from tests.leakage.faults import FAULTS


def tally(job: str, faulty: bool, seeds: range) -> Row:
    """Every small protocol under every seed, each with the runs that its fault needs."""
    start, tests = time.perf_counter(), len(FAULTS) * len(seeds)
    wrong = [
        name
        for name, fault in FAULTS.items()
        for seed in seeds
        if ppsom.leak_test(fault.protocol(faulty), fault.worlds, ["bob"], runs=fault.runs, seed=seed).leaks != faulty
    ]
    note = f"{len(wrong)} {'misses' if faulty else 'false alarms'} in {tests:,} tests {' '.join(sorted(set(wrong)))}"
    return Row(job, (time.perf_counter() - start) / tests, note=note.strip())


def measure(seeds: range = range(110)) -> list[Row]:
    small = FAULTS["mask_used_twice"]
    return [
        Row(
            "Leak test with its defaults", timed(lambda: ppsom.leak_test(small.protocol(False), small.worlds, ["bob"]))
        ),
        tally("Leak test, a sound protocol", False, seeds),
        tally("Leak test, a planted fault", True, seeds[::5]),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=110)
    show(measure(range(parser.parse_args().seeds)))
