"""How a new memory stands to the old ones: the same, an amendment or a replacement."""
