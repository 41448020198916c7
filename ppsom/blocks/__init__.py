"""Small protocols that larger ones are built from."""
