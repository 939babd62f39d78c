"""The client's side of the relay: one message a line, on stdin and stdout."""

import contextlib
import threading
from collections.abc import Iterator
from typing import BinaryIO

from knomit_hooks.base import limits
from knomit_hooks.base.jsonrpc import (
    EDGE_BYTES,
    BadMessageError,
    RpcMessage,
    parse_message,
    too_large,
)
from knomit_hooks.mcp.screening import visible_line

_LONGEST_LINE = limits.MCP_MESSAGE_BYTES + len(b"\r\n")


def read_messages(stream: BinaryIO) -> Iterator[RpcMessage | BadMessageError]:
    """Yield, for each line that is not blank, its message or what is wrong with it."""
    while line := _read_line(stream):
        if isinstance(line, BadMessageError):
            yield line
        elif not line.isspace():
            try:
                yield parse_message(line)
            except BadMessageError as error:
                yield error


class Output:
    """Writes whole lines, from any thread."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._lock = threading.Lock()

    def write(self, line: bytes) -> None:
        """Write one line, without any invisible text, unless the client has gone."""
        line = visible_line(line)
        # When the client has gone the input ends as well, and that is what stops the relay.
        # Windows reports a closed pipe as a plain OSError.
        with self._lock, contextlib.suppress(OSError):
            self._stream.write(line)
            self._stream.write(b"\n")
            self._stream.flush()


def _read_line(stream: BinaryIO) -> bytes | BadMessageError:
    line = stream.readline(_LONGEST_LINE)
    ending = 2 if line.endswith(b"\r\n") else line.endswith(b"\n")
    if len(line) - ending <= limits.MCP_MESSAGE_BYTES:
        return line
    tail = line[-EDGE_BYTES:]
    while not tail.endswith(b"\n") and (piece := stream.readline(limits.MIB)):
        tail = (tail + piece)[-EDGE_BYTES:]
    return too_large(line, tail)
