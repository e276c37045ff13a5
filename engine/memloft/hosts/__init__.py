"""The programs that memloft serves: how it is installed in each, and what each has left on disk."""
