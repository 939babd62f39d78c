"""The command line that is registered for a hook: one text that both sh and PowerShell can run.

Claude Code runs hooks in sh, except on Windows without Git Bash, where it uses PowerShell. The
two share no way to test for a program, so the line has a half for each:

    ${in_PowerShell+'}; POWERSHELL #'} SH

To sh, all before SH expands an unset variable, which gives nothing. To PowerShell, the variable
ends at the first `}` and is empty too, and `#` makes a comment of the rest. So the PowerShell half
can hold no single quote.
"""

import json

_OPENING, _CLOSING = "${in_PowerShell+'}; ", "; exit 0 #'} "
# The template puts in the URL where it is known, and then drops the last sentence.
_NOT_INSTALLED = (
    "The shared memory of this project is off, because knomit-hooks is not on PATH or cannot "
    "start. To install it, run: uv tool install git+URL (or pipx install git+URL). "
    "URL is the git repository of knomit-claude."
)
# Reads the payload, so that its writer gets no error. It does so in the background, since the
# writer may never close the pipe.
DRAIN = "{ cat <&3 >/dev/null 2>&1 & } 3<&0"


def command_line(hook: str) -> str:
    """Return the command that runs `hook`. It exits with 0 whether or not we are installed.

    Without the package, session start says how to install it and the other hooks say nothing.
    """
    notice = _NOT_INSTALLED if hook == "session-start" else ""
    return powershell_half(hook, notice) + _sh_half(hook, notice)


def powershell_half(hook: str, notice: str) -> str:
    """Return the start of a command line, in syntax that Windows PowerShell 5.1 also has."""
    call = f"knomit-hooks hook {hook}"
    if not notice:
        return f"{_OPENING}try {{ {call} }} catch {{}}{_CLOSING}"
    attempt = f"try {{ {call}; if ($LASTEXITCODE) {{ throw }} }}"
    reply = f'ConvertTo-Json -Compress @{{ systemMessage = "{notice}" }}'
    return f"{_OPENING}{attempt} catch {{ {reply} }}{_CLOSING}"


def _sh_half(hook: str, notice: str) -> str:
    reply = json.dumps({"systemMessage": notice})
    fallback = f"{{ {DRAIN}; echo '{reply}'; }}" if notice else DRAIN
    return f"command -v knomit-hooks >/dev/null && knomit-hooks hook {hook} || {fallback}"
