"""Failures that a hook must be able to word without importing the HTTP client."""

from knomit_hooks.base.errors import KnomitError
from knomit_hooks.knomit.address import Address
from knomit_hooks.knomit.binding import Binding
from knomit_hooks.knomit.entries import KB
from knomit_hooks.knomit.scope import Scope

_PERMANENT = (
    "invalid_address",
    "invalid_mcp_json",
    "lens_not_found",
    "multiple_knomit_servers",
    "repo_not_found",
    "unauthorized",
    "unbound",
    "unmerged",
)


def timed_out(address: Address) -> KnomitError:
    return KnomitError(
        "server_timeout",
        f"the knomit server at {address} did not answer in time; check that it is healthy",
    )


def unresolved_lens(scope: Scope, cause: KnomitError) -> KnomitError:
    failure = KnomitError("lens_unresolved", f"cannot resolve {scope}: {cause}")
    failure.__cause__ = cause
    return failure


def missed_deadline(binding: Binding) -> KnomitError:
    failure = timed_out(binding.address)
    return unresolved_lens(binding.scope, failure) if binding.scope.is_lens else failure


def needs_a_person(failure: KnomitError, binding: Binding | None) -> bool:
    """Say whether someone has to act, where a server that is down may come back by itself."""
    if failure.reason == "lens_unresolved":
        cause = failure.__cause__
        return not isinstance(cause, KnomitError) or needs_a_person(cause, binding)
    if failure.reason == "unauthorized" and binding and binding.entry:
        # With `kb` as the relay, all that can be done about a login has been done.
        return binding.entry.program != KB
    return failure.reason in _PERMANENT
