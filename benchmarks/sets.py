"""Private sets: intersection size and id matching against openmined-psi, and how they and the union grow."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import ppsom
from benchmarks.common import Row, peer, show, timed
from ppsom.blocks.intersection import intersection_size
from ppsom.blocks.matching import match_ids
from ppsom.blocks.union import secure_union


def sets(parties: int, size: int) -> dict[str, list[str]]:
    """Sets of `size` ids in random order. Half of each is in all of them."""
    ids = [f"id{n}" for n in np.random.default_rng(0).permutation((parties + 1) * size // 2)]
    half = size // 2
    return {f"p{i}": ids[:half] + ids[i * half : (i + 1) * half] for i in range(1, parties + 1)}


def seconds(block: Any, parties: int, size: int, repeats: int = 3) -> float:
    """The time of a whole checked run of `block`, with its set-up and transcript and no dealer."""
    inputs = sets(parties, size)
    held = [set(items) for items in inputs.values()]
    common = sorted(set.intersection(*held))
    expected = {intersection_size: len(common), match_ids: common, secure_union: sorted(set.union(*held))}[block]

    def job() -> None:
        if any(output != expected for output in ppsom.simulate(block, inputs).outputs.values()):
            raise RuntimeError(f"{block.__name__} gave a wrong result")

    return timed(job, repeats)


def recorded(size: int) -> float:
    """The `seconds` of the intersection-size task, which writes its transcript to a run folder."""
    parties = [{"name": name, "input": items} for name, items in sets(2, size).items()]
    with tempfile.TemporaryDirectory() as folder:
        run = ppsom.run({"task": "intersection-size", "party": parties}, out=Path(folder) / "run")
        if not run.summary["matches_plain"]:
            raise RuntimeError("intersection-size gave a wrong result")
        return run.summary["seconds"]


def measure() -> list[Row]:
    result = peer("bench_psi", "--rows", 10_000, "--repeats", 1)
    theirs = 10_000 / result["cardinality"]["per_s"]
    seconds(intersection_size, 2, 10_000, 1)  # imports and compiles
    rows = []
    for name, block in (("Intersection size", intersection_size), ("Id matching", match_ids)):
        small, large = seconds(block, 2, 10_000), seconds(block, 2, 100_000)
        rows.append(Row(f"{name}, 2 x 10,000", small, "openmined-psi", theirs, 2))
        rows.append(Row(f"{name}, 2 x 100,000", large, note=f"{large / small:.1f} times as long; the goal is 11"))
    return [
        *rows,
        Row("Intersection size, 2 x 10,000, to a run folder", recorded(10_000), "openmined-psi", theirs, 2),
        Row("Id matching, 3 x 10,000", seconds(match_ids, 3, 10_000), note="the goal is 60 s"),
        Row("Union, 3 x 10,000", seconds(secure_union, 3, 10_000, 1)),
    ]


if __name__ == "__main__":
    show(measure())
