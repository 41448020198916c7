"""The manifest of `id3`."""

from ppsom.dataset import columns
from ppsom.dataset.records import CAPTIONS
from ppsom.mining import categories
from ppsom.mining.id3 import attacks, paper, secure, truth
from ppsom.mining.id3.exhibits import exhibits
from ppsom.mining.id3.task import Params, reference, settle
from ppsom.task import Task
from ppsom.task.partition import HORIZONTAL

TASK = Task(
    summary="An ID3 decision tree of a table of categories that is split by rows",
    params=Params,
    input=categories.Rows,
    sizes=categories.Sizes,
    partitions=(HORIZONTAL,),
    opens=categories.OPENS,
    files={"test": ()},
    prepare=categories.prepare,
    settle=settle,
    reference=reference,
    row_form=(categories.Rows.as_text, categories.Rows.with_text),
    dealer_infers=f"the tree's branching, by the size of each level, and {columns.DEALER_INFERS}",
    protocols={"secure": secure.PROTOCOL, "paper": paper.PROTOCOL},
    attacks=attacks.ATTACKS,
    truths=(truth.kinds_of_row, truth.values),
    captions=CAPTIONS,
    exhibits=exhibits,
)
