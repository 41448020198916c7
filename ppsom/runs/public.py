"""What everybody knows about a run."""

from typing import Any

import attrs

DEALER, MINER, MATCHER, BOX = "dealer", "miner", "matcher", "box"
HELPERS = (DEALER, MINER, MATCHER, BOX)


def _names(names: Any) -> tuple[str, ...]:
    return tuple(names)


@attrs.frozen(kw_only=True)
class Public:
    """The scenario without paths, inputs or tape seed, and the sizes that each party announces.

    A parameter that names a file has the value "file" here.
    """

    parties: tuple[str, ...] = attrs.field(converter=_names)
    helpers: tuple[str, ...] = attrs.field(default=(), converter=_names)
    task: str = ""
    protocol: str = ""
    partition: str | None = None
    preprocessing: str = "ot"
    seed: int = 0
    open: tuple[str, ...] = attrs.field(default=(), converter=_names)
    params: dict[str, Any] = attrs.Factory(dict)
    sizes: dict[str, dict[str, Any]] = attrs.Factory(dict)

    @property
    def actors(self) -> tuple[str, ...]:
        """The parties, then the helpers."""
        return self.parties + self.helpers
