"""The page of a run."""

from typing import Any

from ppsom.errors import InputError
from ppsom.report.findings import audit_for_page, grids
from ppsom.report.markup import render
from ppsom.report.results import Results, check_party, results
from ppsom.report.traffic import MOST_TAGS, traffic
from ppsom.runs.reader import Run
from ppsom.scenario.tasks import task_of_run
from ppsom.task.manifest import about_tables

# What a party knows of a run. The rest of the summary is drawn from everybody's inputs, errors and traffic.
_PUBLIC = ("status", "discloses", "guarantee")
_SHOWN_ELSEWHERE = ("task", "protocol", "partition", "parties", "helpers", "params", "sizes")


def run_page(run: Run, party: str | None, audit: bool | None) -> tuple[str, Results]:
    """The page and its pictures. A `party`'s is made of its own outcome, its messages' headers, and what is public."""
    check_party(run, party)
    side = run.summary.get("party")
    if party and side and party != side:
        raise InputError(f"{run.path} is {side}'s side of a deployment, and holds nothing of {party!r}")
    if party and audit:
        raise InputError("a party's page has no audit, since that shows the others' true values")
    learned, sent = results(run, party or side), traffic(run, party)
    summary = run.summary if party is None else _own_summary(run, party)
    found = None if party else audit_for_page(run, sent.total, audit)
    page = render(
        "run",
        name=party or run.path.resolve().name,
        public=run.public,
        summary=summary,
        settings=_settings(run),
        party=party,
        side=side,
        results=learned,
        traffic=sent,
        most_tags=MOST_TAGS,
        payloads=party is None and run.transcript.has_payloads,
        audit=found,
        grids=[] if found is None or isinstance(found, str) else grids(found),
    )
    return page, learned


def _settings(run: Run) -> dict[str, Any]:
    """What the scenario set, but for what the page's head and the parameters say."""
    return _given({key: value for key, value in run.settings.items() if key not in _SHOWN_ELSEWHERE})


def _given(value: Any) -> Any:
    """Without the keys that were left unset."""
    if isinstance(value, dict):
        return {key: _given(item) for key, item in value.items() if item not in (None, [], {})}
    return [_given(item) for item in value] if isinstance(value, list) else value


def _own_summary(run: Run, party: str) -> dict[str, Any]:
    settled = getattr(run.outputs.get(party), "params", {})
    warnings = [warning for warning in run.summary["warnings"] if warning not in run.summary["file_warnings"]]
    withheld = about_tables(task_of_run(run))
    params = {key: value for key, value in (run.public.params | settled).items() if key not in withheld}
    return {key: run.summary.get(key) for key in _PUBLIC} | {"params": params, "warnings": warnings}
