"""openmined-psi: size of the intersection of two sets of --rows items, half of them shared.

Both roles run one after the other in one process, with no socket. The rate counts the items
of ONE set. --steps, --parties and --bits are accepted for uniformity and change nothing.
"""

import common
import numpy as np
import private_set_intersection.python as psi


def main():
    p = common.parser(__doc__, rows=10000, steps=0, parties=2, bits=64)
    p.add_argument("--structure", default="RAW", choices=("RAW", "GCS", "BLOOM_FILTER"))
    args = p.parse_args()
    ids = np.random.default_rng(args.seed).permutation(2 * args.rows)
    a, b = ids[: args.rows], ids[args.rows // 2 : args.rows // 2 + args.rows]
    want = len(np.intersect1d(a, b))
    ours, theirs = [f"id{n}" for n in a], [f"id{n}" for n in b]
    clocks, correct = [], True
    for _ in range(args.repeats):
        with common.Clock() as c:
            client, server = psi.client.CreateWithNewKey(False), psi.server.CreateWithNewKey(False)
            setup = server.CreateSetupMessage(1e-9, len(ours), theirs, psi.DataStructure[args.structure])
            request = client.CreateRequest(ours)
            response = server.ProcessRequest(request)
            got = client.GetIntersectionSize(setup, response)
        clocks.append(c)
        correct &= got == want
    size = sum(message.ByteSize() for message in (setup, request, response))
    common.finish(
        "openmined-psi",
        ["openmined-psi", "protobuf"],
        args,
        {
            "cardinality": common.summary(
                args.rows,
                [c.wall for c in clocks],
                [c.cpu for c in clocks],
                correct,
                size=got,
                bytes_each=round(size / args.rows, 1),
            )
        },
    )


if __name__ == "__main__":
    main()
