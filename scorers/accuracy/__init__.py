"""Judges a formula by the bits that it loses, against its value in ball arithmetic."""
