"""The public facts about a matrix held in blocks: who owns which part, and how it will be used."""

import itertools
from collections.abc import Sequence

import attrs

from ppsom.errors import InputError


@attrs.frozen
class Span:
    """A half-open range of rows or columns."""

    start: int
    stop: int

    def __len__(self) -> int:
        return max(self.stop - self.start, 0)

    def __and__(self, other: "Span") -> "Span":
        start = max(self.start, other.start)
        return Span(start, max(min(self.stop, other.stop), start))

    @property
    def slice(self) -> "_Slice":
        return slice(self.start, self.stop)

    def within(self, outer: "Span") -> "_Slice":
        """Return this span's place in an array that covers `outer`."""
        return slice(self.start - outer.start, self.stop - outer.start)

    def tiles(self, size: int) -> "Span":
        """Return the numbers of the tiles that this span meets, on a grid that starts at 0."""
        return Span(self.start // size, -(-self.stop // size))

    def pieces(self, size: int) -> int:
        """Count the pieces left by cutting at every multiple of `size`."""
        return len(self.tiles(size))


_Slice = slice


@attrs.frozen
class Block:
    """The part of the matrix that one party, given by its index, holds."""

    owner: int
    rows: Span
    columns: Span

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)


@attrs.frozen
class Layout:
    """A matrix cut into one block for each party, in the parties' order. Blocks may be empty."""

    rows: int
    columns: int
    blocks: tuple[Block, ...]

    @classmethod
    def vertical(cls, rows: int, widths: Sequence[int]) -> "Layout":
        """Every party holds some columns of all rows."""
        (whole,), spans = _spans([rows]), _spans(widths)
        return cls(whole.stop, spans[-1].stop, tuple(Block(i, whole, span) for i, span in enumerate(spans)))

    @classmethod
    def horizontal(cls, heights: Sequence[int], columns: int) -> "Layout":
        """Every party holds some whole rows."""
        (whole,), spans = _spans([columns]), _spans(heights)
        return cls(spans[-1].stop, whole.stop, tuple(Block(i, span, whole) for i, span in enumerate(spans)))

    @classmethod
    def from_sizes(cls, sizes: Sequence[int]) -> "Layout":
        """The inverse of `sizes`."""
        blocks = tuple(
            Block(i, Span(*sizes[at : at + 2]), Span(*sizes[at + 2 : at + 4]))
            for i, at in enumerate(range(2, len(sizes), 4))
        )
        return cls(sizes[0], sizes[1], blocks)

    def sizes(self) -> tuple[int, ...]:
        """Return the layout as a flat list of integers, for a message."""
        edges = [(b.rows.start, b.rows.stop, b.columns.start, b.columns.stop) for b in self.blocks]
        return (self.rows, self.columns, *itertools.chain(*edges))

    def among(self, parties: Sequence[str], servers: Sequence[str]) -> "Layout":
        """The same matrix with a block for each server, in their order. Every party must be one of them."""
        held, empty = dict(zip(parties, self.blocks)), Block(0, Span(0, 0), Span(0, 0))
        blocks = tuple(attrs.evolve(held.get(name, empty), owner=i) for i, name in enumerate(servers))
        return attrs.evolve(self, blocks=blocks)

    def parts(self, rows: Span | None = None) -> list[Block]:
        """Return what the blocks have in `rows` (by default, all), leaving out empty parts."""
        parts = self.blocks if rows is None else [Block(b.owner, b.rows & rows, b.columns) for b in self.blocks]
        return [part for part in parts if all(part.shape)]

    def bands(self, rows: Span) -> list[tuple[Span, list[Block]]]:
        """Group the parts in `rows` that lie side by side."""
        return [(span, list(band)) for span, band in itertools.groupby(self.parts(rows), lambda part: part.rows)]


def _positive(_work: object, field: "attrs.Attribute[int]", value: int) -> None:
    if value < 1:
        raise InputError(f"a product's {field.name} must be at least 1, not {value}")


@attrs.frozen
class Workload:
    """The expected use of a matrix. It steers the choice of method and packing, never a result.

    There are `passes` sweeps over the rows in each direction, by operands with `units` columns.
    Each call takes the rows from one multiple of `chunk` to the next, and sums are totalled every
    `span` rows, a multiple of `chunk`. None stands for all rows. Without `sums`,
    there are only products X @ W.
    """

    units: int = attrs.field(converter=int, validator=_positive)
    passes: int = attrs.field(default=1, converter=int, validator=_positive)
    chunk: int | None = attrs.field(default=None, validator=attrs.validators.optional(_positive))
    span: int | None = attrs.field(default=None, validator=attrs.validators.optional(_positive))
    sums: bool = True

    @property
    def directions(self) -> tuple[bool, ...]:
        """For each, whether the matrix is transposed."""
        return (False, True) if self.sums else (False,)


def _spans(lengths: Sequence[int]) -> list[Span]:
    if len(lengths) == 0 or min(lengths) < 0:
        raise InputError(f"a layout needs a size of 0 or more for each party, not {list(lengths)}")
    edges = itertools.accumulate(map(int, lengths), initial=0)
    return [Span(*pair) for pair in itertools.pairwise(edges)]
