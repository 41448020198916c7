"""One actor as a process of its own, joined to the others by mutual TLS 1.3."""
