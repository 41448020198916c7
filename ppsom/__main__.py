"""`python -m ppsom`."""

import sys

from ppsom.cli.main import program

sys.exit(program())
