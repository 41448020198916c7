"""The manifest of `em`."""

from ppsom.dataset.records import CAPTIONS
from ppsom.mining.em import attacks, protocols, truth
from ppsom.mining.em.exhibits import exhibits
from ppsom.mining.em.site import Params, Sample, Sizes
from ppsom.mining.em.task import OPENS, check, prepare, reference, settle
from ppsom.task import Task
from ppsom.task.partition import HORIZONTAL

TASK = Task(
    summary="A Gaussian mixture, by expectation maximisation, of a table of numbers that is split by rows",
    params=Params,
    input=Sample,
    sizes=Sizes,
    partitions=(HORIZONTAL,),
    opens=OPENS,
    files={"init": ()},
    trains=True,
    check=check,
    prepare=prepare,
    settle=settle,
    reference=reference,
    dealer_infers="",
    protocols={"secure": protocols.SECURE, "paper": protocols.PAPER},
    attacks=attacks.ATTACKS,
    truths=(truth.rows, truth.summary, truth.moments, truth.nearest_rows),
    captions=CAPTIONS,
    exhibits=exhibits,
)
