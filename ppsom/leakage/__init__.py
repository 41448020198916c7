"""What a coalition can work out: attacks on its view, their scoring, and the leak test."""
