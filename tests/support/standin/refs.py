"""How the server reads a fact's refs. This shares no code with the product, which it checks."""

import re

from tests.support.standin.problems import ToolError

_REPO_ID = r"[0-9a-f]{12}"
_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]*:"
_LINES = r"#L\d+(?:-L?\d+)?$"


def describe_ref(ref, repo):
    own = f"kb://{repo.id}/"
    if ref.startswith(own):
        return {"raw": ref, "kind": "fact", "path": ref.removeprefix(own)}
    kinds = {"src": "source_code", "kb": "foreign"}
    return {"raw": ref, "kind": kinds.get(ref.partition("://")[0], "url")}


def resolve_refs(path, refs, repo):
    """Return refs as they are stored. A new one into this repo needs a fact that it once had."""
    own = f"kb://{repo.id}/"
    stored = [ref if re.match(_SCHEME, ref) else own + ref for ref in refs]
    old = repo.facts[path].refs if path in repo.facts else []
    cited = [ref.removeprefix(own) for ref in stored if ref.startswith(own) and ref not in old]
    if missing := [ref for ref in cited if ref not in repo.ever_held]:
        lines = "".join(f"\n  {path} cites {ref}, which does not exist" for ref in missing)
        raise ToolError(f"unresolvable fact references — nothing was written:{lines}")
    return stored


def check_ref_syntax(path, refs):
    if lines := [f'\n  "{ref}" — {fault}' for ref in refs for fault in _faults(ref)]:
        raise ToolError(f'serialize: SerializeFact "{path}": invalid refs:{"".join(lines)}')


def _faults(ref):
    if ref.startswith("src://"):
        return _source_faults(re.sub(_LINES, "", ref.removeprefix("src://")))
    if not ref or (ref.startswith("kb://") and not re.match(f"kb://{_REPO_ID}/.", ref)):
        return ["malformed ref"]
    return []


def _source_faults(anchor):
    place, at, version = anchor.rpartition("@") if "@" in anchor else (anchor, "", "")
    source, _, file = place.partition("/")
    commit, colon, blob = version.partition(":")
    if not source or not file or (at and not commit) or (colon and not blob):
        return ["malformed source ref"]
    if not (blob and re.fullmatch(_REPO_ID, source)):
        return []
    hashes = (("commit", commit, commit), ("blob", blob, f"<commit>:{file}"))
    return [
        f"{name} must be a full 40-hex hash (got {len(value)} chars); run: git rev-parse {revision}"
        for name, value, revision in hashes
        if not re.fullmatch(r"[0-9a-f]{40}", value)
    ]
