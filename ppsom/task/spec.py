"""A task says what is computed; a protocol says how, and what that discloses."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs

from ppsom.runs import Outcome, Public, Record
from ppsom.runtime import Coroutine, Helper
from ppsom.task.holding import Holding, Prepared
from ppsom.task.matching import Match

Reference = Callable[[Public, Mapping[str, Any]], Mapping[str, Outcome]]


@attrs.frozen
class NoParams:
    pass


@attrs.frozen(kw_only=True)
class Task:
    """A job, apart from any protocol for it. Its functions are called in the order below.

    summary: one line, for `ppsom tasks`.
    params: an attrs class, checked by `parse`; `public.params` is its fields as plain JSON. None accepts anything.
    parties: the least and the most number of parties.
    partitions: those allowed; the only one is the default, and () means that the task has none.
    opens: each item that `open` may list, with what it reveals.
    files: the parameters that name a file, each with its values that do not (such as "zscore").
    party_files: the party keys, beside `data`, that name a file.
    column_params: the parameters that name a column; such a column is in `holding.table`, and not in `columns`.
    group_param: the one of those whose column groups rows; `[split]` deals each group whole.
    check: refuses bad settings before any table is read; `public.sizes` is still empty.
    prepare: turns one party's holding into its input. It is local to that party, and refuses bad data.
    cast: the parties that act, with their inputs, where they are not the scenario's (a customer per row).
    settle: refuses sizes that do not fit together, and returns the parameters with their defaults filled in.
    reference: every outcome, computed in the clear from the pooled inputs. It is what `plain` runs.
    recipients: the helpers, such as the miner, that get an outcome under every protocol.
    tolerance: by how much floats may differ from the reference's.
    """

    summary: str
    params: type | None = NoParams
    parties: tuple[int, int | None] = (2, None)
    partitions: tuple[str, ...] = ()
    opens: Mapping[str, str] = attrs.Factory(dict)
    files: Mapping[str, tuple[str, ...]] = attrs.Factory(dict)
    party_files: tuple[str, ...] = ()
    column_params: tuple[str, ...] = ("label",)
    group_param: str | None = None
    check: Callable[[Public], None] = lambda public: None
    prepare: Callable[[Holding, Public], Prepared]
    cast: Callable[[Public, Mapping[str, Any]], Mapping[str, Any]] = lambda public, inputs: inputs
    settle: Callable[[Public], dict[str, Any]] = lambda public: public.params
    reference: Reference | None
    recipients: Callable[[Public], tuple[str, ...]] = lambda public: ()
    tolerance: float = 0.0


@attrs.frozen(kw_only=True)
class Protocol:
    """One way to do a task.

    run: the coroutine that every party runs on its prepared input. It returns an Outcome.
    discloses: sentences that say who learns what, the agreed result included.
    leaks: for a protocol that is not for real data, one sentence on what it gives away.
    check: refuses a scenario that this protocol cannot run; it sees the settled parameters and the sizes.
    helpers: the helper actors, other than the dealer.
    compare: holds a finished run to the reference, where comparing outcomes with the task's is not the way.
    traffic: about how many bytes the run will send, where that can be much.
    """

    run: Coroutine
    discloses: Callable[[Public], Sequence[str]]
    leaks: str | None = None
    check: Callable[[Public], None] = lambda public: None
    helpers: Callable[[Public], Mapping[str, Helper]] = lambda public: {}
    compare: Callable[[Record], Match] | None = None
    traffic: Callable[[Public], int] = lambda public: 0
