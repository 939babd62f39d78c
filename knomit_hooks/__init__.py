"""A shared memory for coding agents that stays true."""

import sys

__version__ = "0.3.0"

# httpx imports its own command line whenever rich and click are installed, which more than
# doubles its start-up. None makes that optional import fail, as it does without them.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
