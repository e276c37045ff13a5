"""What is kept from conversations."""
