"""SecretFlow SPU: argmin of a sum of private vectors. Parties are threads on in-memory links.

No socket is opened. These are the simulator's links and runtime, but kept alive between
calls; the stock Simulator rebuilds both on each call (--stock-steps measures that too).
Timed: input sharing, sum, argmin, opening the index. Compile and first run are given apart.

w1_call  one call per step; Python sees each index before it supplies the next input.
w1_loop  one compiled loop. Every step's input is supplied up front, so this flatters SPU:
         a real SOM computes its next distances from the index just revealed.
"""

import json
import os
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor

os.environ["JAX_PLATFORMS"] = "cpu"

import common
import jax
import jax.numpy as jnp
import numpy as np
from spu import api, libspu
from spu.experimental import reveal
from spu.utils import frontend, simulation

SECRET = libspu.Visibility.VIS_SECRET


def builtin_argmin(x):
    return jnp.argmin(x, axis=1).astype(x.dtype)


def tree_argmin(x):
    """Knock-out rounds with one comparison per match; the first minimum wins."""
    pair = jnp.stack([x, jnp.broadcast_to(jnp.arange(x.shape[1], dtype=x.dtype), x.shape)])
    while (n := pair.shape[2]) > 1:
        even = n - n % 2
        left = jax.lax.slice_in_dim(pair, 0, even, 2, axis=2)
        right = jax.lax.slice_in_dim(pair, 1, even, 2, axis=2)
        best = left + (right[0] < left[0]) * (right - left)
        pair = jnp.concatenate([best, pair[:, :, even:]], axis=2) if n % 2 else best
    return pair[1, :, 0]


def packed_argmin(x):
    """Carry the index in the low 7 bits. Needs values 7 bits narrower than the others do."""
    return jnp.min(x * 128 + jnp.arange(x.shape[1], dtype=x.dtype), axis=1) & 127


def groups_argmin(x):
    """All against all within groups: more comparisons than the tree, in fewer rounds."""
    pair = jnp.stack([x, jnp.broadcast_to(jnp.arange(x.shape[1], dtype=x.dtype), x.shape)])
    for size in (5, 5, 4):
        pair = pair.reshape(2, len(x), -1, size)
        gap = pair[0][..., :, None] - pair[0][..., None, :]
        wins = jnp.all(gap < np.triu(np.ones((size, size), x.dtype)), axis=-1)  # ties go to the first
        pair = (pair * wins).sum(axis=-1, dtype=x.dtype)
    return pair[1, :, 0]


METHODS = {"tree": tree_argmin, "builtin": builtin_argmin, "packed": packed_argmin, "groups": groups_argmin}


def runtime_config(args, profile=False):
    # Through JSON, because the 0.9.5 wheel does not export the CheetahOtKind enum.
    wanted = {"protocol": args.protocol, "field": f"FM{args.bits}"}
    if args.protocol == "CHEETAH":
        wanted["cheetah_2pc_config"] = {"ot_kind": args.ot}
    config = libspu.RuntimeConfig()
    if not config.ParseFromJsonString(json.dumps(wanted)):
        raise ValueError(f"SPU rejected {wanted}")
    config.experimental_enable_colocated_optimization = args.colocated
    config.enable_pphlo_profile = config.enable_hal_profile = profile
    if args.threads:
        config.max_concurrency = args.threads
    return config


class Runtimes:
    """One long-lived runtime per party."""

    def __init__(self, args, profile=False):
        config = runtime_config(args, profile)
        self.ranks, self.colocated = range(args.parties), args.colocated
        self.io = api.Io(args.parties, config)
        self.pool = ThreadPoolExecutor(args.parties)
        desc = libspu.link.Desc()
        desc.id = f"bench{id(self)}"
        for rank in self.ranks:
            desc.add_party(f"party{rank}", f"thread{rank}")
        self.runtimes = list(
            self.pool.map(lambda rank: api.Runtime(libspu.link.create_mem(desc, rank), config), self.ranks)
        )

    def __call__(self, program, d):
        shares = [
            self.io.make_shares(np.ascontiguousarray(d[p]), SECRET, p if self.colocated else -1) for p in self.ranks
        ]

        def run(rank):
            runtime = self.runtimes[rank]
            for p in self.ranks:
                runtime.set_var(f"in{p}", shares[p][rank])
            runtime.run(program)
            return runtime.get_var("out")

        return self.io.reconstruct(list(self.pool.map(run, self.ranks)))


def build(fn, d):
    with common.Clock() as c:
        program, _ = frontend.compile(
            frontend.Kind.JAX, fn, list(d), {}, [f"in{p}" for p in range(len(d))], [SECRET] * len(d), lambda _: ["out"]
        )
    return program, round(c.wall, 3)


def traffic(args, log, program, d, calls):
    """Link counters from SPU's profiler, in a separate untimed run after one warm-up call."""
    parties = Runtimes(args, profile=True)
    for _ in range(calls + 1):
        parties(program, d)
    with open(log) as f:
        lines = re.findall(r"total send bytes (\d+), recv bytes \d+, send actions (\d+)", f.read())
    stats = np.array(lines[-calls * args.parties :], dtype=int)
    return {
        "bytes_each": round(stats[:, 0].sum() / calls / d.shape[1]),
        "sends_per_party_call": round(stats[:, 1].mean(), 1),
    }


def main():
    p = common.parser(__doc__, rows=2000, steps=200, parties=2, bits=32)
    p.add_argument("--protocol", default="SEMI2K", choices=("SEMI2K", "ABY3", "CHEETAH"))
    p.add_argument("--method", default="tree", choices=METHODS)
    p.add_argument("--ot", default="YACL_Ferret", choices=("YACL_Ferret", "YACL_Softspoken", "EMP_Ferret"))
    p.add_argument("--threads", type=int, default=0, help="max_concurrency (0: SPU's default)")
    p.add_argument("--colocated", action="store_true", help="inputs stay private to their owner")
    p.add_argument("--stock-steps", type=int, default=0, help="W1 steps through the stock Simulator")
    p.add_argument("--no-traffic", action="store_true", help="skip the profiled runs")
    args = p.parse_args()
    needed = {"ABY3": 3, "CHEETAH": 2}.get(args.protocol, max(args.parties, 2))
    if args.parties != needed:
        p.error(f"{args.protocol} needs --parties {needed}")
    jax.config.update("jax_enable_x64", args.bits == 64)
    argmin = METHODS[args.method]

    def inputs(rows):
        return common.distances(args, rows) >> (7 if args.method == "packed" else 0)

    def winners(*parts):
        return reveal(argmin(sum(parts[1:], parts[0])))

    def chain(*parts):
        total = sum(parts[1:], parts[0])
        rows = len(total)

        def step(t, state):
            previous, out = state
            row = common.next_row(t, previous, rows)
            index = reveal(argmin(jax.lax.dynamic_slice_in_dim(total, row, 1)))
            return index[0], jax.lax.dynamic_update_slice_in_dim(out, index, t, 0)

        return jax.lax.fori_loop(0, rows, step, (total.dtype.type(0), jnp.zeros(rows, total.dtype)))[1]

    def stepwise(call, d):
        out, previous = [], 0
        for t in range(d.shape[1]):
            row = common.next_row(t, previous, d.shape[1])
            previous = int(call(d[:, row : row + 1])[0])
            out.append(previous)
        return out

    def measure(job, want, **extra):
        clocks, correct = [], True
        for _ in range(args.repeats):
            with common.Clock() as c:
                got = job()
            clocks.append(c)
            correct &= np.array_equal(got, want)
        return common.summary(len(want), [c.wall for c in clocks], [c.cpu for c in clocks], correct, **extra)

    with tempfile.TemporaryDirectory() as folder:
        options = libspu.logging.LogOptions()
        options.enable_console_logger = False
        options.system_log_path = log = os.path.join(folder, "spu.log")
        options.trace_log_path = os.path.join(folder, "trace.log")
        libspu.logging.setup_logging(options)

        one = inputs(1)
        single, compile_s = build(winners, one)
        with common.Clock() as c:
            parties = Runtimes(args)
            parties(single, one)
        results = {"setup": {"first_call_s": round(c.wall, 3)}}
        if args.steps:
            d = inputs(args.steps)
            want = common.online_answer(d)
            results["w1_call"] = measure(lambda: stepwise(lambda x: parties(single, x), d), want, compile_s=compile_s)
            loop, compile_s = build(chain, d)
            results["w1_loop"] = measure(lambda: parties(loop, d), want, compile_s=compile_s)
            if not args.no_traffic:
                results["w1_call"].update(traffic(args, log, single, one, min(args.steps, 50)))
        if args.stock_steps:
            d = inputs(args.stock_steps)
            stock = simulation.Simulator(args.parties, runtime_config(args))
            results["w1_stock"] = measure(lambda: stepwise(lambda x: stock(single, *x)[0], d), common.online_answer(d))
        if args.rows:
            d = inputs(args.rows)
            batch, compile_s = build(winners, d)
            with common.Clock() as c:
                parties(batch, d)
            results["w2"] = measure(
                lambda: parties(batch, d), common.batch_answer(d), compile_s=compile_s, first_call_s=round(c.wall, 3)
            )
            if not args.no_traffic:
                results["w2"].update(traffic(args, log, batch, d, args.repeats))
    common.finish("spu", ["spu", "jax", "numpy"], args, results)


if __name__ == "__main__":
    main()
