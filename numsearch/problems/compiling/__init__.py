"""Translates Python to Numba, during the search. A program gets only the result, a guard, and a way out."""
