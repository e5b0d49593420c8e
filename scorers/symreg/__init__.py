"""Judges a formula on rows, and against a known law."""
