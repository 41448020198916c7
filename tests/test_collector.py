import gc

import pytest

import ppsom


@pytest.mark.parametrize(("own", "during"), [(700, 20_000), (0, 0), (50_000, 50_000)])
def test_a_run_collects_seldom_and_leaves_the_collector_as_it_was(tmp_path, own, during):
    async def protocol(me, _):
        return gc.get_threshold()[0]

    before = gc.get_threshold()
    gc.set_threshold(own)
    try:
        run = ppsom.run({"task": protocol, "party": [{"name": "a"}, {"name": "b"}]}, tmp_path / "run")
        assert (run.outputs["a"], gc.get_threshold()[0]) == (during, own)
    finally:
        gc.set_threshold(*before)
