"""What a dealer can infer from the parties' requests is declared."""

import attrs
import pytest

import ppsom
from ppsom.homes import TASKS
from ppsom.scenario import tasks
from ppsom.task import Task


def requests(folder, task, *parties):
    scenario = {"task": task, "preprocessing": "dealer", "tape_seed": 1}
    run = ppsom.run({**scenario, "party": [{"name": name, **keys} for name, keys in zip("ab", parties)]}, folder)
    return [message.payload for message in run.transcript.select(receiver="dealer")], " ".join(run.summary["discloses"])


@pytest.mark.parametrize("name", TASKS)
def test_every_built_in_task_has_its_own_declaration(name):
    assert tasks.find_task(name).dealer_infers != attrs.fields(Task).dealer_infers.default


def test_requests_show_the_number_of_common_ids_but_not_which_they_are(tmp_path):
    def seen(ids):
        parties = [{"data": {"id": list(own), "x": [1] * 4}, "id": "id"} for own in ("pqrs", ids)]
        return requests(tmp_path / ids, "scalar-product", *parties)

    (two, declared), (other_two, _), (three, _) = seen("pqyz"), seen("rswx"), seen("pqrz")
    assert two == other_two != three
    assert "it can infer how many ids the parties have in common" in declared


def test_requests_do_not_show_the_size_of_an_intersection_that_is_only_counted(tmp_path):
    few, many = (
        requests(tmp_path / items, "intersection-size", {"input": list("pqrs")}, {"input": list(items)})[0]
        for items in ("pxyz", "pqrz")
    )
    assert few == many != []
