"""Taking the masks off the engine's messages, as a coalition beyond a run's promise can.

Each function yields arrays in the order in which the run used them, and nothing unless the view has all that it needs.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ppsom.crypto.generator import Generator
from ppsom.engine.additive import dealer, recipes
from ppsom.engine.layout import Layout
from ppsom.engine.replicated.costs import ReplicatedCosts
from ppsom.engine.servers import INPUT, INPUT_SEED
from ppsom.leakage.attack import Guess, attack, outsiders
from ppsom.runs import View
from ppsom.transcript import Message

Array = NDArray[Any]

_MOST_MESSAGES = 40  # of one kind; inputs come first
_MOST_VICTIMS = 16
_NEAR, _FAR = 1 << 20, 1 << 24  # bytes of a stream
_SMALL = 1 << 32
_PAIR_KEY = "engine/pair-key"
_GATES = {"and_triples": "engine/and", "triples": "engine/multiply", "masks": "engine/mask"}


def handed_in(view: View, party: str, combine: np.ufunc = np.add, least: int = 0) -> Iterator[tuple[Message, Array]]:
    """To all servers together: the words of a party that is not a server, each with the last server's message.

    Arrays of under `least` words may be left out.
    """
    if view.public.is_active:
        yield from _handed_in_checked(view, party, least)
        return
    *seeded, last = view.public.servers
    seeds = [view.select(INPUT_SEED, sender=party, receiver=server) for server in seeded]
    for rest, *keys in zip(view.select(INPUT, sender=party, receiver=last), *seeds):
        if (words := rest.payload).dtype == np.uint64:
            yield rest, combine.reduce([words, *(_stream(key).ring(words.size) for key in keys)])


def _handed_in_checked(view: View, party: str, least: int) -> Iterator[tuple[Message, Array]]:
    """The same under `adversary = "active"`, to any two servers: each of three components goes to two of them."""
    servers = view.public.servers
    rests = view.select(INPUT, sender=party)
    rests = [rest for rest in rests if rest.receiver == rests[0].receiver]
    if party in servers:
        pair = party, servers[servers.index(party) - 2]
        for key in (
            key for one, other in (pair, pair[::-1]) for key in view.select(_PAIR_KEY, sender=one, receiver=other)
        ):
            yield from _small_under(key, [rest for rest in rests if rest.size >= 8 * least], _FAR if least else _NEAR)
        return
    both, second, first = (view.select(INPUT_SEED, sender=party, receiver=server) for server in servers)
    for rest, *keys in zip(rests, first or both[::2], second or both[1::2]):
        if (words := rest.payload).dtype == np.uint64:
            yield rest, np.sum([words, *(_stream(key).ring(words.size) for key in keys)], axis=0)


def replicated(view: View) -> Iterator[Array]:
    """To two of three servers: every value that is replicated, since each of its components passes one of them."""
    for parts in zip(*(view.select("engine/replicate", sender=server) for server in view.public.servers)):
        words = [message.payload for message in parts]
        yield (np.add if words[0].dtype == np.uint64 else np.bitwise_xor).reduce(words, dtype=words[0].dtype)


def replicated_matrices(view: View, rows: int, columns: int) -> Iterator[Array]:
    """Those of them that could be a matrix of this shape. A large one is replicated some rows at a time."""
    step = max(ReplicatedCosts.chunk // columns, 1)
    sizes = [min(step, rows - start) * columns for start in range(0, rows, step)]
    last: deque[Array] = deque(maxlen=len(sizes))
    for words in replicated(view):
        last.append(words.ravel())
        if [piece.size for piece in last if piece.dtype == np.uint64] == sizes:
            yield np.concatenate(last).reshape(rows, columns)


def dealt_blocks(view: View) -> dict[str, Array]:
    """To the dealer and a server: each server's block of the first matrix, which it has published under a mask."""
    streams, blocks = _dealt_streams(view), {}
    for name, *sizes in (request.payload for request in view.select(dealer.REQUEST) if streams):
        if name in recipes.RECIPES:
            recipes.correction(list(streams.values()), recipes.RECIPES[name](*sizes))
        elif name == "product/register":
            for server, block in zip(streams, Layout.from_sizes(sizes[1:]).blocks):
                for message in view.select("product/block", sender=server)[:1]:
                    blocks[server] = message.payload + streams[server].ring(block.shape)
            break
    return blocks


@attack("unmask-inputs")
def unmask_inputs(view: View) -> Iterator[Guess]:
    """Against any task: a party's summand of what the first gates work on is its own input, or its negative."""
    for victim in outsiders(view)[:_MOST_VICTIMS]:
        sources = (
            (words for _, words in handed_in(view, victim)),
            (words for _, words in handed_in(view, victim, np.bitwise_xor)),
            replicated(view),
            _split_summands(view, victim),
            *_dealt_summands(view, victim),
        )
        arrays = [*chain.from_iterable(islice(source, _MOST_MESSAGES) for source in sources)]
        if (found := _numbers([*arrays, *dealt_blocks(view).values()])).size:
            masked = _numbers([message.payload for message in view.select("engine/*", sender=victim)[:_MOST_MESSAGES]])
            what = "distinct words of input to the engine"
            yield Guess(victim, found, "exact", what, "engine_inputs", (view.coalition,), masked, ordered=False)


def _split_summands(view: View, server: str) -> Iterator[Array]:
    """A replicated server's summands for comparisons, which it masks by its stream with the first."""
    for key in view.select(_PAIR_KEY, sender=view.public.servers[0], receiver=server)[:1]:
        yield from (words for _, words in _small_under(key, view.select("engine/split", sender=server), _NEAR))


def _small_under(key: Message, messages: list[Message], reach: int) -> Iterator[tuple[Message, Array]]:
    """Unmask messages whose mask is within `reach` bytes of the start of a stream. Small end words show where."""
    stream = np.frombuffer(_stream(key).bytes(reach + 8), np.uint8)
    starts = np.ndarray(reach, np.uint64, stream, strides=(1,))  # the word at each byte
    for message in messages[:_MOST_MESSAGES]:
        if (masked := message.payload.ravel()).dtype == np.uint64 and masked.size:
            for start in np.flatnonzero(np.abs((starts + masked[0]).view(np.int64)) < _SMALL).tolist():
                words = masked + np.frombuffer(_stream(key).bytes(start + masked.nbytes)[start:], np.uint64)
                if abs(int(words.view(np.int64)[-1])) < _SMALL:
                    yield message, words


def _dealt_summands(view: View, server: str) -> list[Iterator[Array]]:
    """For each kind of gate: what the server sent, plus its share of the masks, which it uses in the order dealt."""
    streams, drawn = _dealt_streams(view), defaultdict(list)
    for name, *sizes in (request.payload for request in view.select(dealer.REQUEST) if server in streams):
        if name in recipes.RECIPES:
            recipe = recipes.RECIPES[name](*sizes)
            drawn[name].append(np.vstack(recipes.draw(streams[server], recipe.random)))
            if server != view.public.servers[-1]:
                recipes.draw(streams[server], recipe.derived)
        elif name != "seeds":  # a service, whose draws only the dealer's own code can follow
            break

    def unmasked(name: str) -> Iterator[Array]:
        masks, used = np.hstack([batch for batch in drawn[name] if len(batch) == len(drawn[name][0])]), 0
        sent = view.select(_GATES[name], sender=server)
        for message in (message for message in sent if message.receiver == sent[0].receiver):
            words = np.atleast_2d(message.payload)
            if len(words) == len(masks) and (used := used + words.shape[1]) <= masks.shape[1]:
                mask = masks[:, used - words.shape[1] : used].astype(words.dtype)
                yield words ^ mask if name == "and_triples" else (words + mask).view(f"i{words.itemsize}").astype("i8")

    return [unmasked(name) for name in _GATES if drawn[name]]


def _dealt_streams(view: View) -> dict[str, Generator]:
    seeds = {message.receiver: message for message in view.select(dealer.SEED)}
    servers = view.public.servers
    return {server: _stream(seeds[server]) for server in servers} if seeds.keys() == set(servers) else {}


def _stream(seed: Message) -> Generator:
    return Generator(seed.payload.tobytes())


def _numbers(arrays: list[Array]) -> Array:
    """The 64-bit words in them, as signed numbers and with their negatives."""
    words = [np.frombuffer(array.tobytes(), np.int64, array.nbytes // 8) for array in arrays]
    return np.concatenate([np.zeros(0, np.int64), *words, *(-each for each in words)])
