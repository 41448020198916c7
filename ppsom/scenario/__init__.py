"""Scenarios: their files, the list of tasks, and running them."""
