"""The schema, the debugging views and the ranking query, as SQL files."""
