"""Check the store, mend it, give its space back and change its key."""
