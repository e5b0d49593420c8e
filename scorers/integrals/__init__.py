"""Judges an integrator against closed forms."""
