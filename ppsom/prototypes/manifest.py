"""What the manifests of the map and of k-means have in common."""

from collections.abc import Callable, Mapping
from typing import Any

from ppsom.dataset import agreement
from ppsom.dataset.records import CAPTIONS, FILES, Input, Sizes
from ppsom.engine import Price
from ppsom.prototypes.keeping import kept_weights
from ppsom.prototypes.method import Method
from ppsom.prototypes.prices import Prices
from ppsom.prototypes.segments.portraits import in_short
from ppsom.runs import Public
from ppsom.task import Protocol, Task
from ppsom.task.partition import PARTITIONS

_STORED_AS = {"scale": ("sums",), "quality": ("quantization_error", "explained")}


def task_of(
    method: Method,
    opens: Mapping[str, str],
    stored_as: Mapping[str, tuple[str, ...]] | None = None,
    captions: Mapping[str, str] | None = None,
    **own: Any,
) -> Task:
    """`stored_as` and `captions` are laid over the common ones, and `own` has the other fields."""
    return Task(
        input=Input,
        sizes=Sizes,
        partitions=PARTITIONS,
        opens=opens,
        opens_only=True,
        stored_as={**_STORED_AS, **(stored_as or {})},
        files=FILES,
        model_param="model",
        trains=True,
        weighs=True,
        check=lambda public: agreement.check(public, opens),
        prepare=method.prepare,
        foresees=method.foresees,
        reference=method.reference,
        tolerance=1e-6,
        dealer_infers=agreement.DEALER_INFERS,
        kept_secret=kept_weights,
        in_short=in_short,
        captions={**CAPTIONS, **(captions or {})},
        **own,
    )


def secure_protocol(method: Method, work: Callable[[Prices], Price], **own: Any) -> Protocol:
    """`work` is the price of training, without the block product, and `own` has the other fields."""

    def traffic(public: Public) -> int:
        prices = Prices(method.plan, public)
        price = prices.metered(
            lambda table, weights: method.learn(table, weights, public.open), method.discloses(public)
        )
        if prices.plan.epochs:
            price += work(prices)
        return prices.total(price, method.passes(prices.plan, public.open))

    def memory(public: Public) -> int:
        prices = Prices(method.plan, public)
        return prices.memory(method.passes(prices.plan, public.open))

    return Protocol(
        run=method.run,
        compare=method.compare,
        traffic=traffic,
        memory=memory,
        on_servers=True,
        resists_cheats=True,
        **own,
    )
