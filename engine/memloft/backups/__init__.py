"""Take, list, verify, scrub and restore backups."""
