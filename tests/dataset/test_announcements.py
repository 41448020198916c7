"""Under `adversary = "active"`, sizes that no table would give stop the run before any data moves."""

import pytest

import ppsom
from benchmarks.active_jobs import job
from ppsom.runs.plain_json import jsonable
from ppsom.scenario.job import outline, prepare_inputs, settle, with_inputs
from ppsom.scenario.loading import load_scenario

VERTICAL = job("som", "vertical", ["codebook"], text=True)
HORIZONTAL = job("som", "horizontal", ["cells"], scale="none")


def told(keys, **lies):
    """The job of the honest parties of a deployment, in which some parties change what they announce."""
    scenario = load_scenario(keys)
    own = prepare_inputs(scenario, bare := outline(scenario))
    sizes = {name: jsonable(prepared.sizes) | lies.get(name, {}) for name, prepared in own.items()}
    return settle(scenario, with_inputs(bare, own), sizes)


@pytest.mark.parametrize(
    ("keys", "lie", "reason"),
    [
        (VERTICAL, {"revision": 1}, "another revision"),
        (VERTICAL, {"columns": -2}, "a number of columns"),
        (VERTICAL, {"heaviest": 0.5}, "no number above 1"),
        (VERTICAL, {"names": ["x"]}, "only horizontal"),
        (HORIZONTAL, {"rows": -3}, "a number of rows"),
        (HORIZONTAL, {"rows": 0}, "a number of rows"),
        (HORIZONTAL, {"rows": 10**12}, "a number of rows"),
        (HORIZONTAL, {"names": ["x", "X", "y", "z"]}, "a column twice"),
        (HORIZONTAL, {"heaviest": 50.0}, "not among its weights"),
        (HORIZONTAL, {"heaviest": 50.0, "weights": {"w": 50.0}}, "a column that it has not"),
        (HORIZONTAL, {"ids": 1}, "only vertical"),
        (HORIZONTAL, {"starts": 9}, "no params.init"),
    ],
)
def test_sizes_that_no_table_gives_are_cheating(keys, lie, reason):
    with pytest.raises(ppsom.Cheating, match=f"p1 has announced .*{reason}"):
        told(keys, p1=lie)


@pytest.mark.parametrize("lie", [{"names": ["z", "x", "y"]}, {"text": ["x"]}])
def test_the_first_party_cannot_rearrange_the_columns_of_a_kept_map(lie, tmp_path):
    kept = ppsom.run(HORIZONTAL, tmp_path / "kept")
    using = job("som", "horizontal", ["cells"], model=str(kept.path), epochs=0)
    told(using)
    with pytest.raises(ppsom.Cheating, match="other columns"):
        told(using, p1=lie)


def test_two_cheaters_cannot_move_a_span_over_an_honest_column_of_a_kept_map(tmp_path):
    kept = ppsom.run(VERTICAL, tmp_path / "kept")
    using = job("som", "vertical", ["codebook"], text=True, model=str(kept.path), epochs=0)
    silent = dict.fromkeys(["p1", "p3"], lambda me, message: None)
    with pytest.raises(ppsom.Cheating, match="another number of columns"):
        told(using, p1={"columns": 3}, p3={"columns": 2}).simulate(cheats=silent)
