"""Customers as Yang, Zhong and Wright give it, and sites by the survey's ring sum.

Learns: the miner, or a lone site, gets the pooled counts.
Breaks: a site's two neighbours recover its counts. With `reuse_keys`, the miner alone reads every customer's row.
"""

from functools import partial

from ppsom.blocks.sums import ring_sum
from ppsom.mining.bayes import learning
from ppsom.task import Protocol

PROTOCOL = Protocol(
    run=partial(learning.learn, ring_sum),
    discloses=learning.discloses,
    leaks="A site's two neighbours recover its counts; with reuse_keys = true the miner reads every customer's row.",
    helpers=learning.helpers,
    traffic=learning.traffic,
)
