"""The manifest of `som`."""

from collections.abc import Iterator

from ppsom.dataset import agreement, small_parties
from ppsom.dataset.block import matches_ids
from ppsom.dataset.records import Sizes
from ppsom.dataset.truth import TRUTHS
from ppsom.exhibits import Exhibit
from ppsom.prototypes.manifest import task_of
from ppsom.prototypes.private.manifest import with_privacy
from ppsom.runs import Outcome, Public
from ppsom.som import attacks, open_winners, paper, private, truth
from ppsom.som.measures import map_quality
from ppsom.som.method import METHOD
from ppsom.som.params import Params, resolve
from ppsom.som.plan import Plan
from ppsom.som.results import OPENS
from ppsom.som.secure import protocol as secure


def _settle(public: Public[Params, Sizes]) -> Params:
    agreement.check_sizes(public)
    plan = Plan.foreseen(public)
    small_parties.check(public, tuple(plan.left_out))
    plan.request.check(plan.degree, merges=True)
    return resolve(public, None if matches_ids(public) else agreement.foreseen(public).shape[0])


def _exhibits(public: Public, outcome: Outcome) -> Iterator[Exhibit]:
    from ppsom.som.exhibits import exhibits  # matplotlib is slow to import

    return exhibits(public, outcome)


_TASK = task_of(
    METHOD,
    summary="Train one self-organizing map on a table that is split by columns or by rows.",
    params=Params,
    opens=OPENS,
    stored_as={"quality": ("quantization_error", "topographic_error", "explained"), "clusters": ("merges",)},
    settle=_settle,
    protocols={"secure": secure.PROTOCOL, "paper": paper.PROTOCOL, "open-winners": open_winners.PROTOCOL},
    attacks=attacks.ATTACKS,
    truths=(*TRUTHS, *truth.TRUTHS),
    exhibits=_exhibits,
    captions={"shape": "", "topology": ""},
    measures=map_quality,
)
TASK = with_privacy(_TASK, private.PRIVATE, private.check)
