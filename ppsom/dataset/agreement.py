"""The set-up that every protocol on an agreed table starts with: what it needs, what it discloses, and its messages."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom.blocks import checked_moments, matching
from ppsom.blocks.scaling import Floats, Scaling, moments, power_sums, signed_log
from ppsom.blocks.sums import secure_sum
from ppsom.blocks.wire import receive_size
from ppsom.dataset import announcements, columns, emphasis, model
from ppsom.dataset.block import Agreed, Block, block_of, bound_of, matches_ids, partition_of
from ppsom.dataset.columns import Levels, common_names, listed_levels, merged_levels, respelled
from ppsom.dataset.encoding import are_indicators, encoded, encoded_names, found_levels, typed_columns
from ppsom.dataset.hidden_scale import HiddenScale, as_scaling
from ppsom.dataset.records import Input, Settings, Sizes, hides_scale, kept_model, rows_held
from ppsom.dataset.small_parties import too_small
from ppsom.engine import Holder, Shared
from ppsom.errors import Cheating, InputError
from ppsom.runs import Outcome, Public
from ppsom.runtime import Party
from ppsom.tables import limits
from ppsom.task import Audience, Disclosure, Partition, Release
from ppsom.task.partition import is_vertical

T = TypeVar("T")

DEALER_INFERS = f"how many rows match by id and whether all do, and {columns.DEALER_INFERS}"

OPENS = {
    "scale": "each column's pooled count, and its exact mean and spread, to all; it can give away a few rows",
    "levels": "the union of each text column's values, to all; horizontal text columns need it, or params.levels",
}

_IDS = Disclosure("ids", Audience.ALL, matching.DISCLOSES)
_FILES = Disclosure("files", Audience.ALL, "Every party learns whether all have the same `scale` and `init` files.")
_LEVELS = Disclosure(
    "levels", Audience.ALL, "Every party learns the union of each text column's values, in every spelling that occurs."
)
_SCALE = Disclosure(
    "scale",
    Audience.ALL,
    "Every party learns each column's pooled count, and its exact mean and spread, "
    "which can give away a small party's rows, a column's one odd value, or the row by which two runs differ.",
)
_KEPT_SCALE = Disclosure(
    "kept scale", Audience.ALL, "Every party learns the means and spreads that params.model has kept in shares."
)
_SUMS = Disclosure("sums", Audience.ALL, "")  # of values and their squares, which say the same as the scale
_HELPERS = (
    "A server with no data learns what is public, the pooled table's shape and whether the parties' files agree. "
    'Of the items of `open` it learns only "levels" and "clusters".'
)


def check(public: Public[Settings, Sizes], opens: Mapping[str, str]) -> None:
    """Before any table is read. `opens` is all that the task can open."""
    if not public.open:
        items = "".join(f"\n  {item}: {reveals}" for item, reveals in opens.items())
        raise InputError(f"`open` must list what the parties agree to learn; it has no default. The items are:{items}")


def check_sizes(public: Public[Settings, Sizes]) -> None:
    """Refuse tables, or parts of a model, that do not fit together."""
    first, *others = public.parties
    for name in others:
        if public.sizes[name].model != public.sizes[first].model:
            raise InputError(
                f"params.model: the shares of {first} and {name} come from two different runs, "
                "and together they are only noise; every party must name its folder of the same run"
            )
    if public.is_active:
        announcements.check(public)
    if (trained := kept_model(public)) and (bound := bound_of(public, 1)) < trained.bound:
        raise InputError(
            f"params.bound = {bound:g} is below {trained.bound:g}, which the weights of params.model "
            "may reach; leave it out, or raise it"
        )
    if hides_scale(public) and (bound := bound_of(public, 1)) < 1:
        raise InputError(f"params.bound = {bound:g} would clip most z-scores; raise it, or change params.scale")
    if not is_vertical(public.partition):
        columns.check_same_columns(public)
        emphasis.check_agreed(public)
        columns.check_levels(public, common_names(public), _unlisted_text(public))
        return
    matching.refuse_unlike_ids((name, public.sizes[name].ids) for name in public.parties)
    for name in others:
        if not matches_ids(public) and public.sizes[name].rows != public.sizes[first].rows:
            raise InputError(
                f"{first} has {public.sizes[first].rows} rows and {name} has {public.sizes[name].rows}; "
                "without an `id`, rows pair by position and their counts must agree"
            )


def foreseen(public: Public[Settings, Sizes]) -> Partition:
    """The partition before the set-up: as if all ids matched, and with a column of unknown levels counted as one."""
    names, trained = common_names(public), kept_model(public)
    width = trained.columns if trained else len(encoded_names(names, listed_levels(public, names)))
    return partition_of(public, min(rows_held(public).values()), width)


def discloses(public: Public[Settings, Sizes]) -> list[Disclosure | str]:
    declared: list[Disclosure | str] = [_HELPERS] if public.helper_servers else []
    if is_vertical(public.partition):
        declared.append("Each party's numbers of rows and of encoded columns are public.")
        if any(sizes.heaviest for sizes in public.sizes.values()):
            declared.append("So is each party's largest weight, if it is above 1.")
        return [*declared, _IDS] if matches_ids(public) else declared
    declared.append("Each party's number of rows is public, as are the columns' names and kinds.")
    if "file" in (public.params.scale, public.params.init):
        declared.append(_FILES)
    if "scale" in public.open:
        declared += [_SCALE, _SUMS, _KEPT_SCALE] if _opens_kept_scale(public) else [_SCALE, _SUMS]
    if "levels" in public.open:
        declared.append(_LEVELS)
    return declared


async def set_up(me: Party, value: Input, tag: str) -> Block:
    """This party's block.

    Learns: vertical parties, the ids common to all. Horizontal parties, the union of each text column's values and
    each column's pooled count, exact sum and exact sum of squares, where `open` lists `levels` and `scale`; and
    whether their files of parameters agree.
    Breaks: no coalition learns more.
    """
    with me.during("setup"):
        if is_vertical(me.public.partition):
            if me.public.is_active and value.model:
                announcements.check_widths(me.public, value.model)
            return block_of(me.public, me.name, value, Agreed(await common_ids(me, value.id_keys)))
        block = block_of(me.public, me.name, value, await _stack(me, value, tag))
        await compare_files(me, block, tag)
    return block


async def serve(me: Party, tag: str) -> tuple[Partition, Levels]:
    """The part of a server with no data in `set_up`. It finds the levels of horizontal text columns."""
    public = me.public
    with me.during("setup"):
        if is_vertical(public.partition):
            held = rows_held(public)
            rows = await matching.serve_matching(me, held) if matches_ids(public) else held[me.parties[0]]
            return partition_of(public, rows, 0), {}
        united = await columns.unite_levels(me, _unlisted_text(public), {})
        width = await _told(me, f"{tag}/columns")
        if "scale" in public.open:
            await _pooled_sums(me, np.empty((0, width)), np.zeros(width, bool), tag)
            await _opened_kept_scale(me, [], width, tag)
        await compare_files(me, None, tag)
    return partition_of(public, 0, width), merged_levels(public, united, {}) | listed_levels(
        public, common_names(public)
    )


def pooled_blocks(public: Public[Settings, Sizes], inputs: Mapping[str, Input]) -> dict[str, Block]:
    """The blocks that `set_up` gives, worked out in the clear."""
    agreed = Agreed()
    if matches_ids(public):
        agreed = Agreed(matching.common_keys({name: inputs[name].id_keys for name in public.parties}))
    elif not is_vertical(public.partition):
        own = (_own_levels(public, name, inputs[name]) for name in public.parties)
        agreed = Agreed(levels=columns.pooled_levels(_unlisted_text(public), own))
        if "scale" in public.open or (hides_scale(public) and not kept_model(public)):
            counted = [inputs[name] for name in public.parties if name not in too_small(public)]
            sums = [power_sums(_logged(public, value, *encoded(public, value, agreed.levels)[1:])) for value in counted]
            agreed = attrs.evolve(agreed, moments=moments([sum(terms, Fraction()) for terms in zip(*sums)]))
        if shares := [value.model.scale.share for value in inputs.values() if value.model and value.model.scale]:
            agreed = attrs.evolve(agreed, kept=as_scaling(model.added(shares)))
    return {name: block_of(public, name, inputs[name], agreed) for name in public.parties}


def known_block(public: Public, name: str, value: Input, outcome: Outcome, disclosed: Mapping[str, object]) -> Block:
    """A party's block again, from what it holds after a run. `plain` has no set-up, and its results say the same."""
    known: dict = {"levels": outcome.result.get("levels", {}), "scale": outcome.tables.get("scale")}
    keys = dict(zip(value.ids, value.id_keys))
    for table in outcome.tables.values():
        if matches_ids(public) and next(iter(table)) == "id" and len(table["id"]) == outcome.result["rows"]:
            known["ids"] = [keys[written] for written in table["id"]]
    known |= disclosed
    kept, table = None, outcome.tables.get("scale", {})
    if _opens_kept_scale(public):
        kept = Scaling(np.asarray(table["mean"]), np.divide(table["spread"], table.get("weight", 1)))
    return block_of(public, name, value, Agreed(known.get("ids"), known["levels"], known["scale"], kept))


async def restored_scale(me: Holder, models: Sequence[model.Model], width: int) -> Shared:
    """The words of a kept `HiddenScale`, from the parts of the model that are at hand."""
    return await model.hidden_again(me, [own.scale for own in models], (len(attrs.fields(HiddenScale)), width))


async def common_ids(me: Party, keys: list[str]) -> list[str] | None:
    """Of vertical parties; None if their rows pair by position. A server with no data passes none, and gets none."""
    if not matches_ids(me.public):
        return None
    release = Release.of(me)
    release.permit("ids")
    ids = await matching.match_keys(me, keys, rows_held(me.public))
    if me.name in me.parties:
        release.record("ids", ids)
    return ids


async def compare_files(me: Party, own: Block | None, tag: str) -> None:
    """Horizontal parties must have read the same params.scale and params.init. A server with no data has no block."""
    files: dict = {"scale": [own.scaling.mean, own.scaling.spread], "init": own.given_init} if own else {}
    for key in ("scale", "init"):
        if getattr(me.public.params, key) == "file" and not kept_model(me.public):
            Release.of(me).permit("files")
            await columns.check_same_numbers(me, key, files.get(key, []), f"{tag}/{key}")


async def _stack(me: Party, value: Input, tag: str) -> Agreed:
    public, release = me.public, Release.of(me)
    levels = await columns.unite_levels(me, _unlisted_text(public), _own_levels(public, me.name, value))
    names, own_levels, values = encoded(public, value, levels)
    values = _logged(public, value, own_levels, values)
    await _tell_helpers(me, values.shape[1], f"{tag}/columns")
    if "scale" not in public.open:
        return Agreed(levels=levels)
    release.permit("sums")
    if public.is_active:
        checked_moments.check_values(values, names, value.origin)
    totals = await _pooled_sums(me, values, are_indicators(names, own_levels), tag)
    release.record("sums", [total.as_integer_ratio() for total in totals])
    release.record("scale", pooled := moments(totals))
    kept = await _opened_kept_scale(me, [value.model] if value.model else [], len(names), tag)
    return Agreed(None, levels, pooled, kept)


def _opens_kept_scale(public: Public[Settings, Sizes]) -> bool:
    return "scale" in public.open and bool((trained := kept_model(public)) and trained.hidden_scale)


async def _opened_kept_scale(me: Party, own: Sequence[model.Model], width: int, tag: str) -> Scaling | None:
    if not _opens_kept_scale(me.public):
        return None
    words = await Release.of(me).open("kept scale", await restored_scale(me, own, width), f"{tag}/kept-scale")
    return None if words is None else as_scaling(words)


def _logged(public: Public[Settings, Sizes], value: Input, levels: Levels, values: Floats) -> Floats:
    return signed_log(values, emphasis.logged(value.log, typed_columns(public, value), levels))


async def _pooled_sums(me: Party, values: Floats, is_indicator: NDArray[np.bool_], tag: str) -> list[Fraction]:
    """A server with no data has no rows, and is told which columns are indicators where that matters."""
    if not me.public.is_active:
        return await secure_sum(me, power_sums(values), tag=f"{tag}/moments")
    if me.name in me.parties:
        await me.broadcast(f"{tag}/indicators", is_indicator, me.public.helper_servers)
    else:
        told = [await me.receive_array(party, f"{tag}/indicators", bool, is_indicator.shape) for party in me.parties]
        is_indicator = _same(me, told, "which columns hold text")
    rows = rows_held(me.public)
    return await checked_moments.checked_sums(me, power_sums(values), rows, is_indicator, f"{tag}/moments")


def _tellers(public: Public) -> tuple[str, ...]:
    return public.parties if public.is_active else public.parties[:1]


async def _tell_helpers(me: Party, size: int, tag: str) -> None:
    if me.name in _tellers(me.public):
        await me.broadcast(tag, size, me.public.helper_servers)


async def _told(me: Party, tag: str) -> int:
    return _same(me, [await receive_size(me, party, tag, limits.ROWS) for party in _tellers(me.public)], "the size")


def _same(me: Party, told: list[T], what: str) -> T:
    if not all(np.array_equal(one, told[0]) for one in told):  # type: ignore[arg-type]
        raise Cheating(f"the parties told {me.name} different things about {what}")
    return told[0]


def _unlisted_text(public: Public[Settings, Sizes]) -> list[str]:
    """The horizontal text columns whose levels must be found by secure union."""
    if kept_model(public):
        return []
    anywhere = dict.fromkeys(name for sizes in public.sizes.values() for name in sizes.text)
    text = respelled(anywhere, common_names(public))
    return sorted(text.keys() - listed_levels(public, text))


def _own_levels(public: Public[Settings, Sizes], party: str, value: Input) -> Levels:
    found, counts = found_levels(typed_columns(public, value), {}), party not in too_small(public)
    return {name: found[name] if counts else [] for name in _unlisted_text(public)}
