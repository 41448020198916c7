"""Frequency mining: a miner counts the yeses of many customers, who never talk to each other."""
