"""What the attacks on horizontal sites have in common."""

from ppsom.leakage.attack import outsiders
from ppsom.runs import View


def informed(view: View) -> list[str]:
    """The coalition's parties, if they have a result and leave somebody to attack."""
    return [party for party in view.public.parties if view.outputs.get(party)] if outsiders(view) else []
