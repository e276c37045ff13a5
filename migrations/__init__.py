"""Numbered SQL files; a new store is made by running them all."""
