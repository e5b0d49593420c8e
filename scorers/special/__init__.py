"""Judges a function of numbers against proved reference values."""
