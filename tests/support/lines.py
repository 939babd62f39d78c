"""Talking to a process that reads and writes one JSON value a line."""

import contextlib
import json
import os
import queue
import subprocess
import tempfile
import threading

PATIENCE = 120
"""Seconds after which a wait fails the test. Only a test that is already failing waits so long."""


class JsonLinesProcess:
    """`received` holds every value that has been taken from the process's output."""

    def __init__(self, command, cwd, env):
        self.received = []
        self._lines = queue.SimpleQueue()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._stderr = None
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._errors}
        self.process = subprocess.Popen([str(word) for word in command], cwd=cwd, env=env, **pipes)
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, failure, *details):
        try:
            if not failure:
                self.finish()
        finally:
            self.process.kill()
            self.process.wait()
            self._close_input()
            self._stderr = self.stderr
            self._errors.close()

    @property
    def stderr(self):
        if self._errors.closed:
            return self._stderr
        # Seeking would move the place where the process writes.
        return os.pread(self._errors.fileno(), 1_000_000, 0).decode(errors="replace")

    def send(self, message):
        line = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def receive_line(self):
        """Return the next line of output, or b"" at its end."""
        try:
            line = self._lines.get(timeout=PATIENCE)
        except queue.Empty:
            raise AssertionError(f"no output; stderr: {self.stderr}") from None
        if line:
            self.received.append(json.loads(line))
        else:
            self._lines.put(line)
        return line

    def receive(self):
        assert self.receive_line(), f"the output ended; stderr: {self.stderr}"
        return self.received[-1]

    def finish(self):
        """Close the input, wait for the exit, and return the output not yet taken."""
        self._close_input()
        rest = [json.loads(line) for line in iter(self.receive_line, b"")]
        self.process.wait(PATIENCE)
        return rest

    def _close_input(self):
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()

    def _read(self):
        with self.process.stdout:
            for line in self.process.stdout:
                self._lines.put(line)
        self._lines.put(b"")
