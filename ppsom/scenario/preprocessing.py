"""The actors that the key `preprocessing` adds to a run."""

from ppsom.runtime import Helper


def preprocessing_helpers(preprocessing: str) -> dict[str, Helper]:
    """The helpers that a source of correlated randomness needs. The default has none, and spares loading the engine."""
    if preprocessing == "ot":
        return {}
    from ppsom import engine

    return engine.helpers(preprocessing)
