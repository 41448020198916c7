"""The commands and their arguments. Each command's code is `main(args)` in the module of its name, loaded on use."""

import argparse
import io
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from ppsom.collector import collect_seldom
from ppsom.errors import Error, InputError

Command = Callable[[argparse.Namespace], int | None]


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="ppsom",
        description="Run multiparty data-mining protocols, read every message, and see what colluding parties learn.",
        epilog="Exit status: 0 done, 1 the run failed, 2 bad input.",
    )
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, subject: str | None = None, json: bool = True) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=purpose, description=purpose[0].upper() + purpose[1:] + ".")
        if subject:
            what = "a run folder" if subject == "run" else "a scenario file"
            sub.add_argument(subject, metavar=subject.upper(), type=Path, help=what)
        if subject == "scenario":
            sub.add_argument("--set", metavar="KEY=VALUE", nargs="+", action="extend", default=[], help="override keys")
            sub.add_argument("--verbose", action="store_true", help="log to standard error")
        if json:
            sub.add_argument("--json", action="store_true", help="print one JSON document")
        return sub

    new = command("new", "print a scenario for your tables: a party per file, or one file split", json=False)
    new.add_argument("tables", metavar="TABLE", nargs="+", type=Path)
    new.add_argument("--parties", metavar="N", type=int, help="how many parties to deal one table out to")
    new.add_argument("--partition", choices=("vertical", "horizontal"))
    new.add_argument("--by-position", action="store_true", help="pair the files' rows by position, with no id")
    new.add_argument("--label", metavar="COLUMN", help="the column that is kept out of training to colour the map")
    new.add_argument("--spelling", choices=("exact", "loose"), help="whether Aa and aa, or 007 and 7, differ")
    _add_table_keys(new)

    check = command("check", "say what a scenario would promise, disclose and cost; send and write nothing", "scenario")
    check.add_argument("--as", dest="name", metavar="NAME", help="read only this party's table")
    check.add_argument(
        "--size", metavar="NAME=ROWSxCOLUMNS", nargs="+", action="extend", default=[], help="default: like your own"
    )
    check.add_argument("--allow-code", action="store_true", help="run the researcher's own code that `task` names")

    run = command("run", "simulate a scenario and record every message", "scenario")
    run.add_argument("--out", metavar="RUN", type=Path, help="the folder to make (default: a new one under runs/)")

    inspect = command("inspect", "show a run's overview, its messages, or one payload", "run")
    inspect.add_argument("--party", metavar="P", help="list the messages that P sent or received")
    inspect.add_argument("--tag", metavar="GLOB", help="list the messages whose tag matches")
    inspect.add_argument("--phase", metavar="NAME", help="list the messages of one phase")
    inspect.add_argument("--message", metavar="N", type=int, help="decode one message (the first is 0)")
    inspect.add_argument("--limit", metavar="N", type=int, help="list at most N (0: all; default: 50, or all in JSON)")

    audit = command("audit", "find what coalitions can work out from a run", "run")
    audit.add_argument("others", metavar="RUN", nargs="*", type=Path, help="more runs, to attack together with it")
    audit.add_argument("--coalition", metavar="A,B", action="append", help="default: every coalition worth trying")

    report = command("report", "write RUN/report.html and the maps as pictures; RUN may be a sweep", "run", json=False)
    report.add_argument("--party", metavar="NAME", help="a page that is safe to hand to that party")
    report.add_argument(
        "--audit", action=argparse.BooleanOptionalAction, help="in full, or not at all (default: as much as is quick)"
    )

    replay = command("replay", "run again from the recorded tapes, and name the first message that differs", "run")
    for reader in (audit, report, replay):
        reader.add_argument(
            "--allow-code", action="store_true", help="run the researcher's own code that the folder names"
        )

    tamper = command("tamper", "change one of a party's messages in each of many runs, and judge them", "scenario")
    tamper.add_argument("--party", metavar="NAME", required=True, help="the party, server or helper that cheats")
    tamper.add_argument("--runs", metavar="N", type=int, help="default: enough for each kind of change at every tag")
    tamper.add_argument("--seed", metavar="N", type=int, default=0, help="chooses the tapes, messages and changes")

    command("tasks", "list the tasks and their protocols")

    sweep = command("sweep", "run a scenario over a grid of settings, into one CSV", "scenario")
    sweep.add_argument("--vary", metavar="KEY=V1,V2", nargs="+", action="extend", default=[])
    sweep.add_argument("--repeats", metavar="N", type=int, default=1)
    sweep.add_argument("--audit", action="store_true", help="audit every run")
    sweep.add_argument("--coalition", metavar="A,B", action="append")
    for auditor in (audit, sweep):
        auditor.add_argument(
            "--attack", metavar="MODULE:FUNCTION", action="append", default=[], help="add your own attack"
        )
        auditor.add_argument("--membership", action="store_true", help="also infer who is in the data, and bound ε")
    sweep.add_argument("--keep-runs", action="store_true", help="keep each run's folder")
    sweep.add_argument("--jobs", metavar="N", type=int, help="runs at a time (default: one per core)")
    sweep.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    sweep.add_argument("--out", metavar="DIR", type=Path, required=True)

    keygen = command("keygen", "make a party's key and certificate for a real deployment", json=False)
    keygen.add_argument("name", metavar="NAME")
    keygen.add_argument("--out", metavar="DIR", type=Path, default=Path(), help="default: the current folder")

    party = command("party", "run one party of a real deployment", "scenario")
    party.add_argument("--as", dest="name", metavar="NAME", required=True)
    party.add_argument("--key", metavar="FILE", type=Path, help="default: the certificate's path, ending in .key")
    party.add_argument("--out", metavar="RUN", type=Path, help="the folder to make (default: a new one under runs/)")
    party.add_argument("--listen", metavar="HOST:PORT", help="where to listen, if not at the scenario's address")
    party.add_argument("--timeout", metavar="SECONDS", type=float, default=600.0, help="longest silence (default: 600)")
    party.add_argument("--resume", action="store_true", help="go on from what the run in --out had saved")
    party.add_argument("--record-secrets", action="store_true", help="keep payloads, input and tape too")
    party.add_argument("--allow-insecure", action="store_true", help="allow what gives data away, such as `paper`")
    party.add_argument("--allow-code", action="store_true", help="run the researcher's own code that `task` names")
    return top


def _add_table_keys(command: argparse.ArgumentParser) -> None:
    keys = command.add_argument_group("table keys", "Of the columns that are named, each file takes those it has.")

    def listed(text: str) -> list[str]:
        return [part.strip() for part in text.split(",")]

    for name, metavar, purpose in (
        ("id", "COLUMN[,COLUMN]", "the columns that name each row"),
        ("columns", "COLUMN[,COLUMN]", "the columns to train on"),
        ("text", "COLUMN[,COLUMN]", "columns that are categories, whatever they look like"),
        ("rename", "OLD=NEW[,OLD=NEW]", "new names, which the other keys then use"),
    ):
        keys.add_argument(f"--{name}", metavar=metavar, type=listed, action="extend", default=[], help=purpose)
    keys.add_argument("--missing", metavar="TEXT[,TEXT]", action="append", default=[], help="more spellings of a gap")
    keys.add_argument("--rows", metavar="START,STOP", type=listed, help="a half-open range of data rows")
    keys.add_argument("--header", nargs="?", const="true", choices=("true", "false"), help="whether line 1 has names")
    keys.add_argument("--no-header", dest="header", action="store_const", const="false", help="--header false")
    keys.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    keys.add_argument("--encoding", metavar="NAME", help="such as cp1250")
    keys.add_argument("--delimiter", metavar="CHARACTER", help="what stands between cells; \\t is a tab")
    keys.add_argument("--decimal", metavar="MARK", choices=(".", ","), help="a point or a comma")


def program() -> int:
    """`main`, in a process of its own."""
    collect_seldom()
    return main()


def main(argv: Sequence[str] | None = None) -> int:
    args = parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # users' names may not fit the terminal's encoding
    try:
        status = _command(args.command)(args)
        sys.stdout.flush()
    except Error as error:
        return _complain(str(error), 2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt as interrupt:
        return _complain(str(interrupt) or "interrupted", 130)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        return _complain(str(error), 1)
    return status or 0


def _command(name: str) -> Command:
    """Only the command that runs is imported, so that it starts quickly."""
    command: Command
    match name:
        case "audit":
            from ppsom.cli.audit import main as command
        case "check":
            from ppsom.cli.check import main as command
        case "inspect":
            from ppsom.cli.inspect import main as command
        case "keygen":
            from ppsom.cli.keygen import main as command
        case "new":
            from ppsom.cli.new import main as command
        case "party":
            from ppsom.cli.party import main as command
        case "replay":
            from ppsom.cli.replay import main as command
        case "report":
            from ppsom.cli.report import main as command
        case "run":
            from ppsom.cli.run import main as command
        case "sweep":
            from ppsom.cli.sweep import main as command
        case "tamper":
            from ppsom.cli.tamper import main as command
        case "tasks":
            from ppsom.cli.tasks import main as command
    return command


def _complain(message: str, status: int) -> int:
    print(f"ppsom: {message}", file=sys.stderr)
    return status
