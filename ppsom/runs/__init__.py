"""A run as data: what is public, what each party learned, a coalition's view, and the folder that keeps them."""

from ppsom.runs.outcome import Outcome
from ppsom.runs.public import Public
from ppsom.runs.record import Record
from ppsom.runs.view import View

__all__ = ["Outcome", "Public", "Record", "View"]
