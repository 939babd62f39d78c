"""The plain words without which a pattern cannot match.

Looking for a word takes a hundredth of the time that compiling a pattern does, so an edit pays
only for the rules that it comes near. In doubt there are no words, and the pattern is always run.
"""

from __future__ import annotations

import re

_TOKEN = r"""(?xs)
    (?P<flags>    \(\? [imsU-]* \) )
  | (?P<open>     \( (?: \? [imsU-]* : | \?P?<\w+> )? )
  | (?P<optional> (?: [*?] | \{\d+(?:,\d*)?\} ) \?? )
  | (?P<repeated> \+ \?? )
  | (?P<other>    \[ \^? \]? (?: \[:\^?\w+:\] | \\. | [^\]] )* \]
                | \\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\\d+ | \\?[^!-~] | \\[A-Za-z] | [.^$] )
  | (?P<mark>     [|)] )
  | (?P<letter>   \\?. )
"""
_MOST_WORDS = 50

# A single letter, or a group's words, which are none for anything else.
_Atom = str | list[str]


def needed_words(pattern: str) -> list[str]:
    """List words, one of which is in each match of the RE2 `pattern` once that is case-folded.

    They hold no white space, so blanking a file's comments cannot add one.
    """
    if "\\Q" in pattern:
        return []
    # The open groups, each as its branches.
    groups: list[list[list[_Atom]]] = [[[]]]
    for token in re.finditer(_TOKEN, pattern):
        atoms = groups[-1][-1]
        match token.lastgroup, token[0]:
            case "open", _:
                groups.append([[]])
            case "mark", "|":
                groups[-1].append([])
            case "mark", _ if len(groups) > 1:
                words = _of_any_branch(groups.pop())
                groups[-1][-1].append(words)
            case "optional", _ if atoms:
                atoms[-1] = []
            case "repeated", _ if atoms:
                atoms[-1] = _of_branch(atoms[-1:])
            case "letter", letter:
                atoms.append(letter[-1].lower())
            case "other", _:
                atoms.append([])
    return _of_any_branch(groups[0])


def _of_any_branch(branches: list[list[_Atom]]) -> list[str]:
    choices = list(map(_of_branch, branches))
    words = sorted({word for choice in choices for word in choice})
    return words if all(choices) and len(words) <= _MOST_WORDS else []


def _of_branch(atoms: list[_Atom]) -> list[str]:
    """Choose the run of letters, or the group, whose shortest word is longest."""
    runs = "".join(atom if isinstance(atom, str) else " " for atom in atoms).split()
    choices = [[run] for run in runs] + [atom for atom in atoms if isinstance(atom, list)]
    return max(choices, key=lambda words: min(map(len, words), default=0), default=[])
