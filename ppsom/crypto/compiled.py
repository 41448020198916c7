"""How inner loops are compiled. Importing this module imports numba, so small jobs never do."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile a function to run without the GIL: `@kernel`, or with numba's options, `@kernel(fastmath=True)`.

    The machine code is kept for later runs, beside the source or under the user's home. Where neither can be
    written, each run compiles it again.
    """
    if function is None:
        return partial(kernel, **options)
    options |= {"nogil": True, "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(**options)(function)
    with suppress(RuntimeError):  # numba found no folder for its cache
        compiled._cache = _MachineCode(function)
    return compiled


class _MachineCode(FunctionCache):
    """numba's cache, read without first setting up its compiler, which takes longer than a small run.

    Kept code needs only numba's allocator. Code that is not kept is compiled, and that sets up the rest.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)
