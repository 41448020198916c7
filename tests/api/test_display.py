"""Rich display, in a real IPython shell of another process."""

import json
import subprocess
import sys

from bs4 import BeautifulSoup

SESSION = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
import ppsom

async def tell(me, value):
    if me.index:
        await me.receive("a", "<i>tag</i>")
    else:
        await me.send("b", "<i>tag</i>", value)

told = ppsom.simulate(tell, {"a": "<i>secret</i>", "b": None})
ring = {"task": "sum", "protocol": "paper", "party": [{"name": n, "input": 7 + i} for i, n in enumerate("abcd")]}
data = {"<i>x</i>": [1, 2, 4, 8], "y": [3, 1, 4, 1]}
som = {"task": "som", "protocol": "plain", "partition": "vertical", "open": ["cells"]}
som["split"] = {"data": data, "parties": 2}
run = ppsom.run(ring, "ring")
shown = {
    "simulation": told,
    "transcript": told.transcript,
    "run": run,
    "audit": ppsom.audit(run),
    "maps": ppsom.maps(ppsom.run(som, "som")),
    "verdict": ppsom.leak_test(tell, ({"a": 1, "b": 0}, {"a": 2, "b": 0}), ["b"], seed=1),
    "sweep": ppsom.sweep(ring, {"protocol": ["paper", "plain"]}, "sweep", jobs=1),
}
print(json.dumps({name: shell.display_formatter.format(value)[0]["text/html"] for name, value in shown.items()}))
"""


def test_every_result_shows_itself_and_text_stays_text(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    done = subprocess.run([sys.executable, "-c", SESSION], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    shown = {name: BeautifulSoup(text, "html.parser") for name, text in json.loads(done.stdout).items()}
    assert not any(soup.find("i") for soup in shown.values())
    assert all("<i>tag</i>" in shown[name].text for name in ("simulation", "transcript", "verdict"))
    assert "<i>secret</i>" in shown["transcript"].text
    assert "not for real data" in shown["run"].text
    assert shown["audit"].select("table.grid td.leak")
    assert [image["alt"] for image in shown["maps"]("img")] == ["Hits", "<i>x</i>", "y"]
    assert "Traffic" in [image["alt"] for image in shown["sweep"]("img")]
