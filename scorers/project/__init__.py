"""Judges a folder of the user's by the commands that they name."""
