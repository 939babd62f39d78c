"""Generated JSON, and recorded payloads with something wrong in them."""

import json

from hypothesis import strategies as st

from tests.support.sandbox import FIXTURES

_RECORDINGS = {
    "session-start": ["session_start_*"],
    "post-read": ["post_tool_use_read*"],
    "post-edit": ["post_tool_use_*edit*", "post_tool_use_write*", "post_tool_use_failure_bash*"],
    "post-ask": ["post_tool_use_ask*"],
    "pre-compact": ["pre_compact_*"],
    "propose-knowledge-update": ["stop*", "session_end_*"],
}

_strings = st.text(max_size=8) | st.sampled_from(["\0", "\ud800", "/", "..", "x" * 5000])
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | _strings,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_strings, inner, max_size=3),
    max_leaves=4,
)


def recorded_payloads(event):
    """List a hook's recordings. A hook with none gets the fields that every payload has."""
    if event not in _RECORDINGS:
        return [{"session_id": "s1", "cwd": "/home/dev/shop", "transcript_path": "s1.jsonl"}]
    paths = [path for glob in _RECORDINGS[event] for path in (FIXTURES / "payloads").glob(glob)]
    return [json.loads(path.read_bytes()) for path in sorted(paths)]


@st.composite
def with_one_change(draw, value):
    """Replace or remove one value, at any depth."""
    if not (isinstance(value, (dict, list)) and value) or draw(st.integers(0, 9)) == 9:
        return draw(json_values)
    changed = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if draw(st.integers(0, 3)) == 3:
        del changed[key]
    else:
        changed[key] = draw(with_one_change(value[key]))
    return changed
