"""The manual: its examples run and print what it shows, and what it points to exists."""

import doctest
import io
import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path

import pytest
import tomli

import ppsom
from benchmarks.loopback import free_ports
from ppsom.cli.main import main
from tests.support import ROOT, SCENARIOS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), SCENARIOS / "data/README.md"]
TUTORIALS = [ROOT / "docs/for-analysts.md", ROOT / "docs/for-researchers.md"]
BLOCK = re.compile(r"(<!-- not run -->\n)?^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
OUTPUT = re.compile(r"\s*```text\n(.*?)^```$", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"# ([\w-]+\.(?:py|toml))\n")
ADDRESS = re.compile(r"127\.0\.0\.1:\d+")
RUN_ELSEWHERE = {"make", "pytest", "python", "pip"}  # by CI, or as benchmarks
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def in_this_process(commands):
    for line in commands.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if not words or words[0] in RUN_ELSEWHERE:
            continue
        assert words[0] == "ppsom"
        if words[-2] == ">":
            with open(words[-1], "w") as file, redirect_stdout(file):
                assert main(words[1:-2]) == 0, line
        else:
            assert main(words[1:]) == 0, line


def in_a_shell(commands):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    shell = subprocess.Popen(["sh", "-ec", commands], env=env, stdout=subprocess.PIPE, start_new_session=True)
    try:
        print(shell.communicate(timeout=600)[0].decode())
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)  # what the commands left in the background
    assert shell.returncode == 0, commands


def shows(excerpt, printed):
    """Whitespace is free, and `...` stands for any text."""
    return doctest.OutputChecker().check_output(f"...{excerpt.strip()}...", printed, LOOSELY)


def follow(text, run_commands):
    """Run a page's blocks in order. One that starts with a comment naming a file is saved as that file.

    A `text` block directly after a block that ran is an excerpt of what that printed.
    """
    names = {}
    for block in BLOCK.finditer(text):
        skipped, language, body = block.groups()
        assert language, "name each block's language; `text` is for output"
        if named := FILE_NAME.match(body):
            Path(named[1]).write_text(body)
        elif language == "toml":
            tomli.loads(body)
        elif language in ("sh", "python") and not skipped:
            with redirect_stdout(io.StringIO()) as printed:
                run_commands(body) if language == "sh" else exec(body, names)
            if shown := OUTPUT.match(text, block.end()):
                assert shows(shown[1], printed.getvalue()), f"{body}printed\n{printed.getvalue()}"


@each([page for page in PAGES if page not in TUTORIALS])
def test_its_examples_run_in_order(page, tmp_path, monkeypatch):
    (tmp_path / "scenarios").mkdir()
    for entry in SCENARIOS.iterdir():
        (tmp_path / "scenarios" / entry.name).symlink_to(entry)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    follow(page.read_text("utf-8"), in_this_process)


@each(TUTORIALS)
def test_a_tutorial_works_word_for_word_in_an_empty_folder(page, tmp_path, monkeypatch):
    """Only its ports are changed, to ones that are free."""
    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8")
    addresses = set(ADDRESS.findall(text))
    ports = dict(zip(addresses, free_ports(len(addresses))))
    follow(ADDRESS.sub(lambda address: f"127.0.0.1:{ports[address[0]]}", text), in_a_shell)


@pytest.mark.parametrize("shown", ["sum 4", "sum 3 ... in all 2", "rounds ... sum"])
def test_output_that_was_not_printed_fails_a_page(shown):
    page = '```python\nprint("sum", 1 + 2, "after 7 rounds")\n```\n\n```text\n{}\n```\n'
    follow(page.format("sum 3 after\n  ... rounds"), in_this_process)
    with pytest.raises(AssertionError, match="printed"):
        follow(page.format(shown), in_this_process)


def test_the_demo_is_short_and_ends_with_segments_and_leaks(tmp_path):
    demo = subprocess.run([sys.executable, SCENARIOS / "demo.py"], cwd=tmp_path, capture_output=True, check=True)
    story = "winery recovers 100% ... Matches ...: yes ... Segment 2, ... LEAK from the agreed output"
    assert shows(story, demo.stdout.decode()) and demo.stdout.count(b"\n") < 30


@pytest.mark.slow
@pytest.mark.parametrize("answers", [{}, {"tolerate": 1}, {"tolerate": 1, "adversary": "active"}], ids=str)
def test_the_readme_gives_the_traffic_of_each_answer(answers, tmp_path):
    sent = ppsom.run(SCENARIOS / "demo.toml", tmp_path / "run", answers).cost.bytes
    assert f"| {sent / 1e6:.0f} MB and" in (ROOT / "README.md").read_text("utf-8")


@each(PAGES)
def test_its_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text("utf-8"))):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_map_of_the_papers_names_real_files_and_tests():
    named = re.findall(r"`([\w/-]+\.toml|\w+/[\w/]+\.py)(?:::(\w+))?`", (ROOT / "docs/papers.md").read_text("utf-8"))
    assert len(named) > 60
    for path, test in named:
        file = ROOT / ("scenarios" if path.endswith(".toml") else "tests" if "/test_" in path else "ppsom") / path
        assert file.is_file() and (not test or f"def {test}(" in file.read_text("utf-8")), (path, test)
