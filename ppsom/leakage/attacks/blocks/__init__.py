"""Attacks on the building blocks."""
