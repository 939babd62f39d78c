"""Watching an agent at work: what it reads and changes, and what it is to be told then."""
