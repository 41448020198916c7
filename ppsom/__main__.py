"""`python -m ppsom`."""

import sys

from ppsom.cli.main import main

sys.exit(main())
