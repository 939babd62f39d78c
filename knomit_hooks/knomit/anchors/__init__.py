"""Anchors: source refs that pin a version, made from and held against the working tree."""
