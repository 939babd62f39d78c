"""Failures that a hook must be able to word without importing the HTTP client."""

from knomit_hooks.base import reasons
from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.address import Address
from knomit_hooks.knomit.binding import Binding
from knomit_hooks.knomit.entries import KB
from knomit_hooks.knomit.scope import Scope

USE_LOCAL = "To keep facts in the project instead, run `knomit-hooks init --merge --server local`"


def timed_out(address: Address) -> KnomitError:
    """Return the failure for a server that did not answer in time."""
    return KnomitError(
        reasons.SERVER_TIMEOUT,
        f"the knomit server at {address} did not answer in time; check that it is healthy. "
        + USE_LOCAL,
    )


def unresolved_lens(scope: Scope, cause: KnomitError) -> KnomitError:
    """Return the failure for a lens whose write repo `cause` kept us from learning."""
    failure = KnomitError(reasons.LENS_UNRESOLVED, f"cannot resolve {scope}: {cause}")
    failure.__cause__ = cause
    return failure


def index_behind() -> KnomitError:
    """Return the reason for an answer from an index that does not hold every fact yet."""
    return KnomitError(reasons.INDEX_BEHIND, "the fact index is still being refreshed")


def missed_deadline(binding: Binding) -> KnomitError:
    """Return the failure for a store that had not answered by a hook's deadline."""
    if binding.address.is_local:
        return index_behind()
    failure = timed_out(binding.address)
    return unresolved_lens(binding.scope, failure) if binding.scope.is_lens else failure


def needs_a_person(failure: KnomitError, binding: Binding | None) -> bool:
    """Say whether someone has to act, where a server that is down may come back by itself."""
    if failure.reason == reasons.LENS_UNRESOLVED:
        cause = failure.__cause__
        return not isinstance(cause, KnomitError) or needs_a_person(cause, binding)
    if failure.reason == reasons.UNAUTHORIZED and binding and binding.entry:
        # With `kb` as the relay, all that can be done about a login has been done.
        return binding.entry.program != KB
    return reasons.lookup(failure.reason).kind == reasons.SET_UP
