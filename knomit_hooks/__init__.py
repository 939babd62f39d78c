"""A shared memory for Claude Code projects that stays true."""

__version__ = "0.1.0"
