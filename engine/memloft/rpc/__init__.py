"""The stdio protocol."""
