"""MkDocs hooks: the pages of the site that are made from the README, the notebooks and the source."""

import argparse
import inspect
import re
from itertools import groupby
from pathlib import Path

from mkdocs.structure.files import File, InclusionLevel
from nbconvert import MarkdownExporter

from ppsom.cli.main import parser
from ppsom.homes import NAMES, TASKS
from ppsom.leakage.pooling import pooled_input
from ppsom.leakage.unmasking import unmask_inputs
from ppsom.scenario.tasks import find_task

ROOT = Path(__file__).resolve().parent.parent
ELSEWHERE = {"README.md": "index.md", "CHANGELOG.md": "changelog.md", "scenarios/data/README.md": "data.md"}
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
FOR_PROTOCOLS = (
    "ppsom.runs.reader.Run",
    "ppsom.runtime.party.Party",
    "ppsom.crypto.generator.Generator",
    "ppsom.leakage.attack",
    "ppsom.task.manifest.Task",
    "ppsom.task.manifest.Protocol",
    "ppsom.task.release.Release",
    "ppsom.blocks.sums.secure_sum",
    "ppsom.blocks.sums.ring_sum",
    "ppsom.blocks.sums.ring_pass",
    "ppsom.blocks.union.secure_union",
    "ppsom.blocks.intersection.intersection_size",
    "ppsom.blocks.commutative.commutative_union",
    "ppsom.blocks.commutative.commutative_size",
    "ppsom.blocks.matching.match_ids",
    "ppsom.blocks.equality.all_equal",
    "ppsom.blocks.scalar_product.secure_product",
    "ppsom.blocks.scalar_product.secure.serve_product",
    "ppsom.blocks.scalar_product.paillier.paillier_product",
    "ppsom.blocks.scalar_product.paper.vaidya_clifton",
    "ppsom.blocks.transfer.offer",
    "ppsom.blocks.transfer.choose",
    "ppsom.blocks.polynomial.offer_polynomials",
    "ppsom.blocks.polynomial.evaluate_polynomials",
    "ppsom.engine",
    "ppsom.engine.product",
    "ppsom.engine.functions",
    "ppsom.engine.floating",
    "ppsom.engine.ot.base",
    "ppsom.engine.ot.transfer",
    "ppsom.engine.ot.products",
    "ppsom.errors",
)


def on_config(config):
    config.nav.insert(-1, {"Notebooks": [f"notebooks/{path.stem}.md" for path in NOTEBOOKS]})


def on_files(files, config):
    made = {page: (ROOT / path).read_text("utf-8") for path, page in ELSEWHERE.items()}
    made |= {"reference/commands.md": commands(), "reference/python.md": python(), "reference/attacks.md": attacks()}
    for path in NOTEBOOKS:
        text, resources = MarkdownExporter().from_filename(str(path), {"unique_key": path.stem})
        made[f"notebooks/{path.stem}.md"] = text
        made |= {f"notebooks/{name}": picture for name, picture in resources["outputs"].items()}
    for name, content in made.items():
        files.append(File.generated(config, name, content=content, inclusion=InclusionLevel.INCLUDED))


def on_page_markdown(markdown, page, config, files):
    """Links are written for the repository, where the manual lies in docs/ and the rest beside it."""
    for path, name in ELSEWHERE.items():
        markdown = re.sub(rf"\]\((\.\./)?{re.escape(path)}", f"]({name}", markdown)
    markdown = re.sub(r"\]\((?:\.\./)?(notebooks/[\w-]+)\.ipynb", r"](\1.md", markdown)
    return markdown.replace("](../../docs/", "](").replace("](../docs/", "](../").replace("](docs/", "](")


def commands():
    (subparsers,) = (action for action in parser()._actions if isinstance(action, argparse._SubParsersAction))
    parts = [f"## ppsom {name}\n\n```text\n{command.format_help()}```" for name, command in subparsers.choices.items()]
    return "\n\n".join(["# Every command and option", *parts])


def python():
    names = [f"{home}.{name}" for name, home in NAMES.items()]
    return "\n\n".join(["# Every Python name", *(f"::: {name}" for name in [*names, *FOR_PROTOCOLS])])


def attacks():
    parts = ["# Every attack", "An attack on the `protocol` reads messages, and one on the `output` only the results."]
    by_task = {"Any task": (pooled_input, unmask_inputs)} | {name: find_task(name).attacks for name in TASKS}
    for name, listed in by_task.items():
        parts += [f"## {name}"] if listed else []
        for module, group in groupby(listed, lambda attack: inspect.getmodule(attack.guess)):
            parts += [module.__doc__.splitlines()[0], "\n".join(map(entry, group))]
    return "\n\n".join(parts)


def entry(attack):
    assumes = f" It assumes {attack.assumes}." if attack.assumes else ""
    return f"- **`{attack.name}`** ({attack.source}). {' '.join(attack.guess.__doc__.split())}{assumes}"
