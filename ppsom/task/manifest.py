"""A task says what is computed; a protocol says how, and what that discloses."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import attrs

from ppsom.exhibits import Exhibit, plainly
from ppsom.privacy.guarantee import Spent
from ppsom.runs import Outcome, Public, Record, View
from ppsom.runtime import Helper, Party
from ppsom.task.holding import Holding, Prepared
from ppsom.task.matching import Match
from ppsom.task.records import restored
from ppsom.task.release import Disclosure, Release

P = TypeVar("P")  # the parameters
V = TypeVar("V")  # one party's prepared input
S = TypeVar("S")  # the sizes that one party announces

_COLUMN_PARAMS, _VALUE_PARAMS = ("label",), ("levels",)


@attrs.frozen
class NoParams:
    pass


@attrs.frozen(kw_only=True)
class Protocol(Generic[P, V, S]):
    """One way to do a task.

    run: the coroutine that every party runs on its prepared input. It returns an Outcome.
    discloses: who learns what, the agreed result included. Only a `Disclosure` gives the right to open something; a
        bare sentence tells what is public anyway, or what follows from the rest.
    leaks: for a protocol that is not for real data, one sentence on what it gives away.
    check: refuses a scenario that this protocol cannot run; it sees the settled parameters and the sizes.
    helpers: the helper actors, other than the dealer.
    compare: holds a finished run to the reference, where comparing outcomes with the task's is not the way.
    on_servers: whether it keeps the promise of `tolerate` and `servers`, which are otherwise refused. Parties that are
        not servers then talk to servers only, and a server with no data runs `run` with None for its input.
    resists_cheats: whether it keeps the promise of `adversary = "active"`, which is otherwise refused. It then checks
        every private input, and trusts no message but the engine's.
    traffic: about how many bytes the run will send; 0 where that depends on the data.
    memory: about how many bytes a simulation takes at its peak; 0 if that is not known.
    own_defaults: the parameters whose defaults are not the other protocols'. Beside it in a sweep, they take its.
    """

    run: Callable[[Party, V], Awaitable[Any]]
    discloses: Callable[[Public[P, S]], Iterable[Disclosure | str]]
    leaks: str | None = None
    check: Callable[[Public[P, S]], None] = lambda public: None
    helpers: Callable[[Public[P, S]], Mapping[str, Helper]] = lambda public: {}
    compare: Callable[[Record], Match] | None = None
    traffic: Callable[[Public[P, S]], int] = lambda public: 0
    on_servers: bool = False
    resists_cheats: bool = False
    memory: Callable[[Public[P, S]], int] = lambda public: 0
    own_defaults: tuple[str, ...] = ()

    async def start(self, me: Party, value: V) -> Any:
        """`run`, with the right to open what `discloses` declares."""
        Release.of(me).declare(self.discloses(me.public))
        return await self.run(me, value)

    def sentences(self, public: Public[P, S]) -> list[str]:
        return list(filter(None, map(str, self.discloses(public))))


@attrs.frozen(kw_only=True, eq=False)
class Task(Generic[P, V, S]):
    """The manifest of a task: all that the rest of ppsom knows of it.

    What a scenario may say:
        summary: one line, for `ppsom tasks`.
        params: the attrs class of `public.params`, checked by `parse`. With None they are a dict of anything.
        parties: the least and the most number of parties.
        partitions: those allowed; the only one is the default, and () means that the task has none.
        opens: each item that `open` may list, with what it reveals.
        opens_only: whether those items are all that a party learns of the others, with no result beside them.
        stored_as: for an item, the other names of tables, results and disclosed values that belong to it.
        files: the parameters that name a file, each with its values that do not (such as "zscore").
        party_files: the party keys, beside `data`, that name a file.
        trains: whether it fits a model to all of `holding.columns`, so that an id among them would spoil the result.
        weighs: whether it takes the table keys `weights` and `log`.
        column_params: the parameters that name a column; such a column is in `holding.table`, and not in `columns`.
        value_params: the parameters that list values of columns. A page for one party leaves out both kinds.
        model_param: the one of `files` that names a kept model. New rows for it need not have the named columns.
        group_param: the one of those whose column groups rows; `[split]` deals each group whole.

    The steps of a run, in order:
        check: refuses bad settings before any table is read; `public.sizes` is still empty.
        gives_away: sentences on how the result itself is somebody's input, which a deployment must be allowed.
        prepare: turns one party's holding into its input. It is local to that party, and refuses bad data.
        foresees: warnings about the run, from the inputs that one process holds. They are not sent.
        input, sizes: the types of what `prepare` returns: attrs records of payloads. By default they stay plain data.
        cast: the parties that act, with their inputs, where they are not the scenario's (a customer per row).
        settle: refuses sizes that do not fit together, and returns the parameters with their defaults filled in.
        protocols: by name. A task with a reference also has `plain`.
        recipients: the helpers, such as the miner, that get an outcome under every protocol.
        dealer_infers: what the sizes of the parties' requests show a dealer, beyond the announced ones, as a phrase.
        reference: every outcome, computed in the clear from the pooled inputs. It is what `plain` runs.
        noisy_reference: under `[privacy]`, the same with noise, of which each actor's comes from its key alone.
            Its outcomes also hold the noisy values that parties learn on the way.
        log_likelihood: of one such outcome, given the inputs and some actors' keys. It sharpens the audit's bound on ε.
        tolerance: by how much floats may differ from the reference's.

    Differential privacy:
        private: the manifest that takes this one's place under `[privacy]`, which is otherwise refused.
        spent: in that manifest, what the run and any model that it starts from cost together.

    After a run:
        attacks: each is a `ppsom.leakage.attack.Attack`, or a function of a view.
        truths: the functions that its guesses name as their `truth`.
        aligned: whether the inputs run over the same rows even with no vertical partition, as two vectors do.
        row_form: for membership inference on an input whose lists and arrays do not run over its rows: a function
            that gives it as a list of rows or a dict of columns, and one that puts such rows into an input.
        kept_secret: what the shares in all the actors' outcomes hide, such as a map; tampering must not change it.
        exhibits: what a report shows of one actor's outcome.
        in_short: lines that say what one actor's outcome means, which a run prints first.
        captions: by key of a result, the words under which a run prints it on a line of its own, unless it is empty.
            With "" for words it is not printed.
        measures: further columns for a run's row in a sweep.
    """

    summary: str
    params: type[P] | None = NoParams  # type: ignore[assignment]
    parties: tuple[int, int | None] = (2, None)
    partitions: tuple[str, ...] = ()
    opens: Mapping[str, str] = attrs.Factory(dict)
    opens_only: bool = False
    stored_as: Mapping[str, tuple[str, ...]] = attrs.Factory(dict)
    files: Mapping[str, tuple[str, ...]] = attrs.Factory(dict)
    party_files: tuple[str, ...] = ()
    trains: bool = False
    weighs: bool = False
    column_params: tuple[str, ...] = _COLUMN_PARAMS
    value_params: tuple[str, ...] = _VALUE_PARAMS
    model_param: str | None = None
    group_param: str | None = None

    check: Callable[[Public[P, S]], None] = lambda public: None
    gives_away: Callable[[Public[P, S]], Sequence[str]] = lambda public: ()
    prepare: Callable[[Holding, Public[P, S]], Prepared[V, S]]
    foresees: Callable[[Public[P, S], Mapping[str, V]], Sequence[str]] = lambda public, inputs: ()
    input: Any = Any
    sizes: type[S] | None = None
    cast: Callable[[Public[P, S], Mapping[str, V]], Mapping[str, Any]] = lambda public, inputs: inputs
    settle: Callable[[Public[P, S]], P] = lambda public: public.params
    protocols: Mapping[str, Protocol[P, V, S]]
    recipients: Callable[[Public[P, S]], tuple[str, ...]] = lambda public: ()
    dealer_infers: str = "any size that follows from what the parties learn as they run"
    reference: Callable[[Public[P, S], Mapping[str, V]], Mapping[str, Outcome]] | None = None
    noisy_reference: Callable[[Public[P, S], Mapping[str, V], Mapping[str, bytes]], Mapping[str, Outcome]] | None = None
    log_likelihood: Callable[[Public[P, S], Mapping[str, V], Mapping[str, bytes], Outcome], float] | None = None
    tolerance: float = 0.0

    private: Task | None = None
    spent: Callable[[Public[P, S]], Spent] | None = None

    attacks: Sequence[Callable[..., Iterable[Any]]] = ()
    truths: Sequence[Callable[..., Any]] = ()
    aligned: bool = False
    row_form: tuple[Callable[[V], Any], Callable[[V, Any], V]] | None = None
    kept_secret: Callable[[Public[P, S], Mapping[str, Any]], Any] = lambda public, outcomes: None
    exhibits: Callable[[Public[P, S], Outcome], Iterable[Exhibit]] = lambda public, outcome: plainly(outcome)
    in_short: Callable[[Outcome], Sequence[str]] = lambda outcome: ()
    captions: Mapping[str, str] = attrs.Factory(dict)
    measures: Callable[[Record], Mapping[str, Any]] = lambda run: {}

    def named_columns(self, params: Mapping[str, Any]) -> dict[str, str]:
        """The column that each of `column_params` names, for those that `params` sets."""
        return {key: params[key] for key in self.column_params if isinstance(params.get(key), str)}

    def typed_public(self, public: Public) -> Public[P, S]:
        """`public` as it was stored or announced, with this task's records in place of plain data."""
        sizes = {name: restored(own, self.sizes or Any, f"{name}'s sizes") for name, own in public.sizes.items()}
        return attrs.evolve(public, params=restored(public.params, self.params or Any, "the parameters"), sizes=sizes)

    def typed_input(self, public: Public, name: str, value: Any) -> V:
        """A party's input from its payload. That of a party whom `cast` brought in stays a payload."""
        return restored(value, self.input, f"{name}'s input") if name in public.sizes else value

    def typed_run(self, run: Record) -> Record:
        inputs = {name: self.typed_input(run.public, name, value) for name, value in run.inputs.items()}
        return Record(self.typed_public(run.public), run.transcript, inputs, run.tapes, run.outputs, run.disclosed)

    def typed_view(self, view: View) -> View:
        inputs = {name: self.typed_input(view.public, name, value) for name, value in view.inputs.items()}
        return attrs.evolve(view, public=self.typed_public(view.public), inputs=inputs)


def about_tables(task: Task | None) -> tuple[str, ...]:
    """The parameters that may describe another party's table. With no manifest, they are taken to be the usual ones."""
    return (*task.column_params, *task.value_params) if task else _COLUMN_PARAMS + _VALUE_PARAMS
