"""Quick, repeatable leak tests, and faults to plant in a protocol to show that they can fail."""

import functools
import inspect
import itertools

import numpy as np

import ppsom


def assert_hides(protocol, worlds, coalition, *, runs=16, seed=0, **options):
    found = ppsom.leak_test(protocol, worlds, coalition, runs=runs, seed=seed, **options)
    assert not found.leaks, str(found)
    return found


def assert_leaks(protocol, worlds, coalition, *, runs=16, seed=0, **options):
    found = ppsom.leak_test(protocol, worlds, coalition, runs=runs, seed=seed, **options)
    assert found.leaks, str(found)
    return found


def zeros_like(value):
    """The same structure with every number and byte zero."""
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(zeros_like(part) for part in value)
    if isinstance(value, dict):
        return {key: zeros_like(part) for key, part in value.items()}
    if isinstance(value, bytes):
        return bytes(len(value))
    return np.zeros_like(value) if isinstance(value, np.ndarray) else type(value)()


def zeroed(function, when=lambda *args, **keywords: True):
    """A function or coroutine that still does its work, but returns zeros when `when` accepts its arguments."""

    def spoil(result, args, keywords):
        return zeros_like(result) if when(*args, **keywords) else result

    def plain(*args, **keywords):
        return spoil(function(*args, **keywords), args, keywords)

    async def waiting(*args, **keywords):
        return spoil(await function(*args, **keywords), args, keywords)

    return functools.wraps(function)(waiting if inspect.iscoroutinefunction(function) else plain)


def zero_draws(protocol, party, methods=("ring", "bits"), which=None):
    """`protocol`, with zeros for `party`'s draws by these methods of its tape; `which` picks some, counting from 0."""

    async def faulty(me, value):
        if me.name == party:
            draws = itertools.count()
            for method in methods:
                draw = zeroed(getattr(me.tape, method), lambda *_, **__: which is None or next(draws) in which)
                setattr(me.tape, method, draw)
        return await protocol(me, value)

    return faulty
