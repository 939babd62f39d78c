"""Generated JSON in any layout, and generated Markdown."""

import json

from hypothesis import strategies as st

_LINE_ENDS = st.sampled_from(["\n", "\r\n"])
_SPACE = st.sampled_from(["", "", " ", "\t", "\n", "\n  ", "\r\n\t", "\n\n    ", "\r"])
_KEYS = st.sampled_from(["a", "b", "hooks", "é", "", '"}', "/", "0"])

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from([1.5, 1e30, "],{", "\\", "日本"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=3),
    max_leaves=6,
)


@st.composite
def json_text(draw, value):
    """Write `value` as a formatter would, or with any white space between any two tokens."""
    if draw(st.booleans()):
        return _scattered(draw, value)
    indent = draw(st.sampled_from([None, 0, 2, 4, "\t"]))
    text = json.dumps(value, indent=indent, ensure_ascii=draw(st.booleans()))
    return text.replace("\n", draw(_LINE_ENDS)) + draw(_SPACE)


def _scattered(draw, value):
    if isinstance(value, dict):
        members = (f"{_scattered(draw, k)}:{_scattered(draw, v)}" for k, v in value.items())
        text = f"{{{','.join(members) or draw(_SPACE)}}}"
    elif isinstance(value, list):
        text = f"[{','.join(_scattered(draw, item) for item in value) or draw(_SPACE)}]"
    else:
        text = json.dumps(value, ensure_ascii=False)
    return draw(_SPACE) + text + draw(_SPACE)


_MARKDOWN = ["# Title", "Preços 🙂", "- item", "", " ", "```", "~~~py", "````", "---", "<!-- a -->"]
markdown = st.lists(
    st.sampled_from(_MARKDOWN) | st.sampled_from(["\n", "\n", "\r\n", "\r", "\x0c", "\u2028"])
).map("".join)
