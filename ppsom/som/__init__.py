"""The self-organizing map: its plain reference, and the protocols that train one without pooling the data."""
