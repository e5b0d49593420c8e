"""Judges the programs of a problem that has the user's own `score`."""
