import pytest

from knomit_hooks.base.shell import commands_in


def words(line, **options):
    return [command.words for command in commands_in(line, **options)]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('a \'b c\' "d\\"e" f\\ g # h', [["a", "b c", 'd"e', "f g"]]),
        ("a#b && c || d; e | f", [["a#b"], ["c"], ["d"], ["e"], ["f"]]),
        ("a >/dev/null 2>&1 <in b", [["a", "b"]]),
        ("a <<EOF\nb\nEOF\nc", [["a"], ["c"]]),
    ],
)
def test_sh(line, expected):
    assert words(line) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (r"& 'C:\a b\c.exe' d\e", [[r"C:\a b\c.exe", r"d\e"]]),
        ("a 'it''s' \"b`\"c\" d` e", [["a", "it's", 'b"c', "d e"]]),
        ("if (a) { b `\n c *>$null }", [["if"], ["a"], ["b", "c"]]),
    ],
)
def test_powershell(line, expected):
    assert words(line, powershell=True) == expected


def test_where_input_and_output_go():
    first, second, third = commands_in("a <in 2>err | b >>out; c 2>&1")

    assert (first.inputs, first.outputs, first.is_captured) == (["in"], ["err"], True)
    assert (second.is_fed, second.outputs, second.is_captured) == (True, ["out"], True)
    assert (third.is_fed, third.outputs, third.is_captured) == (False, [], False)


@pytest.mark.parametrize("powershell", [False, True])
def test_a_quotation_that_is_never_closed_is_reported(powershell):
    commands = commands_in("a 'b'; c \"d; e", powershell=powershell)

    assert [command.has_open_quote for command in commands] == [False, True]
