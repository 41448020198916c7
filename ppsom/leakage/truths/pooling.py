"""The truth about a pooled input."""

from ppsom.leakage.attacks.pooling import fingerprint
from ppsom.runs import View


def whole_input(world: View, victim: str) -> str:
    return fingerprint(world.inputs[victim])
