"""The manifest of `k-means`."""

import attrs

from ppsom.dataset import agreement, attacks, small_parties, truth
from ppsom.dataset.records import Sizes, kept_model
from ppsom.errors import InputError
from ppsom.mining.kmeans import plain, secure, segments
from ppsom.mining.kmeans.plan import Params, Plan
from ppsom.prototypes.attacks import ATTACKS
from ppsom.prototypes.manifest import secure_protocol, task_of
from ppsom.prototypes.method import Learned, Method
from ppsom.prototypes.plan import Side
from ppsom.prototypes.private.manifest import with_privacy
from ppsom.prototypes.private.method import PrivateMethod
from ppsom.prototypes.segments import exhibits, request
from ppsom.prototypes.truth import error
from ppsom.runs import Outcome, Public
from ppsom.task import Audience, Disclosure
from ppsom.task.partition import is_vertical

OPENS = {
    **request.OPENS,
    "centres": "the segments' means: a party's own columns if vertical; else all, which gives away a row that is alone",
    "quality": "the mean squared error, and the variance that other numbers of segments explain, to all",
    **agreement.OPENS,
}


def _items(public: Public) -> list[Disclosure]:
    if is_vertical(public.partition):
        centres = "Each party learns its own columns of the centres."
    else:
        centres = "Every party learns the centres."
    return [
        Disclosure("centres", Audience.COLUMN_HOLDERS, centres),
        Disclosure("quality", Audience.ALL, "Every party learns the mean squared error."),
    ]


def _describe(public: Public, side: Side[Plan], learned: Learned, outcome: Outcome) -> None:
    if "quality" in learned:
        outcome.result["quantization_error"] = learned["quality"]
    if "centres" in learned:
        outcome.tables["centres"] = side.by_column("segment", side.in_units(learned["centres"]))


def _settle(public: Public[Params, Sizes]) -> Params:
    agreement.check_sizes(public)
    trained = kept_model(public)
    clusters = public.params.clusters or (trained.shape[0] if trained else public.sizes[public.parties[0]].starts)
    if not clusters:
        raise InputError("params.clusters is missing: give it, or a file of centres as params.init")
    if trained and [clusters] != trained.shape:
        raise InputError(f"params.clusters is {clusters}, and params.model has {trained.shape[0]}; leave it out")
    request.Request.of(public, clusters, public.params.iterations).check(2, merges="quality" in public.open)
    small_parties.check(public, tuple(Plan.foreseen(public).left_out))
    return attrs.evolve(public.params, clusters=clusters)


METHOD = Method(
    plan=Plan,
    items=_items,
    weights_item="centres",
    epoch=secure.iteration,
    last_step=secure.fill_empty_segments,
    learn=secure.learn,
    passes=secure.passes,
    searches=lambda plan, items: plan.epochs + bool(plan.request) + segments.sums(plan),
    train_in_floats=plain.train,
    learn_in_floats=plain.learn,
    describe=_describe,
)

SECURE = secure_protocol(
    METHOD,
    secure.price,
    discloses=lambda public: [*METHOD.discloses(public), "Nothing else is opened: every iteration stays in shares."],
)

_TASK = task_of(
    METHOD,
    summary="Cut the rows into segments by k-means, on a table that is split by columns or by rows.",
    params=Params,
    opens=OPENS,
    settle=_settle,
    protocols={"secure": SECURE},
    exhibits=exhibits.with_the_rest,
    attacks=(*attacks.ATTACKS, *ATTACKS),
    truths=(*truth.TRUTHS, error),
)
TASK = with_privacy(_TASK, PrivateMethod(ordinary=METHOD, revives=lambda plan, epoch: epoch < 0.6 * plan.epochs))
