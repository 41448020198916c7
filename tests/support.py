"""What tests in several folders share."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SCENARIOS = ROOT / "scenarios"
DATA = SCENARIOS / "data"


def names(count):
    return [f"p{i + 1}" for i in range(count)]
