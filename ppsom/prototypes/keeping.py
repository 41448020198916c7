"""Making the parties' parts of a kept model, on shares or in the reference, and adding them up again."""

import hashlib
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from ppsom import engine
from ppsom.crypto.generator import KEY_BYTES, Generator
from ppsom.dataset import model
from ppsom.dataset.hidden_scale import as_words
from ppsom.dataset.records import hides_scale
from ppsom.engine import Fixed
from ppsom.prototypes.floats import Floats
from ppsom.prototypes.plan import Plan, Side
from ppsom.prototypes.table import Table
from ppsom.runs import Outcome, Public, Record
from ppsom.runtime import Party
from ppsom.task import Audience, Disclosure, Partition, Release

RUN_NAME = Disclosure("model", Audience.ALL, "")  # random words, by which the parts of a kept model know each other


async def keep(me: Party, side: Side, weights: Fixed, memory: model.Memory | None) -> model.Model:
    """This party's part of the model. All learn a random name for the run."""
    run, share, mac = await stored(me, side.plan, side.partition, weights)
    return attrs.evolve(_model(me.public, side, run.tobytes().hex(), share, memory), mac=mac)


def _model(public: Public, side: Side, run: str, share: Any, memory: model.Memory | None) -> model.Model:
    """A model that was only used passes on what it remembers."""
    if side.model and not side.plan.epochs:
        memory = side.model.memory
    return attrs.evolve(side.kept(public, side.plan.form, run, share, side.within_bound), memory=memory)


async def stored(me: Party, plan: Plan, partition: Partition, weights: Fixed) -> tuple[Any, Any, Any]:
    """The run's name, and this party's share of the weights with its MAC."""
    with me.during("keep"):
        run = await Release.of(me).open("model", await engine.random(me, (2,)), f"{plan.task}/model")
        words = (await weights.to(model.fraction_bits(plan.bound))).words
        return run, await engine.store(words), await engine.store_mac(words[:, model.fixed_order(partition)])


def kept_weights(public: Public, outcomes: Mapping[str, Outcome]) -> NDArray[np.int64]:
    """What the parties' kept shares add up to."""
    return model.added(outcomes[name].kept[model.STEM]["share"] for name in public.parties)


def kept_secret(run: Record, secret: str) -> NDArray[np.int64]:
    """Likewise, of the model's "memory" or "scale"."""
    return model.added(run.outputs[name].kept[model.STEM][secret]["share"] for name in run.public.parties)


def dealt(
    public: Public, sides: Mapping[str, Side], rows: Floats, weights: Floats, memory: model.Memory | None
) -> dict[str, model.Model]:
    """Each party's model. A reference has no tape, so the masks are keyed by the pooled data, and a run replays."""
    key = hashlib.sha256(np.ascontiguousarray(rows).data)
    key.update(weights.tobytes())
    key.update(repr(public).encode())
    masks, plan = Generator(key.digest()[:KEY_BYTES]), sides[public.parties[0]].plan

    def split(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
        shares = masks.ring((len(sides), *words.shape))
        shares[0] = words - shares[1:].sum(axis=0)
        return shares

    run, shares = masks.ring(2).tobytes().hex(), split(model.to_fixed(weights, plan.bound).view(np.uint64))
    memories = [attrs.evolve(memory, share=own) for own in split(memory.share)] if memory else [None] * len(sides)
    models = {name: _model(public, sides[name], run, *own) for name, *own in zip(sides, shares, memories)}
    if not hides_scale(public):
        return models
    scales = split(as_words(sides[public.parties[0]].scaling).view(np.uint64))
    return {name: attrs.evolve(models[name], scale=model.Secret(share=own)) for name, own in zip(sides, scales)}


async def stored_scale(table: Table) -> model.Secret | None:
    """This party's share of a hidden scale, for the model."""
    if table.scale is None:
        return None
    with table.during("keep"):
        return await model.Secret.of(table.scale.words)
