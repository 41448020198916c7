import itertools

import pytest

import ppsom
from tests.blocks.support import scenario


@pytest.fixture
def run_task(tmp_path):
    """Run a small task to a folder, and check it against its reference."""
    numbers = itertools.count()

    def run(*args, **keywords):
        done = ppsom.run(scenario(*args, **keywords), out=tmp_path / f"run{next(numbers)}")
        assert done.summary["matches_plain"]
        return done

    return run
