"""Take, list, verify, scrub and restore backups. The rules for when to take and keep one are in `schedule`."""
