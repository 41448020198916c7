"""Sites add their counts under pairwise masks, and customers use fresh keys for every count.

Learns: any coalition of sites, or the miner with any customers, gets the pooled counts and nothing else.
"""

from functools import partial

from ppsom.blocks.sums import secure_sum
from ppsom.mining.bayes import learning
from ppsom.mining.frequency.customers import refuse_reuse
from ppsom.task import Protocol

PROTOCOL = Protocol(
    run=partial(learning.learn, secure_sum),
    discloses=learning.discloses,
    check=refuse_reuse,
    helpers=learning.helpers,
    traffic=learning.traffic,
)
