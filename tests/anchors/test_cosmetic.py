import pytest

from knomit_hooks.anchors.lines import Edit, split_lines
from knomit_hooks.anchors.tokens import LANGUAGES, language_of
from knomit_hooks.anchors.verify import CitedChange


def change(path, old, new, span):
    return CitedChange(path, Edit(split_lines(old.encode()), split_lines(new.encode())), span)


COSMETIC = [
    ("a.py", "x = 1  # one\n", "x = 1  # uno\n"),
    ("a.py", "x=f(1,2)\ny=2\n", "x = f(1, 2)\n\n# Why.\ny = 2   \n"),
    ("a.py", "x = f(a, b)\n", "x = f(\n    a,\n    b,\n)\n"),
    ("a.py", "x = a + b\n", "x = a + \\\n    b\n"),
    ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\n# Why.\n    c()\n"),
    ("a.py", 'def f():\n    """Doc."""\n    g()\n', 'def f():\n\n    """Doc."""\n\n    g()\n'),
    ("a.py", "  # Keep sorted.\n", "# Keep   sorted.\n"),
    ("a.py", "x = 'é'  # 日本\n", "x  = 'é'\n"),
    ("A.PY", "x = 1\n", "x=1\n"),
    ("a.js", "if (a) { b(); }\n", "if (a) {\n\tb(); /* why\n not */\n}\n"),
    ("a.ts", "const a: T = {b: 1, c: 2};\n", "const a: T = {\n  b: 1, // b\n  c: 2,\n};\n"),
    ("a.tsx", "const a = <B c={1} />;\n", "// B.\nconst a = <B c={1} />;\n"),
    ("a.go", "func f() {\n  x := 1\n}\n", "// f does.\nfunc f() {\n\tx := 1\n}\n"),
    ("a.rs", "/// One.\nfn f() {}\n", "/// Two.\nfn f() {\n}\n"),
    ("a.c", "#define A 1\nint f(){return A;}\n", "#define A 1\nint f()\n{\n  return A; // a\n}\n"),
    ("A.java", "class A { int a=1; }\n", "/** A. */\nclass A {\n  int a = 1;\n}\n"),
    ("a.php", "<?php\n$a=1;\n", "<?php\n// One.\n$a = 1;\n"),
    ("a.rb", "def f\n  a=1\nend\n", "def f\n    a = 1 # one\nend\n"),
    ("a.sql", "SELECT a FROM b; -- x\n", "SELECT a\nFROM b; -- y\n"),
    ("a.css", "a{color:red}\n", "a {\n  color: red /* x */\n}\n"),
    ("a.json", '{"a":[1,2]}\n', '{\n  "a": [1, 2]\n}\n'),
    ("a.yml", "a:\n  b: 1 # x\n", "# Top.\na:\n\n  b:   1\n"),
    ("a.toml", "a=1\n", "# One.\na = 1\n"),
    ("a.sh", "if a; then\nb  c\nfi\n", "if a; then\n  b c # why\nfi\n"),
    ("a.html", "<p>\n<b>a</b>\n</p>\n", "<p>\n  <!-- x -->\n  <b>a</b>\n</p>\n"),
    ("Dockerfile", "FROM a\nRUN b\n", "FROM a\n\n# Why.\nRUN b\n"),
    ("Makefile", "a:\n\tb\n", "# Why.\na:\n\tb\n"),
    ("a.cpp", "int f(){return 1;}\n", "// One.\nint f() { return 1; }\n"),
    ("A.cs", "class A { int a=1; }\n", "// An A.\nclass A {\n  int a = 1;\n}\n"),
    ("a.kt", "val a=1\n", "// One.\nval a = 1\n"),
    ("a.swift", "let a = 1\n", "let a = 1 // one\n"),
    ("a.jsx", "const a = <p>Hi</p>;\n", "// A greeting.\nconst a = <p>Hi</p>;\n"),
    ("a.scss", "a { top: 0; }\n", "// Flush.\na {\n  top: 0;\n}\n"),
    ("a.less", "a { top: 0; }\n", "/* Flush. */\na {\n  top: 0;\n}\n"),
    ("a.proto", "message A { int32 a = 1; }\n", "// An A.\nmessage A {\n  int32 a = 1;\n}\n"),
    ("a.tf", 'locals {\n  a = "b"\n}\n', '# Why.\nlocals {\n  a   = "b"\n}\n'),
    ("a.py", "x = 1  # TODO: why\n", "x = 1  # Note: see https://example.com/a\n"),
    ("a.py", "# /// script\n# a = 1\n# ///\n\nx=1\n", "# /// script\n# a = 1\n# ///\n\nx = 1\n"),
    ("a.py", "x = 1 #one\n", "x = 1  # one\n"),
    ("a.py", "if a: # one\n    b()\n", "if a:\n    # in cents\n    b()\n"),
    ("A.java", "/**\n * One.\n */\nclass A {}\n", "/**\n * Two.\n */\nclass A {}\n"),
]
# Each has one `1` that some program obeys or keeps, in what looks like a comment.
OBEYED = [
    ("a.ini", "[a]\nb = x ;1\n"),
    ("a.cfg", "[a]\nb = x #1\n"),
    ("a.properties", "b = x #1\n"),
    ("a.jsx", "const a = <p>See https://a.b/1</p>;\n"),
    ("a.js", "const a = (\n  <p>\n    // and 1\n  </p>\n);\n"),
    ("a.tsx", "const a = <>\n  a /* b 1 */\n</>;\n"),
    ("a.sql", "SELECT /*+ INDEX(t i1) */ a FROM t;\n"),
    ("a.sql", "SELECT --+ INDEX(t i1)\n a FROM t;\n"),
    ("a.sql", "/*!40001 SET a = b */;\nSELECT a;\n"),
    ("a.sql", "-- +goose Up1\nSELECT a;\n"),
    ("a.sql", "-- migrate:up transaction:1\nSELECT a;\n"),
    ("a.sql", "--changeset shop 1\nSELECT a;\n"),
    ("a.sql", "-- rollback DROP TABLE t1;\nSELECT a;\n"),
    ("a.sql", "-- name: Get1 :one\nSELECT a;\n"),
    ("a.sql", "SELECT $$ a\n-- and 1\n$$;\n"),
    ("a.sql", "SELECT 5--1\n;\n"),
    ("a.go", 'package a\n\n/*\nint f() { return 1; }\n*/\nimport "C"\n'),
    ("a.go", 'package a\n\n// int f() { return 1; }\nimport "C"\n'),
    ("a.go", "package a\n\n// +kubebuilder:validation:Minimum=1\nvar a int\n"),
    ("a.go", "package a\n\n//go:embed v1\nvar a string\n"),
    ("a.go", "package a\n\nfunc Example() {\n\tf()\n\t// Output:\n\t// got 1\n}\n"),
    ("a.py", '# /// script\n# dependencies = [\n#   "a==1",\n# ]\n# ///\nx = 2\n'),
    ("a.py", "# -*- coding: latin-1 -*-\nx = 2\n"),
    ("a.py", "x = 2  # type: T1\n"),
    ("a.py", "x = 2  # Long.  # noqa: E501\n"),
    ("a.pyx", "# cython: boundscheck=1\nx = 2\n"),
    ("a.ts", "// @ts-expect-error 1\nf();\n"),
    ("a.ts", '/// <reference path="a1" />\nf();\n'),
    ("a.js", "/* eslint-disable rule1 */\nf();\n"),
    ("a.js", 'import(/* webpackChunkName: "a1" */ "a");\n'),
    ("a.js", "/**\n * A.\n * @type {T1}\n */\nlet a;\n"),
    ("a.js", "f();\n//# sourceMappingURL=a1.map\n"),
    ("a.php", '<?php\n/**\n * @Route("/a1")\n */\nfunction f() {}\n'),
    ("a.php", "<?php\n$a = <<<E\n// and 1\nE;\n"),
    ("a.rb", "# typed: v1\na = 2\n"),
    ("a.rb", "a = <<~E\n  # and 1\nE\n"),
    ("a.rs", "/// ```\n/// assert!(f() == 1);\n/// ```\nfn f() {}\n"),
    ("a.cpp", "int a; // NOLINT(a1)\n"),
    ("A.cs", 'var a = """\n  // and 1\n  """;\n'),
    ("A.java", 'String a = """\n  // and 1\n  """;\n'),
    ("a.kt", 'val a = """\n  // and 1\n"""\n'),
    ("a.swift", "// swift-tools-version: 5.1\nlet a = 2\n"),
    ("a.proto", "// buf:lint:ignore A1\nmessage A {}\n"),
    ("a.tf", "a = <<-E\n  # and 1\n  E\n"),
    ("a.toml", "#:schema a1.json\na = 2\n"),
    ("a.scss", "a { b: url(//a.b/1); }\n"),
    ("a.less", "a { b: url(http://a.b/1); }\n"),
    ("a.css", "/*! Licence 1 */\na { top: 0 }\n"),
    ("a.sh", "#!/bin/sh1\na\n"),
    ("a.sh", "#SBATCH --nodes 1\na\n"),
    ("a.sh", "curl a/b#1\n"),
    ("a.sh", 'cat <<"E" | b\n# and 1\nE\n'),
    ("a.yml", "#cloud-config1\na: b\n"),
    ("a.yml", "a: b # {{ c1 }}\n"),
    ("a.yml", "a:\n  - |\n    # and 1\n    b\n"),
    ("a.html", "<!--[if IE 1]>\n<p>a</p><![endif]-->\n<p>b</p>\n"),
    ("Dockerfile", "# syntax=docker/dockerfile:1\nFROM a\n"),
    ("Dockerfile", "# check=skip=a1\nFROM a\n"),
    ("Dockerfile", "FROM a\nENV A b # and 1\n"),
    ("Dockerfile", "FROM a\nCOPY <<E /a\n# and 1\nE\n"),
    ("Makefile", "a:\n\techo '\n\t# and 1'\n"),
    ("a.js", "if (a) /\\// .test('1')\n"),
    ("a.c", '#define A "a /* b 1 */"\n'),
    ("a.c", "#if 0 || B\nint a = 1;\n#endif\n"),
    ("a.swift", 'let a = #"b " // and 1"#\n'),
    ("a.kt", 'val a = "${b("// 1")}"\n'),
    ("a.rb", "# Encoding: latin1\nx = 2\n"),
    ("a.sql", "SELECT `a -- b 1`;\n"),
    ("a.sql", "--> statement-breakpoint 1\nSELECT a;\n"),
    ("a.sql", "-- //@UNDO 1\nSELECT a;\n"),
    ("a.lua", "a = 2 -- and 1\n"),
]
REAL = [
    *((path, old, old.replace("1", "7")) for path, old in OBEYED),
    ("a.jsx", "const a = <p>a , b</p>;\n", "const a = <p>a, b</p>;\n"),
    ("a.js", "a\n++\nb\n", "a++\nb\n"),
    ("a.py", 'x = f"{a = }"\n', 'x = f"{a=}"\n'),
    ("a.sql", "-- Up\nSELECT a;\n", "-- Down\nSELECT a;\n"),
    ("a.go", "x := f\n(a)\n", "x := f(a)\n"),
    ("a.rb", "f [1]\n", "f[1]\n"),
    ("a.kt", "val a = b\n-c\n", "val a = b - c\n"),
    ("a.css", "a[b] .c { top: 0 }\n", "a[b].c { top: 0 }\n"),
    ("a.html", "<pre>\na\n</pre>\n", "<pre>\n  a\n</pre>\n"),
    ("Makefile", "A = b\n", "A = b # why\n"),
    ("a.py", "x = 1  # one\n", "x = 2  # two\n"),
    ("a.py", "x = 5\n", "x = 5 + 1\n"),
    ("a.py", "f()\n", "x = f()\n"),
    ("a.py", "a()\nb()\n", "a()\n# b()\n"),
    ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
    ("a.py", "x = 'a b'\n", "x = 'a  b'\n"),
    ("a.py", "x = '# a'\n", "x = '# b'\n"),
    ("a.py", 'x = """\n# a\n\nb\n"""\n', 'x = """\n# a\nb\n"""\n'),
    ("a.py", 'run(\n    """a # b"""\n)\n', 'run(\n    """a # c"""\n)\n'),
    ("a.py", "x = (a)\n", "x = (\n    a,\n)\n"),
    ("a.py", "# Never reorder these.\n", "# Reorder these freely.\n"),
    ("a.py", "#!/usr/bin/python2\nx = 1\n", "#!/usr/bin/python3\nx = 1\n"),
    ("a.js", "function f() { return 1 }\n", "function f() { return\n1 }\n"),
    ("a.js", "a = `x // y`\n", "a = `x // z`\n"),
    ("a.js", "a = /x y/\n", "a = /x  y/\n"),
    ("a.js", 'a = "http://x"\n', 'a = "http://y"\n'),
    ("a.go", "//go:build linux\npackage a\n", "//go:build darwin\npackage a\n"),
    ("a.c", "#define A 1\n", "#define A 2\n"),
    ("a.c", "#define A(x) x\nint a;\n", "#define A (x) x\nint a;\n"),
    ("a.c", "#include <a.h>\nint a;\n", "#include <b.h>\nint a;\n"),
    ("a.c", "int a;\n#if 0\nint b;\n#endif\n", "int a;\n#if 1\nint b;\n#endif\n"),
    ("a.c", "x = a - -b;\n", "x = a--b;\n"),
    ("a.rs", "#[cfg(test)]\nfn f() {}\n", "#[cfg(unix)]\nfn f() {}\n"),
    ("a.css", "a .b { top: 0 }\n", "a.b { top: 0 }\n"),
    ("a.json", "[1, 2]\n", "[\n1,\n2,\n]\n"),
    ("a.yml", "a:\n  b: 1\n  c: 2\n", "a:\n  b: 1\nc: 2\n"),
    ("a.yml", "a: |\n  b\n  # c\n", "a: |\n  b\n  # d\n"),
    ("a.yml", "a: |\n  b\n\n  c\n", "a: |\n  b\n  c\n"),
    ("A.java", "class A { // \\u000a int a = 1;\n}\n", "class A { // \\u000a int a = 2;\n}\n"),
    ("a.yml", "a: b c\n", "a: b  c\n"),
    ("a.yml", "a: b\n  c\n", "a: b\n\n  c\n"),
    ("a.yml", "- b\n\n  c\n", "- b\n\n\n  c\n"),
    ("a.yml", 'a: "b\n  c"\n', 'a: "b\n\n  c"\n'),
    ("a.yml", "a: 'b\n  c'\n", "a: 'b\n\n  c'\n"),
    ("a.yml", "a: [b\n  c]\n", "a: [b\n\n  c]\n"),
    ("a.sh", "a=1\n", "a = 1\n"),
    ("a.sh", "a\nb\n", "a b\n"),
    ("a.sh", "cat <<E\n# a\nE\n", "cat <<E\n# b\nE\n"),
    ("a.md", "# One\ntext\n", "# Two\ntext\n"),
    ("Makefile", "a:\n\tb\n", "a:\nb\n"),
    ("a.txt", "a b\n", "a  b\n"),
    ("a.unheard-of", "a # b\n", "a # c\n"),
    ("a.py", "x = 1\0\n", "x =  1\0\n"),
]


@pytest.mark.parametrize("is_whole_file", [True, False])
def test_what_is_cosmetic(is_whole_file):
    def is_cosmetic(path, old, new):
        found = change(path, old, new, None if is_whole_file else (1, old.count("\n")))
        return found.is_intact or found.is_cosmetic

    assert [case for case in COSMETIC if not is_cosmetic(*case)] == []
    assert [case for case in REAL if is_cosmetic(*case)] == []


def test_every_language_that_is_read_has_a_case_of_each_kind():
    for cases in (COSMETIC, REAL):
        languages = filter(None, (language_of(path) for path, _, _ in cases))
        assert {language.name for language in languages} == LANGUAGES


def test_a_cited_comment_counts_and_its_neighbours_code_does_not():
    old = "a = 1\n# Cents.\nb=2\nc = 3\n"
    new = "a = 9\n# Euros.\nb = 2\nc = 9\n"

    assert not change("a.py", old, new, (2, 2)).is_cosmetic
    assert change("a.py", old, new, (3, 3)).is_cosmetic
    assert change("a.py", old, new, (2, 3)).is_cosmetic


def test_a_line_inside_a_string_is_read_as_part_of_it():
    old = 'SQL = """\nselect 1\nfrom t  # x\n"""\n'

    assert not change("a.py", old, old.replace("# x", "# y"), (3, 3)).is_cosmetic


@pytest.mark.parametrize("is_whole_file", [True, False])
@pytest.mark.parametrize(
    ("path", "old"),
    [
        ("a.py", 'Q = \'"""\'\nSQL = """\nselect 1\nfrom t  # x\nend\nend\n"""\n'),
        ("a.js", "q = '`';\nsql = `\nselect 1\nfrom t  // x\nend\nend\n`;\n"),
        ("a.rs", 'fn f() {}\nconst S: &str = "\nselect 1\nfrom t  // x\nend\nend\n";\n'),
    ],
)
def test_a_string_is_seen_though_counting_quotes_would_miss_it(path, old, is_whole_file):
    span = None if is_whole_file else (4, 4)

    assert not change(path, old, old.replace(" x\n", " y\n"), span).is_cosmetic


def test_code_that_has_a_twin_nearby_is_not_excused_by_it():
    old = "if a:\n    return 1\nif b:\n    return 1\n"

    assert not change("a.py", old, old.replace("1", "2", 1), (2, 2)).is_cosmetic


def test_a_formatter_that_rewraps_the_neighbours_too_leaves_the_exact_lines():
    old = "a=f(1,2)\nb=g(3,4)\nc=h(5,6)\n"
    new = "a = f(\n    1, 2\n)\nb = g(\n    3, 4\n)\nc = h(5, 6)\n"

    found = change("a.py", old, new, (2, 2))

    assert (found.is_cosmetic, found.lines) == (True, (4, 6))
