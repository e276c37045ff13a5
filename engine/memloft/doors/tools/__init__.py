"""What a model and a user can call inside a conversation, in any host."""
