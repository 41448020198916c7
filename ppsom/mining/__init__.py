"""The survey's mining systems, each with its plain reference beside its protocols."""
