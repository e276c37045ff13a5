"""One open store with its settings, its model and its background work."""
