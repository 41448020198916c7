import asyncio
import random

import numpy as np
import pytest
import trio

import ppsom
from ppsom.transcript import Cost
from tests.support import names


async def ring_sum(me, value):
    before, after = me.parties[me.index - 1], me.parties[(me.index + 1) % len(me.parties)]
    words = np.array([value], np.uint64)
    if me.index:
        await me.send(after, "masked", await me.receive(before, "masked") + words)
        return int((await me.receive(me.parties[0], "total"))[0])
    mask = me.tape.ring(1)
    await me.send(after, "masked", words + mask)
    total = await me.receive(before, "masked") - mask
    await me.broadcast("total", total)
    return int(total[0])


FOUR = dict(zip(names(4), (5, 8, 2, 1)))


def test_a_ring_sum_of_four_takes_seven_equal_messages_in_five_rounds():
    run = ppsom.simulate(ring_sum, inputs=FOUR)
    assert run.outputs == dict.fromkeys(FOUR, 16)
    assert run.cost == Cost(7, sum(len(message.data) for message in run.transcript), 5)
    assert len({message.size for message in run.transcript}) == 1
    assert [cost.messages for cost in run.transcript.costs("sender").values()] == [4, 1, 1, 1]
    assert {name: cost.messages for name, cost in run.transcript.costs("receiver").items()} == dict(
        zip(FOUR, (1, 2, 2, 2))
    )
    assert run.transcript.costs("link")["p1", "p2"].messages == 2
    assert run.transcript.costs("tag")["total"] == Cost(3, 48, 1)


async def test_it_runs_inside_trio():
    assert (await ppsom.simulate_async(ring_sum, FOUR)).outputs["p3"] == 16


def test_it_runs_inside_a_running_asyncio_loop():
    async def cell():
        return ppsom.simulate(ring_sum, FOUR).outputs["p3"]

    assert asyncio.run(cell()) == 16


def test_tapes_are_fresh_and_private_unless_seeded():
    async def draw(me, _):
        return me.tape.key()

    def draws(**options):
        return list(ppsom.simulate(draw, {"a": 0, "b": 0}, **options).outputs.values())

    assert len({*draws(), *draws()}) == 4
    assert draws(tape_seed=1) == draws(tape_seed=1) != draws(tape_seed=2)
    assert len(set(draws(tape_seed=1))) == 2


def test_parties_share_no_objects():
    async def meddle(me, value):
        value += me.index + 1
        me.params["list"].append(me.name)
        await me.broadcast("value", value)
        value += 100
        return (await me.gather("value")), me.params["list"]

    shared = np.zeros(1, int)
    run = ppsom.simulate(meddle, {"a": shared, "b": shared}, params={"list": []})
    assert run.outputs == {"a": ({"b": 2}, ["a"]), "b": ({"a": 1}, ["b"])}
    assert shared == 0


def test_messages_keep_their_order_per_sender_and_tag_and_carry_their_labels():
    async def talk(me, _):
        if me.name == "b":
            return [await me.receive("a", tag) for tag in "yxyx"]
        for me.step, tag in enumerate("xxyy"):
            with me.during("setup" if tag == "x" else "main"):
                await me.send("b", tag, me.step)

    run = ppsom.simulate(talk, {"a": 0, "b": 0})
    assert run.outputs["b"] == [2, 0, 3, 1]
    assert [(m.phase, m.step) for m in run.transcript] == [("setup", 0), ("setup", 1), ("main", 2), ("main", 3)]
    assert run.transcript.costs("phase")["setup"].messages == 2


def test_transcripts_are_equal_under_different_schedulings(tmp_path):
    def recorded(seed):
        jitter, arrivals = random.Random(seed), []

        async def chatter(me, _):
            for _ in range(6):
                for peer in me.peers:
                    await trio.sleep(jitter.random() / 1000)
                    arrivals.append(me.name)
                    await me.send(peer, "noise", me.tape.ring(60_000))
                await me.gather("noise")

        scenario = {"task": chatter, "tape_seed": 7, "party": [{"name": name} for name in names(3)]}
        run = ppsom.run(scenario, tmp_path / str(seed))
        return tuple(arrivals), run.transcript.digest(), (run.path / "payloads.bin").read_bytes()

    orders, digests, files = map(set, zip(*map(recorded, range(3))))
    assert (len(orders), len(digests), len(files)) == (3, 1, 1)


def test_two_who_both_wait_are_a_deadlock():
    async def wait(me, _):
        await me.send(me.peers[0], "helo", 1)
        await me.receive(me.peers[0], "hello")

    with pytest.raises(ppsom.Deadlock, match="a waits for 'hello' from b \\(who sent 'helo'\\); b waits") as caught:
        ppsom.simulate(wait, {"a": 0, "b": 0})
    assert len(caught.value.transcript) == 2


def test_one_who_returns_without_sending_is_named():
    async def shirk(me, _):
        if me.name != "p3":
            await me.broadcast("vote", 1)
            await me.gather("vote")

    with pytest.raises(ppsom.Deadlock, match="p1 waits for 'vote' from p3 \\(who has finished\\)"):
        ppsom.simulate(shirk, dict.fromkeys(names(3)))


@pytest.mark.parametrize("sends", [True, False])
def test_a_partys_own_tasks_are_a_deadlock_only_if_all_are_stuck(sends):
    async def fork(me, _):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(me.receive, me.peers[0], "late")
            await trio.sleep(0.02)
            if sends:
                await me.broadcast("late", 1)

    if sends:
        assert ppsom.simulate(fork, {"a": 0, "b": 0}).cost.messages == 2
    else:
        with pytest.raises(ppsom.Deadlock):
            ppsom.simulate(fork, {"a": 0, "b": 0})


def test_a_wait_with_its_own_time_limit_is_no_deadlock():
    async def patient(me, _):
        with trio.move_on_after(0.02) as scope:
            await me.receive(me.peers[0], "never")
        return scope.cancelled_caught

    assert ppsom.simulate(patient, {"a": 0, "b": 0}).outputs == {"a": True, "b": True}


def test_a_party_that_raises_is_named_with_its_last_message():
    async def divide(me, value):
        await me.broadcast("divisor", value)
        return 1 / await me.receive(me.peers[0], "divisor")

    with pytest.raises(ppsom.PartyFailed, match="^b failed .*ZeroDivisionError.*'divisor' from a") as caught:
        ppsom.simulate(divide, {"a": 0, "b": 1})
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_an_unread_message_is_an_error():
    async def shout(me, _):
        await me.broadcast("extra", 1)

    with pytest.raises(ppsom.UnreadMessages, match="a never read 1 'extra' from b"):
        ppsom.simulate(shout, {"a": 0, "b": 0})


def test_an_array_of_the_wrong_shape_is_its_senders_fault():
    async def swap(me, size):
        await me.broadcast("words", np.zeros(size))
        await me.receive_array(me.peers[0], "words", float, (2,))

    with pytest.raises(ppsom.MalformedMessage, match="^b sent a a malformed 'words'"):
        ppsom.simulate(swap, {"a": 2, "b": 3})


@pytest.mark.parametrize("receiver", ["bbo", "alice"])
def test_sending_to_a_stranger_or_to_oneself_is_refused(receiver):
    async def stray(me, _):
        if me.name == "alice":
            await me.send(receiver, "x", 1)

    with pytest.raises(ppsom.InputError, match=f"alice cannot send to '{receiver}'.*bob"):
        ppsom.simulate(stray, {"alice": 0, "bob": 0})


def test_a_helper_serves_until_its_client_has_finished():
    async def double(me):
        while (request := await me.next_request("a", "ask")) is not None:
            await me.send("a", "answer", 2 * request)

    async def client(me, value):
        await me.send("box", "ask", value)
        return await me.receive("box", "answer"), me.parties

    run = ppsom.simulate(client, {"a": 21}, helpers={"box": double})
    assert run.outputs == {"a": (42, ("a",))}
    with pytest.raises(ppsom.InputError, match="ideal function"):
        run.view(["a", "box"])


def test_a_view_holds_only_what_its_members_saw():
    run = ppsom.simulate(ring_sum, FOUR)
    view = run.view(["p3"])
    assert view.inputs == {"p3": 2}
    assert list(view.tapes) == list(view.outputs) == ["p3"]
    assert [(m.sender, m.receiver) for m in view.messages] == [("p2", "p3"), ("p3", "p4"), ("p1", "p3")]
    assert [m.tag for m in view.select("mask*", receiver="p3")] == ["masked"]
    part = run.view(["p3"], most_bytes=20)
    assert view.complete and not part.complete and len(part.messages) == 1
