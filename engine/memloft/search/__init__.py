"""From a query to hits, and from a prompt to recalled text."""
