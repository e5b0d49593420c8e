"""Who writes the next program: the rules, a model, or both."""
