"""Frequency mining: the count, the pattern of messages, and reused keys."""

import tracemalloc
from functools import partial

import numpy as np
import pytest

import ppsom
from ppsom.crypto import group
from ppsom.errors import InputError, MalformedMessage
from ppsom.mining.frequency import batch, counting
from ppsom.tables import limits
from tests.mining.records import alone, found, job, simulated
from tests.planting import assert_hides, assert_leaks
from tests.support import SCENARIOS

BITS = np.random.default_rng(0).integers(2, size=40).tolist()


def counted(bits, protocol="secure", **params):
    return alone("frequency", {"bit": bits}, protocol, **params)


@pytest.mark.parametrize("bits", [[0, 0], [1, 1], [0] * 9, [1] * 9, BITS, [True, False, True], ["TRUE", "false"]])
@pytest.mark.parametrize(
    ("protocol", "reuse"), [("secure", False), ("paper", False), ("paper", True), ("plain", False)]
)
def test_only_the_miner_gets_the_count(bits, protocol, reuse):
    outputs = simulated(counted(bits, protocol, reuse_keys=reuse)).outputs
    assert outputs["miner"].result == {"count": sum(bit in (1, "TRUE") for bit in bits), "customers": len(bits)}
    assert [name for name, output in outputs.items() if output is not None] == ["miner"]


def test_a_customer_sends_one_message_after_set_up_and_talks_only_to_the_miner():
    done = simulated(counted(BITS))
    assert all("miner" in (message.sender, message.receiver) for message in done.transcript)
    assert sorted(m.sender for m in done.transcript if m.phase != "setup") == sorted(done.public.parties)
    assert (done.cost.messages, done.cost.rounds) == (3 * len(BITS), 3)


def test_the_miner_adds_in_batches(monkeypatch):
    monkeypatch.setattr(counting, "_BATCH_POINTS", 14)
    assert simulated(counted(BITS)).outputs["miner"].result["count"] == sum(BITS)


@pytest.mark.slow
def test_ten_thousand_customers():
    assert simulated(counted(BITS * 250)).outputs["miner"].result["count"] == 250 * sum(BITS)


def test_the_shipped_scenario_counts_a_value(tmp_path):
    assert ppsom.run(SCENARIOS / "frequency.toml", tmp_path / "run").results["miner"]["count"] == 212


def test_the_audit_reads_the_bits_only_if_keys_are_reused():
    finding = found(ppsom.audit(simulated(counted(BITS, "paper", reuse_keys=True))), "reused-keys")["miner",]
    assert finding.leak and finding.recovered == 1
    for protocol in ("paper", "secure"):
        assert not ppsom.audit(simulated(counted(BITS, protocol))).findings


@pytest.mark.parametrize("last", [0, 1])
def test_all_but_one_customer_and_the_miner_get_the_last_bit_from_the_count(last):
    (finding,) = ppsom.audit(simulated(counted([1, 0, last])), [["c1", "c2", "miner"]]).findings
    assert (finding.attack, finding.source, finding.recovered) == ("count-less-own", "output", 1)


def test_the_miner_and_all_but_two_customers_cannot_tell_those_two_apart(monkeypatch):
    worlds = counted([1, 0, 1]), counted([1, 1, 0])
    assert_hides(None, worlds, ["miner", "c1"])
    monkeypatch.setattr(counting, "_secrets", lambda seed, pairs: [(5, 7)] * pairs)
    assert_leaks(None, worlds, ["miner", "c1"])


def test_a_wrong_answer_spoils_the_count_and_is_noticed(monkeypatch):
    junk = group.encode([group.base_times(1000), group.base_times(1)])[None]
    monkeypatch.setattr(counting, "_sealed", lambda *args: junk)
    with pytest.raises(MalformedMessage, match="no counts that there can be"):
        job(counted([1, 0, 1])).simulate()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (counted([0, 1], reuse_keys=True), 'only protocol = "paper"'),
        (counted([0, 2]), "'2' is neither 0 nor 1"),
        (alone("frequency", {"id": [1, 2], "bit": [1, None]}, party={"id": "id"}), "a gap is neither"),
        (counted(["yes", "no"]), "params.value"),
        (counted(["yes", "no"], value="yse"), "did you mean 'yes'"),
        (counted([1]), "at least 2 rows"),
        (counted(np.zeros(limits.CUSTOMERS + 1)), "too many customers"),
        (alone("frequency", {"a": [0, 1], "b": [0, 1]}), "one column, not 2"),
    ],
)
def test_bad_input_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        job(source)


def test_the_progress_bar_counts_finished_customers(tmp_path):
    calls, scenario = [], {"task": "frequency", "party": [{"name": "people", "data": {"x": [0, 1, 1]}}]}
    ppsom.run(scenario, tmp_path / "run", progress=lambda *call: calls.append(call))
    assert calls == [(done, 4) for done in range(1, 5)]


@pytest.mark.parametrize("digits", [1, 2, 3])
@pytest.mark.parametrize("counts", [1, 2, 3, 4, 7, 20])
def test_a_batch_gives_every_count_from_none_to_all(counts, digits):
    packing = batch.Packing(5, counts, digits)
    bits = np.random.default_rng(counts).integers(2, size=(5, counts))
    bits[:, 0], bits[:, 1:4], bits[:, 4:7] = counts % 2, 1, 0
    inputs = {f"c{number}": row.tolist() for number, row in enumerate(bits)}
    miner = partial(batch.tally, customers=list(inputs), packing=packing)
    run = ppsom.simulate(partial(batch.answer, packing=packing), inputs, helpers={"miner": miner})
    assert run.outputs["miner"] == bits.sum(axis=0).tolist()
    assert sum(message.size for message in run.transcript) == pytest.approx(packing.traffic, rel=0.1)


def test_a_customer_never_holds_the_terms_of_all_its_masks():
    """A mask is a sum of over a hundred points of 64 bytes, which at the limit of counts would be gigabytes."""
    packing, bits = batch.Packing(1, 6000, 1), BITS * 150
    miner = partial(batch.tally, customers=["c1"], packing=packing)
    tracemalloc.start()
    run = ppsom.simulate(partial(batch.answer, packing=packing), {"c1": bits}, helpers={"miner": miner})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert run.outputs["miner"] == bits
    assert peak < 50e6


def test_no_two_answers_of_a_batch_have_one_mask():
    """With all bits 0 the answers are the masks. Two that were equal or opposite would have the same x."""
    packing, inputs = batch.Packing(3, 10, 1), {name: [0] * 10 for name in ("c1", "c2", "c3")}
    miner = partial(batch.tally, customers=list(inputs), packing=packing)
    run = ppsom.simulate(partial(batch.answer, packing=packing), inputs, helpers={"miner": miner})
    masks = np.vstack([message.payload[:, 0, 1:] for message in run.transcript if message.tag == batch.ANSWER])
    assert len(np.unique(masks, axis=0)) == 30
