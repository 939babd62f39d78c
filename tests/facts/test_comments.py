"""Comments are blanked, and nothing that only looks like one is."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knomit_hooks.facts.comments import comment_spans, without_comments

# Every `code` must be left, and every `gone` blanked.
SAMPLES = {
    "a.py": "#!/usr/bin/code\nx = 'a # code' # gone\n'''\n# code\n''' # gone's\ny = \"\\\"#code\"",
    "a.go": '//go:build code\nx="http://code" // gone\n`\n// code\\`/* gone\ngone */\'"\'// gone',
    "a.c": '#include <code.h> // gone\nint n = 1\'000; /* gone */ code("/* code");',
    "a.cpp": 'R"x(\n// code )" )x" // gone',
    "a.cs": 'x = @"c:\\" + "// code"; // gone\n#region code',
    "a.rs": 'fn f<\'a>(x: &\'a code) /* gone /* gone */ gone */ r#"" // code"# // gone\n#[code]',
    "a.ts": "x = /[/*]code\\//; // gone\ny = `${a ? `http://code` : 1}\n// code` / 2 // gone",
    "a.tsx": "<p>Don't see http://code {/* gone */}</p>; this.#code // gone",
    "a.java": 'x = """\n// code\n"""; /** gone */ \'"\' // gone',
    "a.kt": 'x = """\\""" /* /* gone */ gone */ code',
    "a.rb": 'x = "#{code}" # gone\n=begin\ngone\n=end\ny = <<~SQL\n # code\n SQL\n# gone',
    "a.php": "<a href=//code><?php #[code]\n# gone\n$x = '// code'; // gone ?> # code",
    "a.sh": "echo ${#code} $# code \\# code '\n# code' # gone\ncat <<'E'\n# code's\nE\n# gone",
    "bin/tool": "#!/usr/bin/env python3\ncode # gone",
    "a.yml": "a: it's#code # gone\nb: 'a # code'\nc: |\n  # code\n\n  # code\n# gone\nd: code",
    "a.toml": "a = 'c:\\' # gone\nb = \"# code\"",
    "a.sql": "select '-- code''s' -- gone\n/*+ code */ /* gone */",
    "a.lua": "--[[ gone\ngone ]] x = [[\n-- code]] -- gone",
    "a.hs": "{-# code #-} x' --> code {- {- gone -} gone -} -- gone",
    "a.css": "a { b: url(//code) } /* gone */ #code {}",
    "a.scss": "a { b: url(//code) } // gone",
    "a.vue": "<!-- gone --> it's // code <script>'<!-- code' // gone\n</script> // code",
    "a.tf": 'a = "#code" # gone\n// gone',
    "Dockerfile.dev": "# syntax=code\n# gone\nRUN a # code",
    "Makefile": "# gone\na: code # gone",
    "README.md": "# code\n<!-- code --> // code",
    "a.unknown": "# code // code",
}


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
@pytest.mark.parametrize("name", SAMPLES)
def test_comments_go_and_code_stays(name, line_break):
    source = SAMPLES[name].replace("\n", line_break)
    assert re.findall("code|gone", without_comments(name, source)) == re.findall("code", source)


@given(st.sampled_from(sorted(SAMPLES)), st.text("/*#-'\"`\\\n <>?={}[]é", max_size=40))
def test_lines_and_offsets_are_kept(name, source):
    result = without_comments(name, source)
    assert list(map(len, result.split("\n"))) == list(map(len, source.split("\n")))
    assert all(new in (old, " ") for old, new in zip(source, result, strict=True))


def test_spans_say_where_the_comments_are():
    assert comment_spans("a.py", "x = '#'  # one\n# two") == [(9, 14), (15, 20)]
