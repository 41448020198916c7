"""A Gaussian mixture, fitted by expectation maximisation to rows that are split among sites."""
