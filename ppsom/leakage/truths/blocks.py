"""True values for the attacks on the building blocks."""

from collections.abc import Sequence

from ppsom.blocks.scalar_product.task import common_ids, paired
from ppsom.blocks.union.task import texts
from ppsom.leakage.attacks.blocks.sums import as_numbers
from ppsom.runs import View


def numbers(world: View, victim: str) -> list[int | float]:
    """The victim's terms of a sum."""
    return as_numbers(world, world.inputs[victim])


def vector(world: View, victim: str) -> list[int | float]:
    """The victim's values in a scalar product, as they were paired."""
    ids = common_ids({party: world.inputs[party] for party in world.public.parties})
    return as_numbers(world, paired(world.inputs[victim], ids))


def items(world: View, victim: str) -> list[str]:
    """The victim's set, as text."""
    return texts(world.inputs[victim])


def overlaps(world: View, victim: str, groups: Sequence[Sequence[str]]) -> list[int]:
    """How many items each group of parties has in common."""
    sets = {party: set(items(world, party)) for party in world.public.parties}
    return [len(set.intersection(*(sets[party] for party in group))) for group in groups]
