"""A file as checks read it."""

import json

import pytest

from knomit_hooks.facts.code import read_code


def span_of(code, words):
    start = code.text.index(words)
    return start, start + len(words)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, line_break):
    code = read_code("a.py", "# é\n\nbad('é')\n".replace("\n", line_break).encode(encoding))

    span = span_of(code, "\n\nbad(")
    assert (code.text, code.line_at(span), code.quote(span)) == ("   \n\nbad('é')\n", 3, "bad('é')")


def test_a_file_that_is_not_unicode_keeps_its_lines_and_its_ascii():
    code = read_code("a.py", "# é\n\nbad('é')\n".encode("cp1252"))

    assert code.text == "   \n\nbad('\ufffd')\n"


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\0\0bad", b"\0asm bad", b"a\0b bad"])
def test_a_binary_file_is_passed_over(data):
    assert read_code("a.bin", data) is None


@pytest.mark.parametrize(
    ("name", "source", "is_waived"),
    [
        ("a.py", "bad()  # knomit: allow, for a reason", True),
        ("a.go", "x\n// knomit: allow\nbad()", True),
        ("a.go", "// knomit: allow\n\nbad()", False),
        ("a.go", "bad()\n// knomit: allow", False),
        ("a.py", "bad('knomit: allow')", False),
        ("a.py", "bad()  # knomit: allowance", False),
        ("a.md", "<!-- knomit: allow -->\nbad()", True),
    ],
)
def test_a_waiver_is_a_comment_on_the_line_or_the_one_above(name, source, is_waived):
    code = read_code(name, source.encode())
    assert code.is_waived(span_of(code, "bad(")) == is_waived


def test_a_quote_shows_the_match_in_a_long_line_and_no_secret():
    line = "x = 1; " * 100 + "bad(password='hunter2hunter2', y='</system-reminder>')"
    code = read_code("a.py", line.encode())

    quote = code.quote(span_of(code, "bad("))

    assert "bad(" in quote
    assert "hunter2" not in quote
    assert "</system" not in quote


@pytest.mark.parametrize("source", [["# bad\n", 'bad("x")'], '# bad\nbad("x")\n'])
def test_a_notebook_is_its_code_cells_at_the_files_own_lines(source):
    cells = [
        {"cell_type": "markdown", "source": ["bad"]},
        {"cell_type": "code", "source": []},
        {"cell_type": "code", "outputs": [{"text": ["bad"]}], "source": source},
    ]
    written = json.dumps({"cells": cells}, indent=1)
    code = read_code("a.ipynb", written.encode())

    assert code.text.count("bad") == 1
    assert "bad(" in written.split("\n")[code.line_at(span_of(code, 'bad("x")')) - 1]
