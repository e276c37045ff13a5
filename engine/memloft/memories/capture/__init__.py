"""Keep what matters from a turn."""
