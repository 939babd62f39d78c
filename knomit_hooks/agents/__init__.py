"""Coding agents: one adapter for each, and the neutral events that they all give."""
