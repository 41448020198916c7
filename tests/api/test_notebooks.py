"""`make notebooks` executes them; this checks how they are stored."""

import json

from tests.support import ROOT


def test_notebooks_are_stored_without_outputs():
    cells = [cell for path in ROOT.glob("notebooks/*.ipynb") for cell in json.loads(path.read_bytes())["cells"]]
    assert cells and not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
