"""What can be set, where a value comes from, and who may see what."""
