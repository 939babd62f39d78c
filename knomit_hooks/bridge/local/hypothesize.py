"""The tool that walks the synthesis facts, for the model to draw predictions from."""

from knomit_hooks.bridge.local.arguments import Fields
from knomit_hooks.bridge.local.sessions import Sessions
from knomit_hooks.bridge.local.walk import Walk, paths_in_scope, shown
from knomit_hooks.knomit.local.search import Query
from knomit_hooks.knomit.local.store import LocalStore

_SYNTHESES = Query(type=["synthesis"], sort="recent")
_INSTRUCTIONS = (
    "Ask what this fact predicts that nobody has checked. If a prediction would change someone's "
    "work, and you can name an observation that would prove it false, save it with knomit_learn: "
    'type "hypothesis", this fact\'s path in refs, and a confidence below 0.5. Most facts yield '
    "none. Then call knomit_hypothesize with session_id and item_id."
)


class Hypothesize:
    def __init__(self, store: LocalStore) -> None:
        self._store = store
        self._sessions: Sessions[Walk[str]] = Sessions("session")

    def step(self, arguments: Fields) -> Fields:
        """Start a session, or close its open item. Return the next item."""
        id = arguments.get("session_id") or self._start(arguments)
        walk = self._sessions.get(id)
        with walk.lock:
            if arguments.get("session_id") and arguments.keys() & {"item_id", "response"}:
                walk.expect(arguments)
                walk.advance()
            item = self._open_item(walk)
            if item is None:
                self._sessions.end(id)
            rest = {"done": item is None, "progress": walk.progress()}
            return {"session_id": id, **({"item": item} if item else {}), **rest}

    def _start(self, arguments: Fields) -> str:
        paths = self._store.consult(lambda catalog: paths_in_scope(catalog, arguments, _SYNTHESES))
        return self._sessions.add(Walk(paths))

    def _open_item(self, walk: Walk[str]) -> Fields | None:
        while walk.waiting:
            for fact in self._store.readable([walk.waiting[0]]):
                item = {"id": walk.item_id, "type": "hypothesize", "fact": shown(fact)}
                return item | {"instructions": _INSTRUCTIONS}
            walk.waiting.popleft()
        return None
