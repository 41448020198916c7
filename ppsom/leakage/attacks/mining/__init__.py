"""Attacks on the mining tasks, a module for each."""
