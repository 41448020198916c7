"""`make demo`: three tables under the published protocol and under the default one, and what each gives away."""

from itertools import count
from pathlib import Path

import ppsom
from ppsom.cli.console import print_wrapped
from ppsom.cli.results import print_in_short

SCENARIO = Path(__file__).with_name("demo.toml")
FOLDER = next(path for number in count(1) if not (path := Path("runs", f"demo-{number}")).exists())


def heading(text):
    print(f"\n=== {text}", flush=True)


def train(protocol):
    run = ppsom.run(SCENARIO, FOLDER / protocol, {"protocol": protocol})
    print(f"Cost: {run.cost}")
    print(f"Matches {run.summary['compared_with']}: {'yes' if run.summary['matches_plain'] else 'NO'}")
    if not run.summary["matches_plain"]:
        raise SystemExit(1)
    return run


print("Three laboratories measured different things about the same wines. None will share its file.")

heading("1. They train a map by the published protocol")
stolen = ppsom.audit(train("paper"), [["winery"]]).worst("protocol")
print_wrapped(f"LEAK from the messages: {stolen.sentence}", "", "    ")
for example in stolen.examples[:1]:
    for name, values in ("true", example.true), ("recovered", example.recovered):
        print(f"    wine {example.id}, {name + ':':<10}", *(f"{value:8.4g}" for value in values))

heading("2. They train it by ppsom's default protocol, which lets any two collude")
secure = train("secure")

heading("3. The segments that they learn")
print_in_short(secure)

print("=== 4. What still leaks")
for sentence in ppsom.audit(secure).verdict:
    print_wrapped(sentence, "", "    ")
print(f"\nFor the whole story as a page: ppsom report {secure.path}")
