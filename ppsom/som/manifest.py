"""The manifest of `som`."""

from collections.abc import Iterator

from ppsom.dataset import agreement, small_parties
from ppsom.dataset.block import matches_ids
from ppsom.dataset.records import CAPTIONS, FILES, Input, Sizes
from ppsom.dataset.truth import TRUTHS
from ppsom.exhibits import Exhibit
from ppsom.prototypes.method import kept_weights
from ppsom.prototypes.private.manifest import with_privacy
from ppsom.prototypes.segments.portraits import in_short
from ppsom.runs import Outcome, Public
from ppsom.som import attacks, open_winners, paper, private, truth
from ppsom.som.measures import map_quality
from ppsom.som.method import METHOD
from ppsom.som.params import Params, resolve
from ppsom.som.plan import Plan
from ppsom.som.results import OPENS
from ppsom.som.secure import protocol as secure
from ppsom.task import Task
from ppsom.task.partition import PARTITIONS


def _settle(public: Public[Params, Sizes]) -> Params:
    agreement.check_sizes(public)
    plan = Plan.foreseen(public)
    small_parties.check(public, tuple(plan.left_out))
    plan.request.check(plan.degree, merges=True)
    return resolve(public, None if matches_ids(public) else agreement.foreseen(public).shape[0])


def _exhibits(public: Public, outcome: Outcome) -> Iterator[Exhibit]:
    from ppsom.som.exhibits import exhibits  # matplotlib is slow to import

    return exhibits(public, outcome)


_TASK = Task(
    summary="Train one self-organizing map on a table that is split by columns or by rows.",
    params=Params,
    input=Input,
    sizes=Sizes,
    partitions=PARTITIONS,
    opens=OPENS,
    opens_only=True,
    stored_as={
        "scale": ("sums",),
        "quality": ("quantization_error", "topographic_error", "explained"),
        "clusters": ("merges",),
    },
    files=FILES,
    model_param="model",
    trains=True,
    weighs=True,
    check=lambda public: agreement.check(public, OPENS),
    prepare=METHOD.prepare,
    foresees=METHOD.foresees,
    settle=_settle,
    reference=METHOD.reference,
    tolerance=1e-6,
    kept_secret=kept_weights,
    dealer_infers=agreement.DEALER_INFERS,
    protocols={"secure": secure.PROTOCOL, "paper": paper.PROTOCOL, "open-winners": open_winners.PROTOCOL},
    attacks=attacks.ATTACKS,
    truths=(*TRUTHS, *truth.TRUTHS),
    exhibits=_exhibits,
    in_short=in_short,
    captions=CAPTIONS | {"shape": "", "topology": ""},
    measures=map_quality,
)
TASK = with_privacy(_TASK, private.PRIVATE, private.check)
