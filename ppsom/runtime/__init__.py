"""Actors on trio: parties with mailboxes and private tapes, and the bus between them."""

from ppsom.runtime.party import Party
from ppsom.runtime.simulation import Coroutine, Helper, Simulation, simulate, simulate_async

__all__ = ["Coroutine", "Helper", "Party", "Simulation", "simulate", "simulate_async"]
