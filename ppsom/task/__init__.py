"""What a task and its protocols provide, so that a scenario can run them."""

from ppsom.task.holding import Holding, Prepared
from ppsom.task.matching import Match, same
from ppsom.task.settings import parse
from ppsom.task.spec import Protocol, Task

__all__ = ["Holding", "Match", "Prepared", "Protocol", "Task", "parse", "same"]
