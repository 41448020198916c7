"""The templates. Every value that they insert is escaped."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2

from ppsom import words
from ppsom.exhibits.picture import COLOURS
from ppsom.leakage.findings import named, percent
from ppsom.task.partition import is_vertical


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ppsom.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: words.printable(value) if type(value) is str else value,
    )
    environment.filters.update(brief=words.brief, size=words.size, percent=percent, named=named, commas="{:,}".format)
    folder = files("ppsom.report") / "templates"
    style = (folder / "page.css").read_text(encoding="utf-8")
    scripts = {name: (folder / f"{name}.js").read_text(encoding="utf-8") for name in ("messages", "maps")}
    digests = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts.values()]
    environment.globals.update(style=style, scripts=scripts, script_digests=digests, colours=COLOURS)
    environment.filters["at_backticks"] = re.compile("`([^`]*)`").split
    environment.filters["prose"] = environment.get_template("prose.html").module.prose  # type: ignore[attr-defined]
    environment.tests["vertical"] = is_vertical
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.html").render(**values)


def fragment(template: str, **values: Any) -> str:
    """One part of the page, with its style, for a notebook."""
    return render("fragment", part=f"{template}.html", **values)
