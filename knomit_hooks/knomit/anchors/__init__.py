"""Anchors: source refs that pin a version of a file. Making, checking and renewing them."""
