"""A protocol of your own: the parties' mean, from additive shares. Run it with scenarios/own-protocol.toml."""

import numpy as np


async def mean(me, value):
    """Learns: every party, the total of the integer inputs. Even all but one together learn no more."""
    pieces = me.tape.ring((len(me.peers), 1))
    for peer, piece in zip(me.peers, pieces):
        await me.send(peer, "mean/piece", piece)
    share = np.array([value], np.int64).view(np.uint64) - pieces.sum(axis=0)
    share += sum((await me.gather("mean/piece")).values())
    await me.broadcast("mean/share", share)
    total = share + sum((await me.gather("mean/share")).values())
    return {"mean": int(total.view(np.int64)[0]) / len(me.parties)}


mean.discloses = ["Every party learns the total of the inputs."]
