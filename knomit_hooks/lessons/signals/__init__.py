"""Detectors of friction. They read a conversation's events, and write nothing."""
