"""The manifest of `association-rules`."""

from ppsom.mining.rules import attacks, paper, secure, truth
from ppsom.mining.rules.baskets import Contents, Params
from ppsom.mining.rules.exhibits import exhibits
from ppsom.mining.rules.reading import check_whole, prepare
from ppsom.mining.rules.task import OPENS, check, reference
from ppsom.task import Task
from ppsom.task.partition import HORIZONTAL

TASK = Task(
    summary="The frequent itemsets and association rules of baskets that are split among sites",
    params=Params,
    input=Contents,
    partitions=(HORIZONTAL,),
    opens=OPENS,
    stored_as={"support": ("baskets", "counts")},
    column_params=("items", "basket"),
    group_param="basket",
    check=check,
    prepare=prepare,
    cast=check_whole,
    reference=reference,
    dealer_infers=(
        "the number of candidate itemsets of each length and of candidate rules, and the number and total length "
        "of the items that are not listed, enough to test a guess at them"
    ),
    row_form=(Contents.listed, Contents.with_baskets),
    protocols={"secure": secure.PROTOCOL, "paper": paper.PROTOCOL},
    attacks=attacks.ATTACKS,
    truths=(truth.counts, truth.excesses, truth.overlaps, truth.locally_frequent),
    exhibits=exhibits,
)
