"""Vectors for passages and queries."""
