"""Attacks. Each sees one coalition's view, and imports neither scoring nor the truths."""
