"""Checking, restoring, repairing, compacting and re-keying a store."""
