"""What everybody knows about a run."""

from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar

import attrs
from msgspec import Meta

from ppsom.errors import InputError

if TYPE_CHECKING:  # opening a run needs no reader of tables
    from ppsom.tables.spelling import Choice

DEALER, MINER, MATCHER, BOX = "dealer", "miner", "matcher", "box"
HELPERS = (DEALER, MINER, MATCHER, BOX)

P = TypeVar("P", covariant=True)
S = TypeVar("S", covariant=True)


def _names(names: Any) -> tuple[str, ...]:
    return tuple(names)


@attrs.frozen(kw_only=True)
class Privacy:
    """The scenario's `[privacy]`: the run is (epsilon, delta)-differentially private."""

    epsilon: Annotated[float, Meta(ge=1e-3, le=1e9)]
    delta: Annotated[float, Meta(ge=1e-30, le=0.01)] = 1e-6


def _privacy(stated: Any) -> Privacy | None:
    return Privacy(**stated) if isinstance(stated, dict) else stated


@attrs.frozen(kw_only=True)
class Public(Generic[P, S]):
    """The scenario without paths, inputs or tape seed, and the sizes that each party announces.

    A parameter that names a file has the value "file" here. A task's own code gets `params` and `sizes` as that task's
    records; in a folder that was loaded, and for a lone coroutine, they are dicts.

    `asked_servers` and `asked_tolerate` are those keys as they were given; `servers` and `tolerate` are what follows.
    """

    parties: tuple[str, ...] = attrs.field(converter=_names)
    helpers: tuple[str, ...] = attrs.field(default=(), converter=_names)
    task: str = ""
    protocol: str = ""
    partition: str | None = None
    preprocessing: str = "ot"
    asked_servers: tuple[str, ...] | None = attrs.field(default=None, converter=attrs.converters.optional(_names))
    asked_tolerate: int | None = None
    adversary: str = "passive"
    privacy: Privacy | None = attrs.field(default=None, converter=_privacy)
    seed: int = 0
    spelling: "Choice" = None
    open: tuple[str, ...] = attrs.field(default=(), converter=_names)
    params: P = attrs.field(factory=dict)  # type: ignore[assignment]
    sizes: dict[str, S] = attrs.Factory(dict)

    @property
    def servers(self) -> tuple[str, ...]:
        """Those who compute on shares."""
        if self.asked_servers is not None:
            return self.asked_servers
        if self.asked_tolerate is None:
            return self.parties
        return self.parties[: max(self.asked_tolerate + 1, 3)]

    @property
    def tolerate(self) -> int:
        """The most servers that may collude."""
        return len(self.servers) - 1 if self.asked_tolerate is None else self.asked_tolerate

    @property
    def is_active(self) -> bool:
        """Whether a tolerated coalition may depart from the protocol."""
        return self.adversary == "active"

    @property
    def helper_servers(self) -> tuple[str, ...]:
        """The servers that have no data."""
        asked = self.asked_servers or ()  # looking among the helpers first spares a search of many customers
        return tuple(name for name in asked if name in self.helpers or name not in self.parties)

    @property
    def members(self) -> tuple[str, ...]:
        """All who run the parties' coroutine."""
        return self.parties + self.helper_servers

    @property
    def all_serve(self) -> bool:
        """Whether the servers are just the parties, so that any party may talk to any other."""
        return set(self.servers) == set(self.parties)

    @property
    def collusion_keys(self) -> list[str]:
        """Which of `tolerate` and `servers` were given."""
        asked = {"tolerate": self.asked_tolerate, "servers": self.asked_servers}
        return [key for key, value in asked.items() if value is not None]

    def check_servers(self) -> None:
        """Refuse a promise about collusion that the servers cannot keep."""
        tolerate, servers = self.asked_tolerate, self.servers
        if tolerate is not None and tolerate < 1:
            raise InputError(f"tolerate must be at least 1, not {tolerate}: a lone server would see every input")
        for name in self.asked_servers or ():
            if servers.count(name) > 1:
                raise InputError(f"servers names {name!r} twice")
            if name in HELPERS:
                raise InputError(f"servers names {name!r}, which is reserved for another kind of helper")
        if self.collusion_keys and len(servers) <= max(self.tolerate, 1):
            raise InputError(
                f"there must be more servers than may collude: tolerate = {max(self.tolerate, 1)} needs "
                f"{max(self.tolerate, 1) + 1}, and there {'is' if len(servers) == 1 else 'are'} {len(servers)}; "
                "`servers` may also name helpers that have no data"
            )

    def check_adversary(self) -> None:
        """Refuse a promise about cheating that the servers cannot keep."""
        if self.adversary not in ("passive", "active"):
            raise InputError(f'adversary must be "passive" or "active", not {self.adversary!r}')
        if self.is_active and (self.tolerate, len(self.servers)) != (1, 3):
            raise InputError(
                f'adversary = "active" needs tolerate = 1 and three servers, not tolerate = {self.tolerate} and '
                f"{len(self.servers)}; `servers` may also name helpers that have no data"
            )
        if self.is_active and self.preprocessing == "dealer":
            raise InputError('adversary = "active" trusts no dealer; leave out `preprocessing`')

    @property
    def actors(self) -> tuple[str, ...]:
        """The parties, then the helpers."""
        return self.parties + self.helpers
