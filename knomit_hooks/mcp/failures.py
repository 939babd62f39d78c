"""How the relay words a failure that is not the store's own, for the model that will read it."""

import logging

from knomit_hooks.base import reasons
from knomit_hooks.base.errors import KnomitError

CHECK_FIRST = "If it was a write, look with knomit_query before you repeat it"

log = logging.getLogger(__name__)


def outcome_unknown(cause: str) -> KnomitError:
    """Word the failure of a call that was sent, and that the server may have acted on."""
    return KnomitError(
        "outcome_unknown",
        f"{cause}. The outcome is unknown, and the call was not sent again. {CHECK_FIRST}",
    )


def as_failure(error: Exception) -> KnomitError:
    """Turn whatever a back end raised into an error with a reason and a remedy."""
    if isinstance(error, KnomitError):
        return error
    if isinstance(error, OSError):
        return KnomitError(reasons.IO_ERROR, f"{error}; fix that, and call again")
    log.info("an unexpected failure", exc_info=error)
    return KnomitError(
        reasons.INTERNAL_ERROR,
        f"this is a bug in knomit-claude: {type(error).__name__}; "
        "run the relay with --log PATH to get the details",
    )
