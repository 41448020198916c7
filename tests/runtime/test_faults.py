import json

import numpy as np
import pytest

import ppsom


async def relay(me, _):
    """a sends b 125,000 bytes twice, and b answers each."""
    for count in range(2):
        if me.name == "a":
            await me.send("b", "ask", np.full(125_000 - 8, count, np.uint8))
            await me.receive("b", "answer")
        else:
            await me.send("a", "answer", int((await me.receive("a", "ask")).sum()))


def run(folder, **keys):
    return ppsom.run({"task": relay, "party": [{"name": "a"}, {"name": "b"}], **keys}, folder)


@pytest.mark.parametrize(
    ("keys", "seconds"),
    [
        ({}, None),
        ({"network": {"latency_ms": 1000}}, 4.0),
        ({"network": {"bandwidth_mbps": 1}}, 2 + 2 * 72e-6),
        ({"network": {"preset": "wan"}}, 0.16 + 0.02 + 2 * 72e-8),
        ({"network": {"latency_ms": 1, "link": [{"between": ["b", "a"], "latency_ms": 500}]}}, 2.0),
        ({"fault": [{"kind": "delay", "party": "b", "after": 1, "delay_ms": 60_000}]}, 60.0),
    ],
)
def test_network_seconds(tmp_path, keys, seconds):
    assert run(tmp_path, **keys).summary["network_seconds"] == pytest.approx(seconds)


@pytest.mark.parametrize(
    ("fault", "error", "words", "recorded"),
    [
        (
            {"kind": "crash", "party": "b", "after": 1},
            ppsom.PartyFailed,
            "b crashed after 1 sends; a waits for 'answer' from b",
            3,
        ),
        ({"kind": "crash", "party": "a"}, ppsom.PartyFailed, "a crashed after 0 sends; b waits for 'ask' from a", 0),
        ({"kind": "crash", "party": "b", "after": 2}, ppsom.PartyFailed, "b crashed after 2 sends", 4),
        ({"kind": "drop", "party": "a", "tag": "as*", "after": 1}, ppsom.Deadlock, "b waits for 'ask' from a", 3),
        ({"kind": "duplicate", "party": "b"}, ppsom.UnreadMessages, "a never read 1 'answer' from b", 5),
        ({"kind": "corrupt", "party": "a", "to": "b"}, ppsom.MalformedMessage, "a sent b a malformed 'ask'", 1),
    ],
)
def test_a_run_that_cannot_finish_keeps_its_transcript_and_has_no_results(tmp_path, fault, error, words, recorded):
    with pytest.raises(error, match=words):
        run(tmp_path, fault=[fault])
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["status"], summary["matches_plain"]) == ("failed", None)
    assert summary["cost"]["messages"] == len(ppsom.load(tmp_path).transcript) == recorded
    assert not (tmp_path / "parties").exists()


def test_a_well_formed_lie_goes_unnoticed(tmp_path):
    done = run(tmp_path, fault=[{"kind": "corrupt", "party": "a", "byte": -1}])
    assert next(done.transcript.select(tag="answer")).payload == 255


def test_a_fault_that_never_strikes_is_reported(tmp_path):
    done = run(tmp_path, fault=[{"kind": "drop", "party": "a", "after": 9}])
    assert done.summary["warnings"] == ["The drop fault of a never struck."]
