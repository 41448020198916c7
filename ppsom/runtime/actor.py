"""Running actors' coroutines, and saying whose fault a failure is."""

import traceback
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

import sniffio
import trio

from ppsom.errors import Error, PartyFailed
from ppsom.runtime.party import Party

T = TypeVar("T")


async def act(me: Party, coroutine: Callable[..., Awaitable[Any]], *args: Any) -> Any:
    """`await coroutine(me, *args)`. An exception that is not ppsom's own becomes PartyFailed, which names `me`."""
    try:
        return await coroutine(me, *args)
    except Exception as raised:
        error = _first(raised)
        if isinstance(error, Error):
            if me.name not in str(error):
                error.args = (f"{me.name}: {error}",)
            raise error from error.__cause__
        place = traceback.extract_tb(error.__traceback__)[-1]
        text = f"{me.name} failed at {Path(place.filename).name}:{place.lineno}: {type(error).__name__}: {error}"
        if me.last_received:
            text += " (its last message was {1!r} from {0})".format(*me.last_received)
        raise PartyFailed(text) from error
    finally:
        me.end_sessions()


@asynccontextmanager
async def crew() -> AsyncIterator[trio.Nursery]:
    """A nursery whose first failure cancels the rest and is raised by itself, not in a group."""
    failure = None
    try:
        async with trio.open_nursery() as nursery:
            yield nursery
    except BaseExceptionGroup as group:
        failure = _first(group)
    if failure:
        raise failure


def run_blocking(main: Callable[[], Awaitable[T]]) -> T:
    """`trio.run(main)`; in a thread of its own if this one already runs an event loop, as a notebook's does."""
    try:
        sniffio.current_async_library()
    except sniffio.AsyncLibraryNotFoundError:
        pass
    else:
        return _run_beside(main)
    return trio.run(main)


def _run_beside(main: Callable[[], Awaitable[T]]) -> T:
    scope = trio.CancelScope()
    tokens: list[trio.lowlevel.TrioToken] = []

    async def cancellable() -> Any:
        tokens.append(trio.lowlevel.current_trio_token())
        with scope:
            return await main()

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(trio.run, cancellable).result()
        except KeyboardInterrupt:
            for token in tokens:
                token.run_sync_soon(scope.cancel)
            raise


def _first(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = next((inner for inner in error.exceptions if isinstance(inner, KeyboardInterrupt)), error.exceptions[0])
    return error
