"""The model proposer."""
