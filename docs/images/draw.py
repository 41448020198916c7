"""Make the pictures in this folder: `python -m docs.images.draw`, with the test extra and Chromium installed."""

import io
import tempfile
from pathlib import Path

from PIL import Image

import ppsom
from ppsom.scenario.draft import draft
from tests.report.browser import new_tab
from tests.support import DATA, SCENARIOS

HERE = Path(__file__).parent


def penguins(work):
    """Three of the report's pictures, for the scenario that `ppsom new` writes."""
    (work / "penguins.toml").write_text(draft([DATA / "penguins.csv"], None, None), encoding="utf-8")
    maps = ppsom.maps(ppsom.run(work / "penguins.toml", work / "penguins"))
    parts = [Image.open(io.BytesIO(maps[name].png)) for name in ("U-matrix", "Hits", "p2: species")]
    sheet = Image.new("RGB", (sum(part.width for part in parts), parts[0].height), "white")
    for place, part in enumerate(parts):
        sheet.paste(part, (place * part.width, 0))
    sheet.save(HERE / "penguins.png", optimize=True)


def audit_grid(work):
    page = ppsom.write_report(ppsom.run(SCENARIOS / "som-paper-vertical.toml", work / "paper"), audit=True)
    with new_tab(viewport={"width": 1200, "height": 900}, device_scale_factor=1.5) as tab:
        tab.goto(page.as_uri())
        tab.add_style_tag(
            content="#audit-protocol { padding: 1px 20px 12px; margin: 0 -20px } details { display: none }"
        )
        tab.locator("#audit-protocol").screenshot(path=HERE / "audit-grid.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        penguins(Path(folder))
        audit_grid(Path(folder))
