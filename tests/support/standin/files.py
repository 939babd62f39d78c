"""Writing a whole fact file with PUT, which checks less than the tools do."""

import yaml

from tests.support.standin.ontology import check_fields
from tests.support.standin.problems import HttpError, ToolError
from tests.support.standin.refs import resolve_refs
from tests.support.standin.store import Fact

# The server's YAML reader is a port of libyaml, and reads `no` in a list of strings as a string.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NUMBERS = {"confidence": float, "sources": int, "evidence_weight": float}
_LISTS = ("domain", "entities", "refs")


def put(repo, path, content):
    """Store a file, and return its fact. Topics, rules and duplicates are not checked."""
    try:
        fields = _parse(content)
        check_fields(Fact(path, **fields))
    except ToolError as error:
        raise HttpError(422, "Failed to parse fact", f'ParseFact "{path}": {error}') from None
    try:
        refs = resolve_refs(path, fields["refs"], repo)
    except ToolError as error:
        raise HttpError(422, "Unresolvable fact references", str(error)) from None
    fields["refs"] = refs
    if not path.startswith(f"{repo.root}/") or "/." in path or not path.endswith(".md"):
        repo.unlisted[path] = Fact(path, **fields)
        return repo.unlisted[path]
    return repo.put(path, **fields, **({} if path == path.lower() else {"committed_at": 0}))


def _parse(content):
    lines = content.replace("\r\n", "\n").split("\n")
    if lines[0] != "---":
        raise ToolError("missing opening frontmatter delimiter")
    if "---" not in lines[2:] or lines[1] == "---":
        raise ToolError("missing closing frontmatter delimiter")
    end = lines.index("---", 1)
    heading, _, body = "\n".join(lines[end + 1 :]).strip().partition("\n")
    if not heading.startswith("# ") or not heading[2:].strip():
        raise ToolError("missing title")
    try:
        fields = _known_fields(yaml.load("\n".join(lines[1:end]), _LOADER))
    except (yaml.YAMLError, ValueError, TypeError, AttributeError) as error:
        raise ToolError(f"yaml: {error}") from None
    return fields | {"title": heading[2:].strip(), "body": body.strip()}


def _known_fields(front_matter):
    """Return the keys that the server knows, with its defaults. It drops the others."""
    fields = {name: convert(front_matter.get(name, 0)) for name, convert in _NUMBERS.items()}
    for name in _LISTS:
        fields[name] = front_matter.get(name) or []
        if not isinstance(fields[name], list) or not all(isinstance(v, str) for v in fields[name]):
            raise TypeError(f"{name} is not a list of strings")
    fields["kind"] = front_matter.get("kind", "epistemic")
    fields["type"] = front_matter.get("type", "observation")
    usual_origin = "distilled" if fields["type"] == "synthesis" else "authored"
    return fields | {"origin": front_matter.get("origin", usual_origin)}
