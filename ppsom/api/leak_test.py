"""`ppsom.leak_test`: look for a leak in any protocol, with no attack written for it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any

from ppsom.api.simulation import simulate
from ppsom.errors import InputError
from ppsom.leakage.distinguisher.exact import compare_exactly
from ppsom.leakage.distinguisher.experiment import compare_worlds
from ppsom.leakage.distinguisher.snapshot import Derive
from ppsom.leakage.distinguisher.verdict import Verdict
from ppsom.leakage.distinguisher.worlds import World
from ppsom.runtime import Coroutine


def leak_test(
    protocol: Coroutine | None = None,
    worlds: Sequence[Any] = (),
    coalition: str | Iterable[str] = (),
    *,
    runs: int | None = None,
    seed: int | None = None,
    exact: bool = False,
    derive: Derive | None = None,
    moduli: Iterable[int] = (),
    **options: Any,
) -> Verdict:
    """Ask whether the view of `coalition` tells apart two worlds that differ only in the others' inputs.

    worlds: two mappings from party to input for `protocol`; or, with no protocol, two scenarios (paths or dicts).
    runs: how many runs of each world to search; by default 32 to 256, fewer the more traffic a run has.
    seed: makes the test repeatable.
    exact: go through every tape of a tiny instance, and give the statistical `distance` between the two views. That
        covers all that `runs`, `derive` and `moduli` could add, so they are not used.
    derive: a function of the coalition's view, whose result is searched too, such as a key rebuilt from shares.
    moduli: numbers to seek relations modulo, besides those that a tape draws below.
    options: `params`, `preprocessing`, `tolerate`, `servers`, `helpers` and the like, as for `simulate`.

    The result has `leaks`, `messages`, `evidence` and `not_covered`, and prints as a short report. Worlds in which the
    coalition's inputs, outputs or declared disclosures differ raise `InputError`.
    """
    if not isinstance(worlds, list | tuple) or len(worlds) != 2:
        raise InputError("worlds must be a pair: two mappings from party to input, or two scenarios")
    if protocol is None and options:
        raise InputError(f"a scenario sets its own {', '.join(options)}")
    if protocol is not None and not callable(protocol):
        raise InputError("the protocol must be a coroutine function; pass scenarios as worlds=(first, second)")
    if derive is not None and not callable(derive):
        raise InputError(f"derive must be a function of the coalition's view, not {derive!r}")
    moduli = list(moduli) if isinstance(moduli, Iterable) else [moduli]
    if not all(isinstance(modulus, Integral) and modulus >= 2 for modulus in moduli):
        raise InputError(f"moduli must be whole numbers of at least 2, not {moduli!r}")

    def world(source: Any) -> World:
        if protocol is None:
            return _scenario_world(source)
        if not isinstance(source, Mapping):
            raise InputError(f"with a protocol, a world maps each party to its input; got {source!r}")
        return partial(simulate, protocol, source, **options)

    pair = world(worlds[0]), world(worlds[1])
    if exact:
        return compare_exactly(pair, coalition, seed)
    return compare_worlds(pair, coalition, runs, seed, derive, [int(modulus) for modulus in moduli])


def _scenario_world(source: Any) -> World:
    from ppsom.scenario.job import prepare  # the readers of tables are slow to import
    from ppsom.scenario.loading import load_scenario

    return prepare(load_scenario(source)).simulate
