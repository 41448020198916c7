"""A scenario for any task on tables of any length, with text, gaps and skew, drawn from a fixed seed."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from ppsom.tables import write_csv

Keys = dict[str, Any]


@attrs.define
class Inventor:
    """Writes CSV files of `rows` rows into `folder`, for `parties` parties where the task lets their number vary."""

    folder: Path
    rows: int
    parties: int = 2
    rng: np.random.Generator = attrs.Factory(lambda: np.random.default_rng(7))
    _files: Any = attrs.Factory(count)

    def scenario(self, job: str, **keys: Any) -> Keys:
        return JOBS[job](self) | keys

    def file(self, **columns: Any) -> str:
        path = self.folder / f"table-{next(self._files)}.csv"
        write_csv(path, columns)
        return str(path)

    def amounts(self, gaps: float = 0) -> Any:
        values = self.rng.lognormal(3, 0.8, self.rows).round(3)
        return np.where(self.rng.random(self.rows) < gaps, np.nan, values)

    def words(self, levels: int, gaps: float = 0, rows: int | None = None) -> Any:
        """The i-th word is drawn with a weight of 1/i."""
        weights = 1 / np.arange(1, levels + 1)
        words = self.rng.choice([f"kind {i}" for i in range(levels)], rows or self.rows, p=weights / weights.sum())
        return np.where(self.rng.random(len(words)) < gaps, "", words)

    def ids(self, among: float = 1) -> list[str]:
        return [f"r{number}" for number in self.rng.choice(int(among * self.rows), self.rows, replace=False)]

    def measures(self, width: int) -> Keys:
        return {f"m{i}": self.amounts(0.03) for i in range(width)}

    def categories(self, width: int) -> Keys:
        return {f"a{i}": self.words(2 + i % 5, 0.03) for i in range(width)}

    def each(self, task: str, columns: Callable[[], Keys], parties: int | None = None, **keys: Any) -> Keys:
        """A table for each party."""
        names = [f"p{i + 1}" for i in range(parties or self.parties)]
        return {"task": task, "party": [{"name": name, "data": self.file(**columns())} for name in names], **keys}

    def dealt(self, task: str, columns: Keys, opened: list[str], **params: Any) -> Keys:
        """One table, dealt out."""
        split = {"data": self.file(id=self.ids(), **columns), "id": "id", "parties": self.parties}
        return {"task": task, "open": opened, "params": params, "split": split}


def _mixed(make: Inventor, task: str, partition: str, *opened: str, **params: Any) -> Keys:
    columns, levels = make.measures(11) | make.categories(3), ["levels"] if partition == "horizontal" else []
    return make.dealt(task, columns, [*opened, *levels], **params) | {"partition": partition}


def _som(make: Inventor, partition: str, *opened: str) -> Keys:
    return _mixed(make, "som", partition, *opened, shape=[4, 5], epochs=2, clusters=4)


def _k_means(make: Inventor, partition: str) -> Keys:
    return _mixed(make, "k-means", partition, "centres", clusters=6, iterations=4)


def _labelled(make: Inventor, task: str, **params: Any) -> Keys:
    columns = make.categories(7)
    label = np.where(make.rng.random(make.rows) < 0.8, columns["a1"] == columns["a2"], columns["a0"] == "kind 1")
    return make.dealt(task, columns | {"class": np.where(label, "yes", "no")}, ["levels"], label="class", **params)


def _customers(make: Inventor) -> Keys:
    table = lambda: make.categories(2) | {"class": make.words(2)}  # noqa: E731
    return make.each("naive-bayes", table, 1, open=["levels"], params={"label": "class"})


def _baskets(make: Inventor) -> Keys:
    lengths = make.rng.geometric(0.25, make.rows)
    baskets = np.split(make.words(120, rows=int(lengths.sum())), lengths.cumsum()[:-1])
    return make.dealt("association-rules", {"items": list(map(";".join, baskets))}, ["levels"], support=0.03)


def _screening(make: Inventor, rules: int = 30) -> Keys:
    def clauses(gaps: float) -> Keys:
        return {f"a{i}": make.words(2 + i % 5, gaps if i else 0, rules) for i in range(7)}

    holder = {"name": "holder", "data": make.file(**make.categories(7)), "forbidden": make.file(**clauses(0))}
    ruler = {"name": "ruler", "data": make.file(**clauses(0.8), **{"class": make.words(4, rows=rules)})}
    return {"task": "classify", "party": [holder, ruler]}


def _pair(task: str, first: Any, second: Any) -> Keys:
    return {"task": task, "party": [{"name": "p1", "input": first}, {"name": "p2", "input": second}]}


JOBS: dict[str, Callable[[Inventor], Keys]] = {
    "som, vertical": lambda make: _som(make, "vertical", "codebook"),
    "som, horizontal": lambda make: _som(make, "horizontal", "codebook"),
    "som, described": lambda make: _som(make, "vertical", "segments", "profiles", "outliers", "quality"),
    "k-means, vertical": lambda make: _k_means(make, "vertical"),
    "k-means, horizontal": lambda make: _k_means(make, "horizontal"),
    "sum": lambda make: make.each("sum", lambda: {"x": make.amounts()}),
    "union": lambda make: make.each("union", lambda: {"x": make.ids(2)}),
    "intersection-size": lambda make: make.each("intersection-size", lambda: {"x": make.ids(2)}),
    "scalar-product": lambda make: make.each("scalar-product", lambda: {"x": make.amounts()}, 2),
    "oblivious-transfer": lambda make: _pair("oblivious-transfer", ["a" * make.rows, "b" * make.rows], 1),
    "polynomial": lambda make: _pair("polynomial", make.rng.integers(10**9, size=make.rows).tolist(), 12_345),
    "k-anonymity": lambda make: make.each("k-anonymity", lambda: make.categories(12), 1, params={"k": 5}),
    "id3": lambda make: _labelled(make, "id3", max_depth=2),
    "association-rules": _baskets,
    "em": lambda make: make.dealt("em", make.measures(9), [], clusters=4, iterations=3),
    "em, open iterations": lambda make: make.dealt("em", make.measures(9), ["iterations"], clusters=4, iterations=10),
    "frequency": lambda make: make.each("frequency", lambda: {"x": make.words(2)}, 1, params={"value": "kind 1"}),
    "naive-bayes": lambda make: _labelled(make, "naive-bayes"),
    "naive-bayes, customers": _customers,
    "classify": _screening,
}
