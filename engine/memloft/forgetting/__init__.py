"""Remove memories on request, and every trace of them in the store and its backups."""
