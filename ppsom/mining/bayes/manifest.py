"""The manifest of `naive-bayes`."""

from collections.abc import Iterator

from ppsom.dataset import columns
from ppsom.dataset.records import CAPTIONS
from ppsom.exhibits import Exhibit, listing, plainly
from ppsom.mining import categories
from ppsom.mining.bayes import attacks, protocols, truth
from ppsom.mining.bayes.task import Params, cast, check, from_customers, prepare, reference, settle
from ppsom.runs import Outcome, Public
from ppsom.runs.public import MINER
from ppsom.task import Task
from ppsom.task.partition import HORIZONTAL


def exhibits(public: Public, outcome: Outcome) -> Iterator[Exhibit]:
    classes, counts = outcome.result["classes"], outcome.result["counts"]
    lines = [(name, value, by_class) for name, values in counts.items() for value, by_class in values.items()]
    table = {"attribute": [name for name, _, _ in lines], "value": [value for _, value, _ in lines]}
    table |= {f"class {label}": [by_class[label] for _, _, by_class in lines] for label in classes}
    yield listing("counts", table)
    yield from plainly(outcome, ("counts", "levels"))


TASK = Task(
    summary="A naive Bayes classifier of categories, from sites that split the rows or from a customer for each row",
    params=Params,
    input=categories.Rows,
    sizes=categories.Sizes,
    parties=(1, None),
    partitions=(HORIZONTAL,),
    opens=categories.OPENS,
    files={"test": ()},
    check=check,
    prepare=prepare,
    cast=cast,
    settle=settle,
    reference=reference,
    row_form=(categories.Rows.as_text, categories.Rows.with_text),
    recipients=lambda public: (MINER,) if from_customers(public) else (),
    dealer_infers=columns.DEALER_INFERS,
    protocols={"secure": protocols.SECURE, "paper": protocols.PAPER},
    attacks=attacks.ATTACKS,
    truths=(truth.counts, truth.rows, truth.lone_rows),
    captions=CAPTIONS,
    exhibits=exhibits,
)
