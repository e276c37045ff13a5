"""The ways in. A door translates arguments and results, and holds no rules."""
